/* A frame is one reading of a table: the part of it that is the grid. frame_read holds every row to
 * it, and hands the cells to whoever builds the puzzle. It decides nothing. */
#pragma once

#include "common/table.h"

/* Takes the cells, row by row. Embed it as a first field. */
typedef struct grid_sink grid_sink;
struct grid_sink {
    /* Starts a grid, and forgets any that was begun and not taken. */
    puzzled_outcome (*begin)(grid_sink *self, const text *source, size_t columns,
                             const char *place);
    puzzled_outcome (*add_cell)(grid_sink *self, const text *source, int value, const char *place);
    /* Fails about a symbol that the alphabet does not take. */
    puzzled_outcome (*refuse)(grid_sink *self, const text *source, const alphabet *symbols,
                              const char *place);
    /* The quick way, which a sink may lack: a whole row with a byte for each cell. False, and
     * nothing added, if any is neither `off` nor `lit`. It needs `joined`, which `begin` points at
     * room for a row. */
    bool (*add_row)(grid_sink *self, const char *cells, char off, char lit);
    char *joined;
};

typedef struct frame {
    table table;          /* at the first row, or at empty ones above it */
    size_t rows, columns; /* 0 for as many as there are, or as the first row has */
    size_t labels;        /* cells at the start of each row that are passed over */
    size_t top, left;
    size_t least_size; /* an empty row with fewer cells is not counted; 0: none is */
    bool is_placed;    /* `top` and `left` hold; otherwise the first cell tells them */
    bool blank_is_off;
    bool takes_short_rows; /* whose last cells are then off */
    bool flows;            /* rows end anywhere in the text, and only the number of cells counts */
    bool leaves_rest;      /* more may follow the last row */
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
    bool has_empty_start; /* an empty row, or an empty cell or a blank before a row */
    bool has_empty_end;   /* the same after a row */
    bool has_margin;      /* of empty cells that separators show */
    bool lines_differ;    /* it is known only while nothing is written for off */
    bool has_heading;
    bool is_ambiguous; /* the failure is that it has several readings */
} grid_facts;

/* Start with found->symbols, and all else zero. */
puzzled_outcome frame_read(const frame *self, grid_sink *sink, grid_facts *found);

/* Takes the next row that a frame counts, if *found. It counts the others in *skipped. */
puzzled_outcome frame_next_row(frame *self, text_line *line, bool *found, grid_facts *skipped);
