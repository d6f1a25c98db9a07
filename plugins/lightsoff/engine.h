/* Hands a board and its rules to the solver. */
#pragma once

#include "puzzle.h"
#include "workspace.h"

/* Gives the threads that the host has granted, and refuses a bad value of the option. */
puzzled_outcome engine_read_threads(const puzzled_job *job, unsigned *threads);

/* A clock that never goes back. */
int64_t engine_now_ms(void);

/* Solves a board with the engine for its rules. The cells go to `room`, if that is not NULL, and
 * otherwise to memory->presses. */
puzzled_outcome engine_solve(workspace *memory, const rules *game, const board *lights,
                             const solver_options *options, uint8_t *room, solution *found);

/* The same, until the job must stop. With SOLVER_GOAL_FEWEST, the search may also end at the first
 * solution that has fewer than `enough` presses. */
puzzled_outcome engine_search(const puzzled_job *job, workspace *memory, const rules *game,
                              const board *lights, solver_goal wanted, uint64_t enough,
                              solution *found);
