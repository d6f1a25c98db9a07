/* Which character stands for which state. A grid's two symbols are learned as they appear. */
#pragma once

#include "board.h"
#include "common/cpu.h"
#include "common/text.h"

/* Start with `states` and whatever is known. Characters are code points, and 0 is none. */
typedef struct symbols {
    uint8_t states; /* with more than two, cells are digits */
    uint32_t off, lit, hole;
    bool lit_is_named; /* by the user, so that any one other symbol is off */
} symbols;

/* Whether a character can be a cell at all: it is visible, and no part of any notation. */
bool symbol_is_possible(uint32_t code);

static inline bool symbol_equals(uint32_t a, uint32_t b)
{
    return a == b || ((a | 0x20) == 'x' && (b | 0x20) == 'x');
}

/* A character's state or BOARD_HOLE; -1 if it is not one of the symbols and cannot become one. */
int symbols_state(symbols *self, uint32_t code);

/* Reads a whole row of two states into a bitmap at once, as packing_read does. False if it must be
 * read a cell at a time: it has a wrong symbol, one beyond ASCII, or a new one other than 0 and 1.
 */
bool symbols_pack(symbols *self, cpu_level level, const char *cells, size_t count, uint8_t *bits);

/* Fails about a character that has no state. */
puzzled_outcome symbols_refuse(const symbols *self, const text *source, const char *place);

/* Fails if the symbols that were seen do not settle which cells are lit. */
puzzled_outcome symbols_settle(const symbols *self, const text *source, const char *first_row);
