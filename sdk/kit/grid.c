/* The kit's grids. Places are not kept: an error about a cell reads the text again, up to it. */
#include <puzzled/kit.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/grid.h"

enum { MAX_SYMBOLS = 64, MAX_MESSAGE_SIZE = 1000 };

typedef struct {
    grid_sink sink;
    const puzzled_grid_style *style;
    int *cells;
    size_t capacity;

    uint32_t symbols[MAX_SYMBOLS + 1];
    text source;
    titles skipped;
    grid_style rules;
} reader;

static puzzled_outcome add_cell(grid_sink *sink, const text *source, size_t index, int value,
                                const char *place)
{
    reader *self = (reader *)sink;
    if (index >= self->capacity)
        return text_fail(source, PUZZLED_TOO_LARGE, place,
                         "the grid has more than the limit of %zu cells", self->capacity);
    self->cells[index] = value;
    return PUZZLED_OK;
}

static puzzled_outcome refuse(grid_sink *sink, const text *source, const alphabet *symbols,
                              const char *place)
{
    (void)symbols;
    return text_expected(source, place, "one of %s", ((reader *)sink)->style->symbols);
}

static puzzled_outcome list_symbols(const puzzled_job *job, const char *at, uint32_t *symbols)
{
    for (size_t count = 0; at && *at; count++) {
        uint32_t symbol = symbol_take(&at);
        if (count == MAX_SYMBOLS || !symbol_is_possible(symbol))
            return job->host->fail(job, PUZZLED_FAILED,
                                   "a grid may have up to 64 symbols, and none may be a blank or "
                                   "one of , ; / | [ ] \"");
        symbols[count] = symbol;
    }
    return PUZZLED_OK;
}

/* Moves to the start of the table. */
static puzzled_outcome open_text(reader *self, const puzzled_job *job, puzzled_input input)
{
    const puzzled_grid_style *given = self->style;
    grid_style *rules = &self->rules;
    *rules = (grid_style){{.numbers = !given->symbols, .fixed = self->symbols, .has_no_off = true},
                          given->symbols ? given->decoration : NULL,
                          given->rows,
                          given->columns,
                          .above = &self->skipped};
    PUZZLED_TRY(text_open(&self->source, job, input));
    PUZZLED_TRY(list_symbols(job, given->symbols, self->symbols));
    return titles_skip(&self->skipped, &self->source, &rules->symbols, rules->decoration, NULL);
}

puzzled_outcome puzzled_grid_read(puzzled_grid *grid, const puzzled_job *job, puzzled_input input,
                                  const puzzled_grid_style *style, int *cells, size_t capacity)
{
    reader self = {{refuse, add_cell}, style, cells, capacity};
    grid_facts found;
    *grid = (puzzled_grid){.job = job, .input = input, .style = style};
    PUZZLED_TRY(open_text(&self, job, input));
    PUZZLED_TRY(grid_read(&self.source, &self.rules, &self.sink, &found));
    grid_warn(&self.source, &self.rules, &found);
    *grid = (puzzled_grid){found.rows, found.columns, found.lines == 1 && found.rows > 1,
                           job,        input,         style};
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

    reader self = {.style = grid->style};
    bool is_open = open_text(&self, grid->job, grid->input) == PUZZLED_OK;
    const char *place = is_open ? grid_find(&self.source, &self.rules, index) : NULL;
    return place ? text_fail(&self.source, outcome, place, "%s", message)
                 : grid->job->host->fail(grid->job, outcome, "%s", message);
}
