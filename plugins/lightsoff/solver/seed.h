/* Finds a light solution of a symmetric board among those that are themselves symmetric.
 *
 * The solutions that some symmetries all keep are a coset of their own, of half the dimension or
 * less. Their cells change in twos, fours or eights, so their presses spread more widely, and the
 * lightest of them is about as light as the lightest of all. */
#pragma once

#include "coset.h"

/* Replaces the coset's best solution if it finds a lighter one. It spends as much as goal=auto may
 * on each of up to nine small cosets. */
void seed_improve(coset *solutions, search *run);
