/* A symbol is what a person sees as one character, as a number. Mostly that is its code point.
 *
 * An emoji may be several code points. U+FE0F, which only asks for colour, is left out, so both
 * spellings of a symbol are equal. What remains of a longer one, such as a flag, is hashed to a
 * number above all code points. 0 is no symbol. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The slow half of symbol_take. */
uint32_t symbol_take_wide(const char **at);

/* Takes the symbol at a place in a C string. A byte that is not UTF-8 gives 0. */
static inline uint32_t symbol_take(const char **at)
{
    const unsigned char *bytes = (const unsigned char *)*at;
    if (bytes[0] && (bytes[0] | bytes[1]) >= 0x80)
        return symbol_take_wide(at);
    ++*at;
    return bytes[0];
}

/* Whether a symbol can be a cell at all: it is visible, and no part of any notation. */
bool symbol_is_possible(uint32_t symbol);

/* People write a cross as x or X, even in one grid. */
static inline bool symbol_equals(uint32_t a, uint32_t b)
{
    return a == b || ((a | 0x20) == 'x' && (b | 0x20) == 'x');
}

/* Whether a symbol is in a list that ends with 0. */
static inline bool symbol_is_among(uint32_t symbol, const uint32_t *list)
{
    while (*list && *list != symbol)
        list++;
    return *list;
}
