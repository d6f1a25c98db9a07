/* Decides which jobs have the cores, for all plugins. It is plain data: it knows no process, and
 * time passes when its timers say so.
 *
 * A free core goes to the waiting lane with the best claim. Low lanes come last. Between two
 * accounts their shares decide (share.h). Within one account the priority does, and then the shares
 * of its plugins. If no core is free, a lane that is far enough behind pauses a long job of a lane
 * that is ahead. Where a plugin's own bound on workers is what lanes wait for, only their time in
 * that plugin counts. A job with several threads holds as many cores. */
#pragma once

#include "jobs/claim.h"

/* For a `cores` that leaves each plugin's workers as the only bound. */
#define SCHEDULER_ANY_CORES (SIZE_MAX / 2)

/* What to do next. The caller does whichever are not NULL, in this order. */
typedef struct decision {
    run *pause;
    run *resume;
    lane *start; /* on an idle worker of its queue */
    queue *grow; /* it has no idle worker, and could use this many: */
    size_t workers;
} decision;

void scheduler_init(scheduler *self, timers *clock, size_t cores, size_t max_paused);

/* After anything has changed: begin a round, and carry out decisions until there is none. */
void scheduler_begin_round(scheduler *self);
bool scheduler_decide(scheduler *self, decision *next);

/* Whether `a` has the better claim to a free core. */
bool scheduler_goes_before(const scheduler *self, const lane *a, const lane *b);

/* Polling shortens a lone job's round trip, if a core is left that no job has or wants. Among many
 * jobs it only takes time from the client and from libzmq. */
static inline bool scheduler_may_poll(const scheduler *self)
{
    return self->last_came_alone && self->running_count < self->max_threads &&
           self->paused_count == 0;
}
