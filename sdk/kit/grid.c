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
    int *cells; /* NULL while looking for a cell */
    size_t capacity, count;
    size_t wanted; /* the cell to look for, and its place */
    const char *place;
    text source;
    grid_facts found;
} reader;

static puzzled_outcome begin(grid_sink *sink, const text *source, size_t columns, const char *place)
{
    (void)source, (void)columns, (void)place;
    ((reader *)sink)->count = 0;
    return PUZZLED_OK;
}

static puzzled_outcome add_cell(grid_sink *sink, const text *source, int value, const char *place)
{
    reader *self = (reader *)sink;
    if (self->count == self->capacity)
        return text_fail(source, PUZZLED_TOO_LARGE, place,
                         "the grid has more than the limit of %zu cells", self->capacity);
    if (self->cells)
        self->cells[self->count] = value;
    if (self->count++ == self->wanted)
        self->place = place;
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

static puzzled_outcome read_grid(reader *self, const puzzled_job *job, puzzled_input input,
                                 bool quiet)
{
    const puzzled_grid_style *given = self->style;
    uint32_t symbols[MAX_SYMBOLS + 1] = {0};
    titles skipped;
    grid_style style = {{.numbers = !given->symbols, .fixed = symbols, .has_no_off = true},
                        given->symbols ? given->decoration : NULL,
                        given->rows,
                        given->columns,
                        .above = &skipped};
    self->sink = (grid_sink){begin, add_cell, refuse};
    PUZZLED_TRY(text_open(&self->source, job, input));
    self->source.quiet = quiet;
    PUZZLED_TRY(list_symbols(job, given->symbols, symbols));
    PUZZLED_TRY(titles_skip(&skipped, &self->source, &style.symbols, style.decoration, NULL));
    PUZZLED_TRY(grid_read(&self->source, &style, &self->sink, &self->found));
    if (!quiet)
        grid_warn(&self->source, &style, &self->found);
    return PUZZLED_OK;
}

puzzled_outcome puzzled_grid_read(puzzled_grid *grid, const puzzled_job *job, puzzled_input input,
                                  const puzzled_grid_style *style, int *cells, size_t capacity)
{
    reader self = {.style = style, .cells = cells, .capacity = capacity, .wanted = SIZE_MAX};
    *grid = (puzzled_grid){.job = job, .input = input, .style = style};
    PUZZLED_TRY(read_grid(&self, job, input, false));
    grid->rows = self.found.rows;
    grid->columns = self.found.columns;
    grid->one_line = self.found.lines == 1 && self.found.rows > 1;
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

    reader self = {.style = grid->style, .capacity = SIZE_MAX, .wanted = index};
    read_grid(&self, grid->job, grid->input, true);
    self.source.quiet = false;
    return self.place ? text_fail(&self.source, outcome, self.place, "%s", message)
                      : grid->job->host->fail(grid->job, outcome, "%s", message);
}
