#pragma once

#include "common/text.h"
#include "puzzle.h"
#include "workspace.h"

/* Reads the rest of a text as a JSON puzzle. `task` comes with the rules that the options give, and
 * they hold where the puzzle has no field for them. */
puzzled_outcome json_puzzle_read(puzzle *task, const text *source, workspace *memory);
