#include "common/alphabet.h"

/* Either may be unknown yet. */
static bool is_pair(const alphabet *self, uint32_t off, uint32_t lit)
{
    if (!self->offs)
        return symbol_is_possible(off);
    if ((!off || off == '0') && (!lit || lit == '1'))
        return true;
    return (!off || symbol_is_among(off, self->offs)) && (!lit || symbol_is_among(lit, self->lits));
}

static int look_up(alphabet *self, uint32_t symbol)
{
    for (int value = 0; self->fixed[value]; value++) {
        if (self->fixed[value] != symbol)
            continue;
        if (self->has_no_off ? self->lit && symbol != self->lit : value == 0)
            self->off = symbol;
        else if (!self->lit)
            self->lit = symbol;
        return value;
    }
    return -1;
}

int alphabet_learn(alphabet *self, uint32_t symbol)
{
    if (!symbol || self->numbers)
        return -1;
    if (symbol_equals(symbol, self->hole))
        return ALPHABET_HOLE;
    if (self->fixed)
        return look_up(self, symbol);
    if (symbol_equals(symbol, self->lit)) {
        self->lit = symbol; /* the next rows will most likely spell X the same way */
        return 1;
    }
    if (symbol_equals(symbol, self->off) || (!self->off && is_pair(self, symbol, self->lit))) {
        self->off = symbol;
        return 0;
    }
    bool mixes = self->mixes_lits && self->offs && symbol_is_among(self->lit, self->lits) &&
                 symbol_is_among(symbol, self->lits);
    if (!mixes && (self->lit || !is_pair(self, self->off, symbol)))
        return -1;
    self->lit = symbol;
    return 1;
}
