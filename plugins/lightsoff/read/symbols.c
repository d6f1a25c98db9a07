#include "read/symbols.h"

#include "common/word.h"
#include "packing.h"

#define USUAL_OFF U".-_"
#define USUAL_LIT U"1*xX#Oo"

/* Whether two symbols need no explanation. Either may be unknown yet. */
static bool is_usual_pair(uint32_t off, uint32_t lit)
{
    if (off == '0')
        return !lit || lit == '1';
    return (!off || symbol_is_among(off, USUAL_OFF)) && (!lit || symbol_is_among(lit, USUAL_LIT));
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

static bool copy_digits(uint8_t states, const char *cells, size_t count, uint8_t *row)
{
    bool are_states = true;
    for (size_t i = 0; i < count; i++) {
        row[i] = (uint8_t)(cells[i] - '0');
        are_states &= row[i] < states;
    }
    return are_states;
}

bool symbols_pack(symbols *self, cpu_level level, const char *cells, size_t count, uint8_t *bits)
{
    if (self->states > 2 || self->hole)
        return self->states > 2 && copy_digits(self->states, cells, count, bits);
    if (self->off && self->lit)
        return symbols_are_bytes(self) &&
               packing_read(level, cells, count, (char)self->off, (char)self->lit, bits);
    symbols known = *self;
    /* A row of one symbol is all of its state. Any other shows both. */
    int state = (signed char)cells[0] > 0 ? symbols_state(&known, (uint8_t)cells[0]) : -1;
    if (state < 0)
        return false;
    if (count == 1 || (cells[0] == cells[1] && memcmp(cells, cells + 1, count - 1) == 0)) {
        memset(bits, state ? 0xFF : 0, bitmap_stride((uint32_t)count));
        *self = known;
        return true;
    }
    const char *other = cells + 1;
    while (*other == cells[0])
        other++;
    if ((signed char)*other < 0 || symbols_state(&known, (uint8_t)*other) != !state)
        return false;
    if (!symbols_are_bytes(&known) ||
        !packing_read(level, cells, count, (char)known.off, (char)known.lit, bits))
        return false;
    *self = known;
    return true;
}

/* Whether a spelling of up to 8 bytes is at a place. */
static bool is_spelled(const char *at, text_line spelling)
{
    uint64_t difference = word_load(at) ^ word_load(spelling.start);
    return difference << 8 * (sizeof difference - text_line_size(spelling)) == 0;
}

bool symbols_pack_wide(const symbols *self, text_line row, uint32_t columns, uint8_t *bits)
{
    size_t sizes[] = {text_line_size(self->spellings[0]), text_line_size(self->spellings[1])};
    if (sizes[0] - 1 >= sizeof(uint64_t) || sizes[1] - 1 >= sizeof(uint64_t))
        return false;
    /* One spelling may begin with the other, so the longer is tried first. */
    int longer = sizes[1] > sizes[0];
    const char *at = row.start;
    for (uint32_t column = 0; column < columns; column++) {
        int state = is_spelled(at, self->spellings[longer]) ? longer : !longer;
        if (at >= row.end || !is_spelled(at, self->spellings[state]))
            return false;
        board_row_put(bits, true, column, (uint8_t)state);
        at += sizes[state];
    }
    return at == row.end;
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

bool symbols_are_settled(const symbols *self)
{
    return self->lit_is_named || self->off || (self->lit != '#' && self->lit != 'O');
}

puzzled_outcome symbols_settle(const symbols *self, const text *source, const char *first_row)
{
    if (symbols_are_settled(self))
        return PUZZLED_OK;
    first_row = text_skip_space(first_row);
    if (source->input == PUZZLED_IN_ANSWER)
        return text_expected(source, first_row, "0 or 1");
    return text_fail(source, PUZZLED_INVALID_INPUT, first_row,
                     "every cell is '%c', which some write for lit and others for off; name the "
                     "lit symbol with -o on=SYMBOL",
                     (char)self->lit);
}

void symbols_list_add(uint32_t list[SYMBOLS_LIST_SIZE], uint32_t symbol)
{
    while (*list && *list != symbol)
        list++;
    if (!*list && symbol) {
        list[0] = symbol;
        list[1] = 0;
    }
}

void symbols_list(const symbols *self, uint32_t list[SYMBOLS_LIST_SIZE])
{
    list[0] = 0;
    for (const uint32_t *symbol = U"0123456789" USUAL_OFF USUAL_LIT; *symbol; symbol++) {
        symbols trial = *self;
        bool is_any_off = self->lit_is_named && !self->off && !symbol_equals(*symbol, self->lit);
        if (is_any_off ? is_usual_pair(*symbol, 0) : symbols_state(&trial, *symbol) >= 0)
            symbols_list_add(list, *symbol);
    }
    /* An off symbol that has not shown yet could be what made a row look like a label. */
    symbols_list_add(list, self->off || !self->lit_is_named ? self->off : '=');
    symbols_list_add(list, self->lit);
    symbols_list_add(list, self->hole);
}

puzzled_outcome symbols_audit(const symbols *self, const heading *skipped)
{
    if (heading_is_empty(skipped))
        return PUZZLED_OK;
    uint32_t list[SYMBOLS_LIST_SIZE];
    symbols_list(self, list);
    return heading_audit(skipped, list);
}
