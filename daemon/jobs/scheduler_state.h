/* The scheduler's books. queue.c and run.c keep them, and scheduler.c decides by them. */
#pragma once

#include "base/timers.h"

#include <sys/queue.h>

/* What the jobs that are not low have asked of the cores in one short span. */
typedef struct demand {
    size_t cores, starts;
} demand;

typedef struct scheduler {
    timers *clock;
    size_t cores, max_paused;
    size_t max_threads; /* of one job */

    TAILQ_HEAD(, lane) waiting;      /* in a tie, the first wins */
    TAILQ_HEAD(, run) running;       /* the longest on its core first */
    size_t running_count, low_count; /* of the cores that they hold, and the low ones among them */
    size_t paused_count;             /* of runs */
    size_t waiting_queues;           /* those that have a waiting job */
    bool last_came_alone;            /* no other job was unfinished when the latest was added */

    uint64_t round;
    timer next_round;
    demand demand, last_demand;
    nanos demand_since;
} scheduler;
