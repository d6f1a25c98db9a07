/* Boards of up to 8 x 8, which most jobs are. Such a board fits in one word, a byte for each row,
 * and a chase can leave only 256 residues in its last row. So what chaser.h works out for a residue
 * is looked up instead, and the few quiet patterns are kept as words. The presses are exactly those
 * that the general method gives. */
#pragma once

#include "chaser.h"
#include "solver.h"

enum { SMALL_SIDE = 8 };

/* The tables for one size. All zero is one that is not prepared yet. */
typedef struct small_plan {
    uint32_t rows, nullity;
    uint8_t row_mask;
    int16_t first_rows[1 << SMALL_SIDE]; /* by residue; -1 where there is no solution */
    uint64_t quiet[SMALL_SIDE];
} small_plan;

/* Fills in the tables from the general plan for that size. */
void small_prepare(small_plan *self, chaser *general, uint32_t rows, uint32_t columns);

/* As solver_solve_plain, but it writes no proof. */
solver_result small_solve(const small_plan *self, const uint8_t *bits, bool invert,
                          solver_goal goal, uint8_t *presses);
