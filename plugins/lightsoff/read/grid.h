/* The ways to lay out the rows of one board. Each reads into a board that the builder has begun,
 * and ends it. */
#pragma once

#include "read/builder.h"

/* Takes as many lines as the board has been given rows. */
puzzled_outcome grid_read_lines(builder *self);

/* Takes all the rest of the text: a row on each line, rows on one line, or nested arrays. */
puzzled_outcome grid_read_rest(builder *self);
