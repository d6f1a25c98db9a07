#pragma once

#include "puzzle.h"
#include "workspace.h"

puzzled_outcome solve_job(const puzzled_job *job, workspace *memory);

/* Settles whether one board has a solution. */
puzzled_outcome solve_verdict(const puzzled_job *job, workspace *memory, const rules *game,
                              const board *lights, bool *solvable);
