/* How many jobs to keep in flight.
 *
 * A deadline includes the time in the daemon's queue, so slow jobs go only as workers come free.
 * Quick ones need thousands in flight to fill batches. The rule for both is to keep a moment's work
 * for each worker in flight, judged by the jobs that have ended. */
#pragma once

#include <puzzled/client.h>

enum { MOST_IN_FLIGHT = 4096 };

typedef struct pace {
    uint64_t ended;
    double mean_us;
    double mean_bytes; /* of a job's input and its answer */
} pace;

void pace_note(pace *self, const puzzled_client_reply *reply, size_t input_size);

/* At least `workers`, up to MOST_IN_FLIGHT. `timeout_ms` is the jobs' own, or 0. */
size_t pace_depth(const pace *self, size_t workers, uint32_t timeout_ms);
