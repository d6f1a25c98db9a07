/* Weighs the solutions that pairs of entries make, on one side of classes.h.
 *
 * The presses on the side itself come from its two tables. For the rest, each entry becomes a
 * vector with a bit for each cell of the *far* side that is in doubt. The sum of a pair's vectors
 * is what its solution presses there, so a pair costs a count of bits. Nearly all pairs are
 * hopeless after the first far class, even if the second should be as light as it can be. */
#pragma once

#include "table.h"

/* A solution, with its presses in doubt. */
typedef struct candidate {
    int64_t presses;
    combination patterns;
} candidate;

typedef struct side {
    table *near; /* two of them */
    table *far;  /* the two others */

    size_t first_words, words; /* of a vector: for the first far class, and for both */
    size_t pitch;              /* the words of a vector in whole blocks */
    /* For each near class and each four bits of an entry's number, the 16 vectors that they add. */
    uint64_t *sums[2];
} side;

/* `near` is where its tables start among the four. Returns false if the search must end. In any
 * case side_release must follow. */
bool side_init(side *self, const coset *solutions, search *run, table *tables, int near);
void side_release(side *self);

/* In these functions, a *range* is the pairs with at least `from` presses and fewer than `to`. */

/* The highest `to` for which the lists hold both entries of every pair. */
int64_t side_listed_end(const side *self);

/* The highest `to` for which they hold at least one. No range may go further. */
int64_t side_furthest_end(const side *self);

/* The work of going through tables again for the entries that a range needs, but the lists lack. */
uint64_t side_table_work(const side *self, int64_t to);

/* The work of a range's pairs, as far as the lists show them. */
uint64_t side_pair_work(const side *self, int64_t from, int64_t to);

/* Weighs a range, and replaces `best` with any solution that is lighter, or as light with a lower
 * combination. The search's best solution has `first_presses` in doubt. Returns false if the search
 * must end or has passed `until`. */
bool side_weigh(const side *self, search *run, uint64_t until, int64_t from, int64_t to,
                int64_t first_presses, candidate *best);
