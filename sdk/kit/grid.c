/* The kit's grids. Places are not kept: an error about a cell reads the text again, up to it. */
#include <puzzled/kit.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/grid.h"

enum { MAX_SYMBOLS = 64, MAX_MESSAGE_SIZE = 1000 };

typedef struct {
    uint32_t symbols[MAX_SYMBOLS + 1];
    text source;
    titles skipped;
    grid_style rules;
} reader;

static puzzled_outcome refuse(const text *source, const alphabet *symbols, const char *place)
{
    return text_expected(source, place, "one of %s", symbols->written);
}

/* Moves to the start of the table. */
static puzzled_outcome open_text(reader *self, const puzzled_grid *grid)
{
    const puzzled_grid_style *given = grid->style;
    *self = (reader){.rules = {{!given->symbols, self->symbols, given->symbols, .has_no_off = true},
                               given->symbols ? given->decoration : NULL,
                               given->rows,
                               given->columns,
                               .above = &self->skipped}};
    PUZZLED_TRY(text_open(&self->source, grid->job, grid->input));
    uint32_t *symbol = self->symbols;
    for (const char *at = given->symbols; at && *at; symbol++) {
        *symbol = symbol_take(&at);
        if (symbol == self->symbols + MAX_SYMBOLS || !symbol_is_possible(*symbol))
            return grid->job->host->fail(
                grid->job, PUZZLED_FAILED,
                "a grid may have up to 64 symbols, and none may be a blank or "
                "one of , ; / | [ ] \"");
    }
    return titles_skip(&self->skipped, &self->source, &self->rules.symbols, self->rules.decoration,
                       NULL);
}

puzzled_outcome puzzled_grid_read(puzzled_grid *grid, const puzzled_job *job, puzzled_input input,
                                  const puzzled_grid_style *style, int *cells, size_t capacity)
{
    reader self;
    grid_facts found;
    grid_sink sink = {refuse, .cells = cells, .capacity = capacity};
    *grid = (puzzled_grid){.job = job, .input = input, .style = style};
    PUZZLED_TRY(open_text(&self, grid));
    PUZZLED_TRY(grid_read(&self.source, &self.rules, &sink, &found));
    grid_warn(&self.source, &self.rules, &found);
    grid->rows = found.rows;
    grid->columns = found.columns;
    grid->one_line = found.lines == 1 && found.rows > 1;
    return PUZZLED_OK;
}

puzzled_outcome puzzled_grid_fail(const puzzled_grid *grid, size_t index, puzzled_outcome outcome,
                                  const char *format, ...)
{
    char message[MAX_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    reader self;
    bool is_open = open_text(&self, grid) == PUZZLED_OK;
    const char *place = is_open ? grid_find(&self.source, &self.rules, index) : NULL;
    return place ? text_fail(&self.source, outcome, place, "%s", message)
                 : grid->job->host->fail(grid->job, outcome, "%s", message);
}
