/* A table in which nothing is written for "off", so that an empty cell may mean it. Its empty rows
 * and columns could be a margin or a part of the grid, and only a size can tell. */
#pragma once

#include "common/frame.h"

typedef enum {
    BLANKS_NONE,     /* they are no cells, or the table does not have the frame's size */
    BLANKS_PLACED,   /* the frame now says where the grid is */
    BLANKS_AMBIGUOUS /* the frame is one of several that fit */
} blanks_verdict;

typedef struct grid_size {
    size_t rows, columns;
} grid_size;

/* Places a frame in its table, and gives the sizes without and with the empty rows and columns.
 * `plain` is the reading without empty cells, as far as it came, and `fits` if it is whole. */
blanks_verdict blanks_place(frame *part, const grid_facts *plain, bool fits, grid_size sizes[2]);
