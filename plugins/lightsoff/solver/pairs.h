/* Weighs the solutions that the pairs of a side make.
 *
 * Nearly all pairs are hopeless after the first far class, even if the second should be as light
 * as it can be. A symmetry takes a pair to a pair that is as good, so it is enough that one entry
 * of each be the leader of its orbit. */
#pragma once

#include "side.h"

/* A solution, with its presses in doubt. */
typedef struct candidate {
    int64_t presses;
    combination patterns;
} candidate;

/* A range of side.h is weighed in this many marches. */
enum { RANGE_MARCHES = 4 };

typedef struct range {
    int64_t from, to;
    /* How far it has come, in lists of the same order. Both start as 0. */
    unsigned march;
    uint64_t task;
} range;

/* What all ranges are weighed for. */
typedef struct quest {
    search *run;
    const search_space *space;
    uint64_t certain; /* the presses of any solution that are not in doubt */
    uint64_t until;
    candidate best;
} quest;

/* Weighs the rest of a range, and replaces the quest's best with any solution that is lighter, or
 * as light with a lower combination. Returns false if the search must end or has passed `until`. */
bool pairs_weigh(const side *pairs, range *rest, quest *goal);
