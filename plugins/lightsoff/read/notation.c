#include "read/notation.h"

#include "common/option.h"
#include "common/try.h"
#include "common/utf8.h"
#include "read/symbols.h"

static puzzled_outcome read_symbol(const puzzled_job *job, const char *name, uint32_t *code)
{
    const char *given = job->host->option(job, name);
    if (!given)
        return PUZZLED_OK;
    size_t size = utf8_decode(given, code);
    if (size && symbol_is_possible(*code) && !given[size])
        return PUZZLED_OK;
    return job->host->fail(job, PUZZLED_INVALID_INPUT,
                           "option %s: found \"%.100s\", expected one character other than a "
                           "blank and , ; / | [ ] \"",
                           name, given);
}

puzzled_outcome notation_read(notation *self, const puzzled_job *job, uint8_t states)
{
    static const char *const headers[] = {"auto", "true", "false", NULL};
    int choice = HEADER_AUTO;
    TRY(option_choice(job, "header", headers, &choice));
    *self = (notation){.header = (header)choice};
    TRY(read_symbol(job, "on", &self->on));
    TRY(read_symbol(job, "hole", &self->hole));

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
