/* Cuts one row into cells. It knows no puzzle's symbols, and keeps every empty cell.
 *
 * A comma, a semicolon, a bar or a tab parts cells that may be empty. Without those, blanks part
 * them, and without blanks they are symbols side by side. A separated cell may be quoted, and may
 * be spelled as a program prints it: True, 1.000e+00 and np.int64(1) are all the symbol 1. */
#pragma once

#include "common/text.h"

/* How to cut. All zero is the usual way. */
typedef struct row_style {
    bool numbers;           /* cells have any length, so they are never side by side */
    bool listed;            /* the row is in brackets: cells are separated, and may span lines */
    bool drawn;             /* a space is an empty cell among symbols side by side */
    bool loose_tabs;        /* a tab is a blank like any other */
    bool separated;         /* as the first row was, so that 10 is one cell and not a whole row */
    const char *decoration; /* characters that are drawn between symbols, or NULL */
} row_style;

typedef struct cutter {
    row_style style;
    char separator; /* ',', ';', '|', '\t', ' ' for any blanks, or 0 for none */
    const char *at, *end;
    bool is_over;
} cutter;

typedef struct row_cell {
    const char *start, *end; /* without blanks or quotes around it; equal if it is empty */
    uint32_t symbol;         /* its first */
    const char *surplus;     /* what follows that symbol in the cell, or NULL */
} row_cell;

static inline bool cell_is_empty(const row_cell *self)
{
    return self->start == self->end;
}

/* Reads a whole number that may be written as 12, 12. or 1.2e+01. */
bool cell_number(const row_cell *self, int *number);

/* Reads a cell that is spelled out. Returns its end, or NULL if there is none at this place. */
const char *cell_spelled(const char *at, uint32_t *symbol);

void row_open(cutter *self, text_line line, const row_style *style);

/* False once there are no more. Even a line with nothing on it has one cell, which is empty. */
bool row_next(cutter *self, row_cell *next);

/* Where a row's cells are: from `first` until before `end`, among `size` with the empty ones. */
typedef struct row_span {
    size_t first, end, size;
    size_t filled, places; /* how many are not empty, and a hash of which */
    unsigned parities;     /* 1 if any is at an even place, and 2 if at an odd one */
} row_span;

row_span row_measure(cutter self);

/* The quick way. A spelling is the text that row_next passed for a cell of this row, with its
 * separator; one of the two may be unknown, and all zero. This takes fewer than `most` cells that
 * repeat them, writes 0 or 1 for each, and returns their number. */
size_t row_take_repeats(cutter *self, const text_line spellings[2], size_t most, char *values);
