#pragma once

#include "common/text.h"
#include "puzzle.h"
#include "workspace.h"

/* Reads the rest of a text as one game ID, WxH:MATRIX,BOARD, into a puzzle's board and rules. */
puzzled_outcome flip_read(text *source, workspace *memory, puzzle *found);
