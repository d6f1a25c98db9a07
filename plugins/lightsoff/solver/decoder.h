/* The local search among the solutions of a two-state board: information-set decoding.
 *
 * Once each pattern of the basis has a *pivot*, a
 * cell that no other covers, a solution is fixed by its presses at the pivots. A light solution
 * has few there, so it lies a few patterns away from the *walker*, the solution that has none. */
#pragma once

#include "coset.h"

/* The value for a coset's `space`. */
extern const search_space decoder_space;
