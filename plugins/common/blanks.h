/* A table in which nothing is written for "off", so that an empty cell may mean it. Its empty rows
 * and columns could be a margin or a part of the grid, and only a size can tell. */
#pragma once

#include "common/frame.h"

typedef enum {
    BLANKS_NONE,     /* the table is not of this kind, or does not have the frame's size */
    BLANKS_DAMAGED,  /* it is, but for a wrong symbol */
    BLANKS_PLACED,   /* the frame now says where the grid is */
    BLANKS_AMBIGUOUS /* it could be of either size */
} blanks_verdict;

typedef struct grid_size {
    size_t rows, columns;
} grid_size;

/* Places a frame in its table. If that is ambiguous, it gives the sizes without and with the empty
 * rows and columns; if a symbol is wrong, its place. */
blanks_verdict blanks_place(frame *part, const alphabet *symbols, grid_size sizes[2],
                            const char **fault);
