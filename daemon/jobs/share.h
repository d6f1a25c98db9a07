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

/* Whether `claimant` would still have no more cores than `holder` after taking one from it. */
bool share_is_cores_behind(const share *claimant, const share *holder);

/* Whether `claimant` is so far behind that it may take a core from `holder`. With 4 cores and two
 * contenders, 1 against 3 always may. With 3 cores, 1 against 2 may once it has used less time. */
bool share_may_displace(share *claimant, share *holder, nanos now);
