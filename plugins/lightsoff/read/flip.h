/* Flip, from Simon Tatham's puzzle collection: a game ID, WxH:MATRIX,BOARD, or a saved game. */
#pragma once

#include "common/text.h"
#include "puzzle.h"
#include "workspace.h"

/* Whether a game ID, a random seed or a saved game starts at a place. */
bool flip_starts(const char *at);

/* Reads the rest of a text into a puzzle's board and rules. A saved game gives the position that
 * its player has reached. A seed is refused. */
puzzled_outcome flip_read(text *source, workspace *memory, puzzle *found);
