#pragma once

#include "jetpack/field.h"

/* Fills `open` as in a field, with obstacles scattered around one random flight. That flight's
 * first and last moves are off, so the field is solvable under every rule. `density` is the share
 * of all cells that are obstacles, as far as the flight leaves room. */
void generate_field(uint16_t *open, size_t columns, double density, uint64_t seed);
