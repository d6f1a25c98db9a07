/* Solves plain boards of one size by chasing.
 *
 * The presses in the first row force all the others: a light that is still on can only be reached
 * from the cell below it. A chase from an empty first row ends with a *residue* r, the presses
 * that it would need below the board. What remains is to find a first row that cancels r.
 *
 * Let H add each cell's left and right neighbours, and over GF(2) let f[0] = 1, f[1] = x and
 * f[k+1] = x f[k] + f[k-1]. On h rows of w cells, a first row p adds f[h](H + 1) p to the residue.
 * With e the row that has only its first cell set, cell j alone is f[j](H) e, and f[w](H) = 0. So
 * rows are the polynomials modulo f[w], and Euclid's algorithm does the work of elimination:
 *
 *     u f[h](x + 1) = g  modulo f[w],  where g is the gcd of the two.
 *
 * If r = R(H) e, the board is solvable exactly when g divides R, and then p = (u R / g)(H) e. The
 * *quiet* patterns, which change nothing, start from the multiples of f[w] / g. So the degree of g
 * is the nullity. Each step takes time in proportion to w * w or w * h. */
#pragma once

#include "bitmap.h"
#include "kernels.h"

typedef struct chaser chaser;

/* Returns NULL if memory is short. */
chaser *chaser_new(const kernels *cpu, uint32_t rows, uint32_t columns);
void chaser_destroy(chaser *self);

bool chaser_fits(const chaser *self, uint32_t rows, uint32_t columns);
uint32_t chaser_nullity(const chaser *self);

/* Finds the first row of a solution, or returns false if there is none. */
bool chaser_solve(chaser *self, const bitmap *board, bool invert);

/* After chaser_solve returned true: writes the solution, and returns its weight. */
uint64_t chaser_write_solution(chaser *self, const bitmap *board, bool invert, uint8_t *presses);

/* Makes any solution of the board, as a bitmap, the one that is written and added to. */
void chaser_adopt(chaser *self, const uint8_t *presses);

/* After chaser_solve returned false: writes a quiet pattern that proves it right. */
void chaser_write_proof(chaser *self, uint8_t *presses);

/* Goes through a basis of the quiet patterns, which has `nullity` members. */
void chaser_first_quiet(chaser *self);
void chaser_next_quiet(chaser *self);

/* Writes the current quiet pattern, followed by less than a block of zeros. */
void chaser_write_quiet(chaser *self, uint8_t *presses);

/* Adds the current quiet pattern to the solution. */
void chaser_add_quiet(chaser *self);

/* Starts a chase of the current quiet pattern for the caller to carry on. It lives in `memory`:
 * chaser_fork_size() aligned bytes that start as zero, and may serve one fork after another. */
chase chaser_fork_quiet(const chaser *self, void *memory);
size_t chaser_fork_size(const chaser *self);
