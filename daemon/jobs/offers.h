/* Jobs that wait outside the daemon, as stored ones do, come in only when they would get a core.
 * Their owner offers their lanes, and is told how many jobs to bring for each. */
#pragma once

#include "jobs/scheduler.h"

typedef struct offer {
    lane *lane;
    bool may_displace; /* whether a job should come although no core is free */

    size_t wanted; /* the answer; it starts as 0 */
} offer;

/* The free cores go to the offers in the scheduler's order, and in a tie to the first. A lane that
 * gets none and has less than its share brings one job, which then competes like any other. */
void scheduler_weigh_offers(const scheduler *self, offer *offers, size_t count);
