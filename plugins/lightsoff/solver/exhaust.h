/* Proves the fewest presses in a coset, in whichever way is cheapest for it. */
#pragma once

#include "coset.h"

/* No more than the work of weighing every solution. */
uint64_t exhaust_least_work(uint32_t dimension, size_t size);

/* The `exhaust` call of a coset. decoder.h adds the local search. */
bool exhaust_coset(search_space *space, search *run, uint64_t budget);
