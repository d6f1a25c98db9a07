/* What one contender for the cores, such as a client, has had of them lately.
 *
 * Time used fades by half in a third of a second. So two contenders that always have work end up
 * with equal time, and one that has been idle for an hour is no further ahead than one that has
 * been idle for a few seconds. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

/* It starts as zero. */
typedef struct share {
    unsigned cores; /* that it holds now */
    nanos used, faded_at;
} share;

/* Adds time, or with a negative `span` gives some back. */
void share_charge(share *self, nanos span, nanos now);

/* Negative if `a` has the better claim to a free core, positive if `b` has, and 0 for a tie. The
 * one that holds fewer cores has it, or else the one that has used less time. */
int share_compare(share *a, share *b, nanos now);

/* Whether it has had next to no time lately. That counts as none. */
bool share_is_unused(share *self, nanos now);

/* The time that `a` has used beyond `b`'s. */
nanos share_lead(share *a, share *b, nanos now);

/* Whether `claimant` would still have no more cores than `holder` after taking `cores` from it. */
bool share_is_cores_behind(const share *claimant, const share *holder, unsigned cores);

/* Whether `claimant` is so far behind that it may take `cores` from `holder`. With 4 cores and two
 * contenders, 1 against 3 may always take one. With 3 cores, 1 against 2 may once it has used less
 * time. */
bool share_may_displace(share *claimant, share *holder, unsigned cores, nanos now);
