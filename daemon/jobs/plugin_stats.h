/* What has become of one plugin's jobs and workers. */
#pragma once

#include "base/clock.h"
#include "base/name.h"
#include "jobs/wire.h"

enum { HISTOGRAM_BOUNDS = 15 };
extern const uint64_t histogram_bounds_us[HISTOGRAM_BOUNDS];

typedef struct histogram {
    uint64_t counts[HISTOGRAM_BOUNDS + 1];
    uint64_t sum_us;
} histogram;

typedef struct plugin_stats {
    char plugin[NAME_MAX_LENGTH + 1];
    uint64_t jobs[STATUS_COUNT];
    uint64_t worker_restarts, reloads, pauses;
    uint64_t published_answers, checkpoints, cpu_us;
    histogram queue_time, solve_time;
} plugin_stats;

void histogram_add(histogram *self, uint64_t microseconds);
