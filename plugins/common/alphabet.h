/* Which symbol stands for which value. A grid of two symbols shows them as it is read. */
#pragma once

#include "common/symbol.h"

enum { ALPHABET_HOLE = 0xFF };

/* Set `numbers`, `fixed`, or `lits` and `offs`; or name `lit` alone, and any one other symbol is
 * off. Lists end with 0. Copy it to try a reading. */
typedef struct alphabet {
    bool numbers;          /* cells are whole numbers, which have no symbols */
    const uint32_t *fixed; /* every symbol, at the place of its value */
    const char *written;   /* those, for a message */
    /* Any one of each makes a pair, and so do 0 and 1. */
    const uint32_t *offs, *lits;
    bool mixes_lits; /* one grid may hold several of `lits` */
    bool has_no_off; /* no value of `fixed` means "off": `lit` and `off` are the first two seen */
    uint32_t hole;

    uint32_t off, lit; /* as far as they are known, or 0 */
} alphabet;

/* A symbol's value or ALPHABET_HOLE; -1 if it is none of the alphabet's and cannot become one. */
int alphabet_learn(alphabet *self, uint32_t symbol);

static inline bool alphabet_may_take(const alphabet *self, uint32_t symbol)
{
    alphabet trial = *self;
    return alphabet_learn(&trial, symbol) >= 0;
}

/* Whether a symbol is one that has been named or seen, as against one that could still be. */
static inline bool alphabet_has(const alphabet *self, uint32_t symbol)
{
    return symbol &&
           (symbol_equals(symbol, self->off) || symbol_equals(symbol, self->lit) ||
            symbol == self->hole || (self->fixed && symbol_is_among(symbol, self->fixed)));
}

/* Whether "off" has a symbol, so that an empty cell cannot mean it. */
static inline bool alphabet_writes_off(const alphabet *self)
{
    return self->off || self->numbers;
}
