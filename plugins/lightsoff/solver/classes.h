/* Proves the fewest presses among 2^k solutions in about 2^(k/2) steps.
 *
 * Sort the cells into four *classes* by whether their row and their column are even or odd:
 *
 *     A C A C A
 *     D B D B D
 *     A C A C A
 *
 * Look at one class alone, and many quiet patterns look alike. Here is why. A quiet pattern has an
 * even number of presses on every cross of five cells. Add up the five crosses that are centred on
 * the cells of one cross: whatever is covered twice drops out, and what is left is a cross of twice
 * the size. So the pattern has an even number of presses on that too, and all five of its cells are
 * in one class. In other words, each class by itself holds a quiet pattern of a board of half the
 * size, and such a board tends to have half the nullity.
 *
 * On the classic board it turns out as well as it could. The quiet patterns have a basis of which
 * about half leave B alone, and the rest leave A alone. So we may choose what A looks like, and
 * then what B looks like, quite independently, and those two choices fix the whole solution. The
 * same goes for C and D. We have no proof that this always holds, and it does not hold under most
 * other rules, so split.h works it out for the board at hand.
 *
 * Now a class has only about 2^(k/2) ways to look, and one Walsh-Hadamard transform gives a *table*
 * of the presses that each of them has. It is tempting to take the lightest entry for A and the
 * lightest for B, but they then dictate C and D, which will be no lighter than average. The best
 * solution is a compromise, fairly light in all four.
 *
 * Still, it must be light on at least one *side*: in A and B together, or in C and D together. So
 * we go through the pairs of an entry for A and an entry for B, lightest first, and weigh the whole
 * solution that each pair makes. Suppose that we have seen all those with fewer than a presses in A
 * and B, and in the same way all those with fewer than b in C and D. Then any solution that we have
 * not seen has at least a + b presses. That is a lower bound at every moment, and once it reaches
 * the best that we have seen, the best is proven. We are free to raise either a or b, and always
 * raise the one that is cheaper.
 *
 * How many pairs is that? Presses are spread like a bell curve, and the lightest of 2^k solutions
 * lies about sqrt(2 k ln 2) standard deviations below the mean. Each side needs to be searched down
 * to half that many presses below its own mean. But a side has half the cells, so its deviation is
 * smaller by only sqrt 2, and the share of pairs that lie so far out is about 2^(-k/2). Those pairs
 * use only the light end of each table, which is all that table.h keeps. pairs.h weighs them.
 *
 * A board with symmetries has up to eight times less of all this to do, as orbits.h explains. */
#pragma once

#include "coset.h"

enum {
    /* Up to this dimension, the search goes on until it has seen every solution that ties with the
     * best. So it makes the same choice as the full transform, which goal=auto can afford here. */
    CLASSES_MOST_SETTLED = 25,
};

typedef struct classes_result {
    coset_choice choice; /* the best that was seen */
    bool applies;        /* the quiet patterns split as they should */
    bool is_complete;    /* the choice is proven */
} classes_result;

/* No more than the work of a search, or UINT64_MAX if the dimension is too large for one. */
uint64_t classes_least_work(uint32_t dimension, size_t size);

/* About the work of a search on a random board. */
uint64_t classes_usual_work(uint32_t dimension, size_t size);

/* Searches a coset that has classes, and raises its bound. Its best solution changes only at
 * pauses. Gives up rather than let search->work pass `until` by much. It starts by keeping about
 * 2^list_bits entries of each table at most. */
classes_result classes_search(coset *solutions, search *run, uint64_t until, unsigned list_bits);

/* The `list_bits` that make the best use of memory. */
enum { CLASSES_LIST_BITS = 21 };
