#include "jobs/share.h"

#include <sys/param.h>

/* Time used loses a sixteenth in each step. */
#define FADE_STEP (32 * MILLISECOND)
#define FORGOTTEN_AFTER (128 * FADE_STEP)

/* Contenders that take turns on a core keep it for about this long, or twice as long. */
#define MARGIN (20 * MILLISECOND)

static nanos used(share *self, nanos now)
{
    if (now - self->faded_at >= FORGOTTEN_AFTER)
        *self = (share){.cores = self->cores, .faded_at = now};
    for (; now - self->faded_at >= FADE_STEP; self->faded_at += FADE_STEP)
        self->used -= self->used / 16;
    return self->used;
}

void share_charge(share *self, nanos span, nanos now)
{
    /* A long span is charged at once, and would by now have faded to this at most. */
    nanos total = used(self, now) + MIN(span, 16 * FADE_STEP);
    self->used = MAX(0, total);
}

bool share_is_unused(share *self, nanos now)
{
    return used(self, now) < MILLISECOND;
}

nanos share_lead(share *a, share *b, nanos now)
{
    return (share_is_unused(a, now) ? 0 : a->used) - (share_is_unused(b, now) ? 0 : b->used);
}

int share_compare(share *a, share *b, nanos now)
{
    if (a->cores != b->cores)
        return a->cores < b->cores ? -1 : 1;
    nanos lead = share_lead(a, b, now);
    return (lead > 0) - (lead < 0);
}

bool share_is_cores_behind(const share *claimant, const share *holder, unsigned cores)
{
    return claimant->cores + 2 * cores <= holder->cores;
}

bool share_may_displace(share *claimant, share *holder, unsigned cores, nanos now)
{
    return share_is_cores_behind(claimant, holder, cores) ||
           (claimant->cores < holder->cores && share_lead(holder, claimant, now) > MARGIN);
}
