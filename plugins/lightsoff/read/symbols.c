#include "read/symbols.h"

#include "packing.h"

static bool is_among(uint32_t code, const char *list)
{
    while (*list && (uint32_t)*list != code)
        list++;
    return *list;
}

bool symbol_is_possible(uint32_t code)
{
    bool invisible = code <= ' ' || (code >= 0x7F && code <= 0xA0) ||
                     (code >= 0x2000 && code <= 0x200F) || (code >= 0x2028 && code <= 0x202F) ||
                     code == 0x3000 || (code >= 0xFE00 && code <= 0xFE0F) || code == 0xFEFF;
    return !invisible && !is_among(code, ",;/|[]\"");
}

/* Whether two symbols need no explanation. Either may be unknown yet. */
static bool is_usual_pair(uint32_t off, uint32_t lit)
{
    if (off == '0')
        return !lit || lit == '1';
    return (!off || is_among(off, ".-_")) && (!lit || is_among(lit, "1*xX#Oo"));
}

static int learn(symbols *self, uint32_t code)
{
    if (!self->off &&
        (self->lit_is_named ? symbol_is_possible(code) : is_usual_pair(code, self->lit))) {
        self->off = code;
        return 0;
    }
    if (!self->lit && is_usual_pair(self->off, code)) {
        self->lit = code;
        return 1;
    }
    return -1;
}

int symbols_state(symbols *self, uint32_t code)
{
    if (!code)
        return -1;
    if (symbol_equals(code, self->hole))
        return BOARD_HOLE;
    if (self->states > 2)
        return code - '0' < self->states ? (int)(code - '0') : -1;
    if (symbol_equals(code, self->lit)) {
        self->lit = code; /* the next rows will most likely spell X the same way */
        return 1;
    }
    return symbol_equals(code, self->off) ? 0 : learn(self, code);
}

bool symbols_pack(symbols *self, cpu_level level, const char *cells, size_t count, uint8_t *bits)
{
    /* No row holds a line feed, so that stands in for a symbol that cannot be guessed. */
    uint32_t off = self->off ? self->off : !self->lit || self->lit == '1' ? '0' : '\n';
    uint32_t lit = self->lit ? self->lit : off == '0' ? '1' : '\n';
    if ((off | lit) >= 0x80 || !packing_read(level, cells, count, (char)off, (char)lit, bits))
        return false;
    if (!self->off && memchr(cells, (int)off, count))
        self->off = off;
    if (!self->lit && memchr(cells, (int)lit, count))
        self->lit = lit;
    return true;
}

puzzled_outcome symbols_refuse(const symbols *self, const text *source, const char *place)
{
    const puzzled_job *job = source->job;
    if (self->states > 2)
        return text_expected(source, place, "a digit from 0 to %d", self->states - 1);
    if (self->lit_is_named)
        return text_expected(source, place, "'%s' for a lit cell, or the one other symbol for off",
                             job->host->option(job, "on"));
    if (self->off == '0' && self->lit == '1')
        return text_expected(source, place, "0 or 1");
    if (self->off && self->lit)
        return text_expected(source, place, "'%c' or '%c'", (char)self->off, (char)self->lit);

    bool digits = (!self->off || self->off == '0') && (!self->lit || self->lit == '1');
    return text_expected(source, place, "%s%s",
                         digits ? "0 or 1" : "one of . - _ for off with one of 1 * x # O o for lit",
                         source->input == PUZZLED_IN_PUZZLE
                             ? "; for other symbols, name the lit one with -o on=SYMBOL"
                             : "");
}

puzzled_outcome symbols_settle(const symbols *self, const text *source, const char *first_row)
{
    if (self->lit_is_named || self->off || !is_among(self->lit, "#O"))
        return PUZZLED_OK;
    if (source->input == PUZZLED_IN_ANSWER)
        return text_expected(source, first_row, "0 or 1");
    return text_fail(source, PUZZLED_INVALID_INPUT, first_row,
                     "every cell is '%c', which some write for lit and others for off; name the "
                     "lit symbol with -o on=SYMBOL",
                     (char)self->lit);
}
