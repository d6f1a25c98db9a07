#include "read/notation.h"

#include "common/option.h"
#include "common/try.h"
#include "read/symbols.h"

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

void notation_warn_of_square(const notation *self, const puzzled_job *job, const board *lights)
{
    if (lights->rows > 1 || self->rows || self->columns)
        return;
    uint32_t side = 2;
    while (side * side < lights->columns)
        side++;
    if (side * side == lights->columns)
        job->host->warn(job,
                        "read one row of %u cells; give -o size=%u if it is a square board, or "
                        "-o rows=1 if it is not",
                        lights->columns, side);
}
