/* Builds boards in a list from rows of symbols. It holds each row to the board's width, and the
 * board to the limits. A place is the part of the text that an error would be about. */
#pragma once

#include "common/scanner.h"
#include "read/notation.h"
#include "read/symbols.h"
#include "workspace.h"

/* A copy can try a reading. */
typedef struct builder {
    text text;
    const notation *style;
    symbols symbols;
    bool variant; /* the rules call for the lower limit */
    board_list *boards;
    scratch *joined;
    cpu_level level;

    board shape;         /* with the rows so far, and no columns until they are known */
    uint32_t given_rows; /* by a size, or 0 */
    bool was_one_row;    /* in the text, which the style's size has divided */
    size_t place;        /* in the list */
    uint8_t *row;
    uint32_t column;
} builder;

/* Starts on a text, whose boards go to a list. */
void builder_open(builder *self, const text *source, const notation *style, uint8_t states,
                  board_list *boards, workspace *memory);

/* Reads the board at the text's position, in any layout, whose first row sets its width. If it is a
 * single row, it is divided as the style's size says. */
puzzled_outcome builder_read(builder *self);

/* Reads a board of a given size. It leaves the lines after its rows. */
puzzled_outcome builder_read_sized(builder *self, uint64_t rows, uint64_t columns,
                                   const char *place);
