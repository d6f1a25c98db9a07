/* Plain boards for the solver's tests, and the rules cell by cell, with none of its logic. */
#pragma once

#include "common/rng.h"
#include "solver/engines.h"

/* A search takes some twenty times as long under the sanitizers, so tests repeat less there. */
#ifdef PUZZLED_SANITIZE
enum { IS_THOROUGH = false };
#else
enum { IS_THOROUGH = true };
#endif

/* A byte a cell. */
typedef struct grid {
    int rows, columns;
    uint8_t cells[];
} grid;

/* Each cell is set with that probability. Release it with free. */
grid *grid_random(int rows, int columns, double density, rng *random);

/* The lights that these presses switch. Release it with free. */
grid *grid_effect(const grid *presses);

/* The effect of random presses. Release it with free. */
grid *grid_solvable(int rows, int columns, double density, rng *random);

uint64_t grid_weight(const grid *self);

typedef struct census {
    uint64_t solutions;
    uint64_t fewest; /* if there are any */
} census;

/* Tries every first row of a board up to 31 cells wide. */
census grid_try_first_rows(const grid *self);

typedef struct answer {
    solver_result result;
    uint64_t digest; /* of the presses or the proof */
} answer;

/* Solves a board from a raster that is misaligned and has rubbish wherever that is allowed. Fails
 * the test unless the presses solve it and weigh `steps`, or the proof holds. */
answer solve_and_verify(solver *engine, const grid *board, bool target_on, solver_options options);

/* Stops a search after some calls of should_stop, and holds its progress reports to the rules. */
typedef struct observer {
    unsigned patience;
    unsigned reports;
    uint64_t last_steps, last_bound;
    double last_fraction;
} observer;

/* For goal=fewest. */
solver_options observer_options(observer *self);
