/* The peers that the Lights Off solver is measured beside. Each has a set-up, which is not to be
 * timed, and a run, which is. Link with m4ri. They abort if memory is short. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A random, solvable, dense n x n system over GF(2): what a solver without the polynomial method
 * must still solve after chasing a board that is n cells wide. */
typedef struct dense_system dense_system;

dense_system *dense_system_new(int n, uint64_t seed);
void dense_system_destroy(dense_system *self);

/* Solves it with M4RI, which uses the system up: call it once. */
void dense_system_solve(dense_system *self);

/* Whether the solution satisfies the system as it was. */
bool dense_system_check(const dense_system *self);

/* One solution of a board of up to 32 x 32, and a basis of the patterns that change nothing. */
typedef struct gray_walk gray_walk;

/* `lights` has a byte for each cell, row by row: 1 if it is lit, or else 0. Returns NULL if the
 * board has no solution. */
gray_walk *gray_walk_new(int rows, int columns, const uint8_t *lights);
void gray_walk_destroy(gray_walk *self);

/* Visits every solution in Gray-code order, and returns the fewest presses. On x86-64 it needs the
 * POPCNT instruction. */
unsigned gray_walk_fewest(const gray_walk *self);
