/* A frame is one reading of a table: the part of it that is the grid. frame_read holds every row to
 * it, and hands the cells to whoever builds the puzzle. It decides nothing. */
#pragma once

#include "common/scratch.h"
#include "common/table.h"

/* A row with a byte for each cell: its value, or else one of two symbols. A word may be read past
 * its end. */
typedef struct grid_row {
    const char *cells;
    char off, lit;
    size_t index, columns;
    const char *place;
} grid_row;

/* Where the cells go: in rows to `add_row`, or else one by one into `cells`, if anywhere. */
typedef struct grid_sink grid_sink;
struct grid_sink {
    /* Fails about a symbol that the alphabet does not take. A quiet reading needs none. */
    puzzled_outcome (*refuse)(const text *source, const alphabet *symbols, const char *place);
    /* Row 0 starts a grid, and forgets any that was begun. With two values, it fails without a
     * message if a cell is neither `off` nor `lit`. */
    puzzled_outcome (*add_row)(grid_sink *self, const text *source, const grid_row *row);
    scratch *values; /* room for a row */

    int *cells;
    size_t capacity;
    size_t wanted; /* with neither, the cell with this index leaves its place */
    const char *place;
};

typedef struct frame {
    table table;          /* at the first row, or at empty ones above it */
    size_t rows, columns; /* 0 for as many as there are, or as the first row has */
    size_t top, left;
    bool is_placed; /* `top` and `left` hold; otherwise the first cell tells them */
    bool has_heading;
    bool blank_is_off; /* and so is what a row lacks at its end */
    bool flows;        /* rows end anywhere in the text, and only the number of cells counts */
    bool leaves_rest;  /* more may follow the last row */
} frame;

/* What frame_read found, as far as it came. */
typedef struct grid_facts {
    size_t rows, columns;
    alphabet symbols;
    const char *start, *end; /* in the text */
    char separator;          /* of the first row */
    size_t lines;            /* rows of the text */
    const char *gap;         /* the first row that has an empty one above it and is not the first */
    size_t rows_above_gap;
    bool has_blanks; /* or empty cells, before a row's cells or between rows; or wide gaps */
    bool has_tail;   /* the same after a row's cells */
    bool has_margin; /* of empty cells that separators show */
    bool has_heading;
    bool is_ambiguous; /* the failure is that it has several readings */
} grid_facts;

/* Start with found->symbols, and all else zero. */
puzzled_outcome frame_read(const frame *self, grid_sink *sink, grid_facts *found);
