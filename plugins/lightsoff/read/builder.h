/* Builds boards in a store from rows of symbols. It holds each row to the board's width, and the
 * board to the limits. A place is the part of the text that an error would be about. */
#pragma once

#include "common/cpu.h"
#include "common/scratch.h"
#include "read/symbols.h"
#include "store.h"

/* Fill in the first six fields. A copy can try a reading. */
typedef struct builder {
    text text;
    symbols symbols;
    bool variant; /* the rules call for the lower limit */
    store *store;
    scratch *joined;
    cpu_level level;

    board shape;         /* with the rows so far, and no columns until they are known */
    uint32_t given_rows; /* by a size, or 0 */
    size_t place;        /* in the store */
    uint8_t *row;
    uint32_t column;
} builder;

/* Begins a board whose first row will set its width. */
void builder_begin(builder *self);

/* Begins a board of a given size. */
puzzled_outcome builder_begin_sized(builder *self, uint64_t rows, uint64_t columns,
                                    const char *place);

/* Adds a row whose cells stand side by side, or have one kind of separator between them. */
puzzled_outcome builder_add_row(builder *self, text_line row);

/* The same, a cell at a time. builder_add_cell moves *at past the cell. */
puzzled_outcome builder_begin_row(builder *self, const char *place);
puzzled_outcome builder_add_cell(builder *self, const char **at);
puzzled_outcome builder_end_row(builder *self, const char *place);

/* The quick way to fill a row that has been begun, if its text is ASCII and evenly spaced. If not,
 * or if anything is wrong with it, this returns false and adds nothing. */
bool builder_pack_row(builder *self, text_line row);

puzzled_outcome builder_end(builder *self, const char *place);
