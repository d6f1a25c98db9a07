/* What a title's words and numbers say about it, for heading.c and heading_audit.c. */
#pragma once

#include "common/text.h"

/* A longer line is a row, and a label ends before this too. */
enum { HEADING_MAX_SIZE = 1000 };

/* Whether a line's label promises cells, as "Input:" does. */
bool heading_announces_cells(text_line line);

/* The end of a size such as 10x10 or 3 x 4 at a place, or NULL if there is none. */
const char *heading_size_end(const char *at);

/* The end of the number in "Level 10", "Case #11", "Moves: 0" or "Date: 2021-10-11", if one of the
 * words that count something is at a place. Otherwise NULL. *number is where it starts. */
const char *heading_count_end(const char *at, const char **number);

/* Whether the lines at a text's position are as many as the first has cells. */
bool heading_is_above_square(text grid);
