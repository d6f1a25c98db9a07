/* Brief polling before a sleep. To be woken takes longer than a small job does, so a process that
 * expects its next event within a moment looks for it in a loop instead, and yields in between.
 *
 * It does so only if its last wait was that short, so a process with little to do burns nothing.
 * And it rests for a while after a yield has given its CPU to somebody with real work. */
#pragma once

#include "base/clock.h"

#include <sched.h>
#include <stdbool.h>

#define POLL_FOR (500 * MICROSECOND)
#define POLL_REST (200 * MILLISECOND)

/* It starts as zero. */
typedef struct poller {
    nanos began, rests_until;
    bool expects_soon;
} poller;

/* These two go around each wait. The first returns whether to poll. */
static inline bool poller_begin(poller *self, nanos now)
{
    self->began = now;
    return self->expects_soon && now >= self->rests_until;
}

static inline void poller_end(poller *self, nanos now)
{
    self->expects_soon = now - self->began < POLL_FOR;
}

/* After a look that found nothing. False if it is time to sleep. */
static inline bool poller_yield(poller *self)
{
    sched_yield();
    nanos now = clock_now();
    if (now - self->began >= 2 * POLL_FOR)
        self->rests_until = now + POLL_REST;
    return now - self->began < POLL_FOR;
}
