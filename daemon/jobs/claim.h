/* Whose claim to a core is the better one, and which run must give way. Nothing here changes who
 * has what: scheduler.c asks, and then decides. */
#pragma once

#include "jobs/run.h"

static inline bool lane_is_low(const lane *which)
{
    return which->priority == PRIORITY_LOW;
}

/* How many more fit under a bound, which may have been passed already. */
static inline size_t room_left(size_t used, size_t most)
{
    return used < most ? most - used : 0;
}

/* Negative if the priorities put `a` first, positive if they put `b` first, and otherwise 0. */
int claim_precedence(const lane *a, const lane *b);

/* Whether `a` has the better claim to a free core or, with `for_worker`, to a free worker of the
 * plugin that both wait for. */
bool claim_goes_before(const scheduler *self, const lane *a, const lane *b, bool for_worker);

/* How many of its jobs could start with no pause. */
size_t claim_free_slots(const scheduler *self, const lane *for_lane);

/* Whether its plugin may have fewer workers than there are cores. */
bool queue_has_own_bound(const scheduler *self, const queue *which);

bool run_is_pausable(const scheduler *self, const run *which);

/* The run that `claimant` may pause: of those with the worst claim, the youngest. Or NULL. */
run *claim_find_victim(const scheduler *self, const lane *claimant);

/* Whether all the cores that its next run needs are free, or held by runs that will make way. */
bool claim_covers_width(const scheduler *self, const lane *claimant);

/* The run to pause because more cores are held than there are, or than low jobs may have. */
run *claim_find_surplus(const scheduler *self);

/* Whether the lane has so much less than its share that its next job would displace a running one,
 * and keep the core. */
bool scheduler_owes_core(const scheduler *self, const lane *claimant);
