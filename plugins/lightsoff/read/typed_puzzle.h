#pragma once

#include "puzzle.h"
#include "workspace.h"

/* Reads a Puzzle message. `task` comes with the rules that the options give. */
puzzled_outcome typed_puzzle_read(puzzle *task, const puzzled_job *job, workspace *memory);
