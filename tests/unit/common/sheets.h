/* Saves a grid of two states in a random mix of separator, blank for off, title, heading, margin
 * and line end, for the tests of every reader. */
#pragma once

#include <stdbool.h>

#include "common/rng.h"

enum { SHEET_MAX_SIDE = 12 };

typedef struct {
    int rows, columns;
    bool lit[SHEET_MAX_SIDE][SHEET_MAX_SIDE];
} sheet_grid;

/* Any density, and often with an edge that is all off. */
sheet_grid sheet_random_grid(rng *random, int rows, int columns);

typedef struct {
    const char *text; /* it lasts until the next call */
    bool blank_is_off;
    /* Empty cells lie both in a margin and on the grid's edge, so no size could place it. */
    bool may_slide;
    /* Byte for byte, it is also how a square is saved that is all lit: with a separator or a space
     * after each row, or with spaces between the cells. */
    bool is_like_lit_square;
} sheet;

sheet sheet_save(rng *random, const sheet_grid *grid);
