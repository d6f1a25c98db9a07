/* The options that say how a board is written: header, on, hole and its size. */
#pragma once

#include <puzzled/plugin.h>

#include "board.h"
#include "common/alphabet.h"
#include "common/text.h"

typedef enum { HEADER_AUTO, HEADER_PRESENT, HEADER_ABSENT } header;

typedef struct notation {
    header header;
    uint32_t on, hole;      /* symbols, or 0 */
    uint64_t rows, columns; /* from the options size, rows and columns, or 0 */
} notation;

puzzled_outcome notation_read(notation *self, const puzzled_job *job, uint8_t states);

/* Fails if header, on or hole is set, for a format that is not rows of symbols. */
puzzled_outcome notation_refuse(const notation *self, const puzzled_job *job, const char *format);

/* Whether a board has the size that the options give. */
static inline bool notation_fits(const notation *self, const board *lights)
{
    return (!self->rows || self->rows == lights->rows) &&
           (!self->columns || self->columns == lights->columns);
}

/* The rows that a flat list of this many cells is to be divided into: 1, unless the options give a
 * size that they fill exactly. */
uint64_t notation_rows_of(const notation *self, uint64_t cells);

alphabet notation_alphabet(const notation *self, uint8_t states);

/* Fails about a symbol that such an alphabet does not take. */
puzzled_outcome notation_refuse_symbol(const text *source, const alphabet *symbols,
                                       const char *place);

/* Whether the symbols that were seen settle which cells are lit. */
bool notation_is_settled(const alphabet *symbols);

/* Fails unless they do. */
puzzled_outcome notation_settle(const text *source, const alphabet *symbols, const char *place);

/* Warns of a board of one row or column that could be a square, unless its size is given. */
void notation_warn_of_square(const notation *self, const puzzled_job *job, const board *lights);
