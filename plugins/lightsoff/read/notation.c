#include "read/notation.h"

#include <stdio.h>

#include "common/option.h"
#include "common/try.h"
#include "common/utf8.h"

puzzled_outcome notation_read(notation *self, const puzzled_job *job, uint8_t states)
{
    static const char *const headers[] = {"auto", "true", "false", NULL};
    int choice = HEADER_AUTO;
    TRY(option_choice(job, "header", headers, &choice));
    *self = (notation){.header = (header)choice};
    TRY(option_symbol(job, "on", &self->on));
    TRY(option_symbol(job, "hole", &self->hole));
    TRY(option_integer(job, "size", 1, UINT64_MAX, &self->rows));
    self->columns = self->rows;
    TRY(option_integer(job, "rows", 1, UINT64_MAX, &self->rows));
    TRY(option_integer(job, "columns", 1, UINT64_MAX, &self->columns));

    if (self->on && states > 2)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "with more than two states cells are digits, so the option on "
                               "does not apply");
    bool is_state = self->on ? symbol_equals(self->hole, self->on) : self->hole - '0' < states;
    if (is_state)
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "option hole: found \"%s\", expected a symbol that is not a state",
                               job->host->option(job, "hole"));
    return PUZZLED_OK;
}

puzzled_outcome notation_refuse(const notation *self, const puzzled_job *job, const char *format)
{
    const char *name = self->on ? "on" : self->hole ? "hole" : self->header ? "header" : NULL;
    if (!name)
        return PUZZLED_OK;
    return job->host->fail(job, PUZZLED_UNSUPPORTED,
                           "the option %s is for grid and codechef, but the puzzle is %s", name,
                           format);
}

uint64_t notation_rows_of(const notation *self, uint64_t cells)
{
    uint64_t rows = self->rows ? self->rows : self->columns ? cells / self->columns : 1;
    bool fills = rows && cells % rows == 0 && (!self->columns || cells / rows == self->columns);
    return fills ? rows : 1;
}

alphabet notation_alphabet(const notation *self, uint8_t states)
{
    static const uint32_t digits[][11] = {U"012",     U"0123",     U"01234",     U"012345",
                                          U"0123456", U"01234567", U"012345678", U"0123456789"};
    if (states > 2)
        return (alphabet){.fixed = digits[states - 3], .hole = self->hole};
    if (self->on)
        return (alphabet){.lit = self->on, .hole = self->hole};
    return (alphabet){.offs = U".-_", .lits = U"1*xX#Oo", .hole = self->hole};
}

puzzled_outcome notation_refuse_symbol(const text *source, const alphabet *symbols,
                                       const char *place)
{
    const puzzled_job *job = source->job;
    if (!symbols->fixed && !symbols->offs)
        return text_expected(source, place, "'%s' for a lit cell, or the one other symbol for off",
                             job->host->option(job, "on"));
    bool are_digits = symbols->fixed || ((!symbols->off || symbols->off == '0') &&
                                         (!symbols->lit || symbols->lit == '1'));
    if (!are_digits && symbols->off && symbols->lit)
        return text_expected(source, place, "'%c' or '%c'", (char)symbols->off, (char)symbols->lit);

    char advice[100] = "";
    bool is_puzzle = source->input == PUZZLED_IN_PUZZLE && !source->option;
    if (is_puzzle && are_digits && text_is_digit(*place))
        snprintf(advice, sizeof advice,
                 "; if the lights have more states, give -o states=%d or more", *place - '0' + 1);
    else if (is_puzzle && !symbols->fixed && !(symbols->off && symbols->lit))
        strcpy(advice, "; for other symbols, name the lit one with -o on=SYMBOL");
    if (symbols->fixed)
        return text_expected(source, place, "a digit from 0 to %zu%s",
                             u32_strlen(symbols->fixed) - 1, advice);
    return text_expected(
        source, place, "%s%s",
        are_digits ? "0 or 1" : "one of . - _ for off with one of 1 * x # O o for lit", advice);
}

bool notation_is_settled(const alphabet *symbols)
{
    return !symbols->offs || symbols->off || (symbols->lit != '#' && symbols->lit != 'O');
}

puzzled_outcome notation_settle(const text *source, const alphabet *symbols, const char *place)
{
    if (notation_is_settled(symbols))
        return PUZZLED_OK;
    if (source->input == PUZZLED_IN_ANSWER)
        return text_expected(source, place, "0 or 1");
    return text_fail(source, PUZZLED_INVALID_INPUT, place,
                     "every cell is '%c', which some write for lit and others for off; name the "
                     "lit symbol with -o on=SYMBOL",
                     (char)symbols->lit);
}

void notation_warn_of_square(const notation *self, const puzzled_job *job, const board *lights)
{
    if ((lights->rows > 1 && lights->columns > 1) || self->rows || self->columns)
        return;
    uint32_t side = 2, cells = lights->rows * lights->columns;
    while (side * side < cells)
        side++;
    const char *shape = lights->rows == 1 ? "row" : "column";
    if (side * side == cells)
        job->host->warn(job,
                        "read one %s of %u cells; give -o size=%u if it is a square board, or "
                        "-o %ss=1 if it is not",
                        shape, cells, side, shape);
}
