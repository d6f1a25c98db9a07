/* Which character stands for which state. A grid's two symbols are learned as they appear. */
#pragma once

#include "board.h"
#include "common/cpu.h"
#include "common/heading.h"
#include "common/symbol.h"

/* Start with `states` and whatever is known. Symbols are as in common/symbol.h. */
typedef struct symbols {
    uint8_t states; /* with more than two, cells are digits */
    uint32_t off, lit, hole;
    bool lit_is_named;      /* by the user, so that any one other symbol is off */
    text_line spellings[2]; /* of off and lit, as they last stood side by side in the text */
} symbols;

/* A character's state or BOARD_HOLE; -1 if it is not one of the symbols and cannot become one. */
int symbols_state(symbols *self, uint32_t code);

/* Reads a whole row at once, from a byte for each cell. False if it must be read a cell at a time:
 * it has a hole, a wrong symbol, or one beyond ASCII. */
bool symbols_pack(symbols *self, cpu_level level, const char *cells, size_t count, uint8_t *bits);

/* The same for a row of two states whose symbols are longer, once both have their spellings. */
bool symbols_pack_wide(const symbols *self, text_line row, uint32_t columns, uint8_t *bits);

/* Whether there are two states, and both symbols are known and ASCII. */
static inline bool symbols_are_bytes(const symbols *self)
{
    return self->states == 2 && self->off - 1 < 0x7F && self->lit - 1 < 0x7F && !self->hole;
}

/* Fails about a character that has no state. */
puzzled_outcome symbols_refuse(const symbols *self, const text *source, const char *place);

/* Whether the symbols that were seen settle which cells are lit. */
bool symbols_are_settled(const symbols *self);

/* Fails unless they do. */
puzzled_outcome symbols_settle(const symbols *self, const text *source, const char *first_row);

enum { SYMBOLS_LIST_SIZE = 16 };

/* Lists the symbols, and those that could still be learned, with a 0 at the end. There is room to
 * add one more. */
void symbols_list(const symbols *self, uint32_t list[SYMBOLS_LIST_SIZE]);
void symbols_list_add(uint32_t list[SYMBOLS_LIST_SIZE], uint32_t symbol);

/* Fails if a title above a board of these symbols could be one of its rows. */
puzzled_outcome symbols_audit(const symbols *self, const heading *skipped);
