/* Turns ten rows of symbols into one mask for each column. */
#pragma once

#include "common/cpu.h"
#include "jetpack/field.h"

/* What a field holds besides '.'. */
enum { SYMBOL_X = 1, SYMBOL_HASH = 2, SYMBOL_WRONG = 4 };

/* 0 for '.', or else one SYMBOL_ flag. */
static inline uint8_t cell_symbol(char cell)
{
    uint8_t x = (char)(cell | 0x20) == 'x' ? SYMBOL_X : 0, hash = cell == '#' ? SYMBOL_HASH : 0;
    uint8_t other = cell == '.' ? 0 : SYMBOL_WRONG;
    return (x | hash) ? x | hash : other;
}

/* Fills `open` as in a field, from rows that are listed top first. Returns the symbols seen. */
unsigned cells_pack(const char *const rows[FIELD_ROWS], size_t columns, uint16_t *open,
                    cpu_level level);

/* Shifts one row of any two symbols into the masks. False, with nothing changed, if it has a third.
 */
bool cells_shift_in(const char *row, size_t columns, char free, char obstacle, uint16_t *open);
