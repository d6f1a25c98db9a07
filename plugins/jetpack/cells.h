/* Turns ten rows of symbols into one mask for each column. */
#pragma once

#include "common/cpu.h"
#include "jetpack/field.h"

/* What a field holds besides '.'. */
enum { SYMBOL_X = 1, SYMBOL_HASH = 2, SYMBOL_WRONG = 4 };

/* 0 for '.', or else one SYMBOL_ flag. */
static inline unsigned cell_symbol(char cell)
{
    bool is_x = (cell | 0x20) == 'x', is_hash = cell == '#';
    return is_x * SYMBOL_X | is_hash * SYMBOL_HASH |
           !(is_x | is_hash | (cell == '.')) * SYMBOL_WRONG;
}

/* Fills `open` as in a field, from rows that are listed top first. Returns the symbols seen. */
unsigned cells_pack(const char *const rows[FIELD_ROWS], size_t columns, uint16_t *open,
                    cpu_level level);
