/* Finds the fewest presses of a variant. Holes and sparse press patterns often split the quiet
 * patterns into pieces that share no cell, and searching those apart adds their costs instead of
 * multiplying them. */
#pragma once

#include "linear.h"

/* Improves a solved system's solution, whose weight is run->steps, as far as the goal asks.
 * `classes` is NULL, or has the class of each unknown. The search's view must draw that solution.
 * Returns true if the result is proven. */
bool pieces_minimise(linear *system, const uint8_t *classes, search *run);
