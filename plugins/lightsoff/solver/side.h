/* One side of classes.h: its two tables, and what the pairs of their entries cost to weigh.
 *
 * The presses on the side itself come from those tables. For the rest, each entry becomes a vector
 * with a bit for each cell of the *far* side that is in doubt. The sum of a pair's vectors is what
 * its solution presses there, so a pair costs a count of bits. */
#pragma once

#include "table.h"

/* A class as a side sees it. */
typedef struct side_class {
    const cell_class *cells;
    const orbits *images;
    table *leaders; /* of its source */
} side_class;

typedef struct side {
    const side_class *near; /* two of them */
    const side_class *far;  /* the two others */

    size_t first_words, words; /* of a vector: for the first far class, and for both */
    size_t pitch;              /* the words of a vector in whole blocks */
    /* For each near class and each digit of an entry's number, the vectors that its values add. */
    uint64_t *sums[2];
} side;

/* `near` is where its classes start among the four. Returns false if the search must end. In any
 * case side_release must follow. */
bool side_init(side *self, search *run, const side_class classes[CLASS_COUNT], int near);
void side_release(side *self);

/* Whether a symmetry swaps its two classes, so that they share a table. */
static inline bool side_is_twinned(const side *self)
{
    return self->near[0].leaders == self->near[1].leaders;
}

/* Writes the vector of an entry of near class `which`. */
void side_write_vector(const side *self, const kernels *cpu, int which, table_entry entry,
                       uint64_t *vector);

/* The work of that, and of weighing one vector with a group of others. */
uint64_t side_vector_work(const side *self);
uint64_t side_group_work(const side *self);

/* In these functions, a *range* is the pairs with at least `from` presses and fewer than `to`. */

/* The highest `to` for which the lists hold both entries of every pair. */
int64_t side_listed_end(const side *self);

/* The highest `to` for which they hold at least one. No range may go further. */
int64_t side_furthest_end(const side *self);

/* Whether a range needs entries of near class `which` that its list lacks. */
bool side_needs_more(const side *self, int which, int64_t to);

/* The work of going through tables again for those. */
uint64_t side_table_work(const side *self, int64_t to);

/* The work of a range's pairs, as far as the lists show them. */
uint64_t side_pair_work(const side *self, int64_t from, int64_t to);
