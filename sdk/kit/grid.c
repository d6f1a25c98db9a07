/* The kit's grids. Places are not kept: an error about a cell reads the text again, up to it. */
#include <puzzled/kit.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/heading.h"
#include "common/scanner.h"
#include "common/symbol.h"

enum { MAX_SYMBOLS = 64, MAX_MESSAGE_SIZE = 1000 };

typedef struct {
    const puzzled_grid_style *style;
    text source;
    heading skipped;
    uint32_t symbols[MAX_SYMBOLS + 1];

    int *cells; /* NULL while looking for a cell */
    size_t capacity, count;
    size_t rows, columns;
    bool one_line;
    size_t wanted; /* the cell to look for, and its place */
    const char *place;
} reader;

static puzzled_outcome list_symbols(reader *self, const puzzled_job *job)
{
    const char *at = self->style->symbols ? self->style->symbols : "0123456789";
    for (size_t count = 0; *at; count++) {
        uint32_t symbol = symbol_take(&at);
        if (count == MAX_SYMBOLS || !symbol_is_possible(symbol))
            return job->host->fail(job, PUZZLED_FAILED,
                                   "a grid may have up to 64 symbols, and none may be a blank or "
                                   "one of , ; / | [ ] \"");
        self->symbols[count] = symbol;
        self->source.has_bracket_cells |= symbol == '(' || symbol == '{';
        self->source.has_dash_cells |= symbol == '-';
    }
    return PUZZLED_OK;
}

static puzzled_outcome refuse_width(const reader *self, const char *place, bool is_long)
{
    return text_expected(&self->source, place, "%s%zu cell%s in row %zu%s", is_long ? "only " : "",
                         self->columns, self->columns == 1 ? "" : "s", self->rows + 1,
                         self->style->columns ? "" : ", as in the first row");
}

/* The most cells that the next row may have, or 0 for any number. */
static size_t longest_row(const reader *self)
{
    size_t all = self->style->rows * self->style->columns;
    return all && self->rows == 0 ? all : self->columns;
}

static puzzled_outcome add_value(reader *self, int value, const char *place, size_t first)
{
    const puzzled_grid_style *style = self->style;
    if (style->rows && self->rows == style->rows)
        return text_expected(&self->source, place, "only %zu row%s", self->rows,
                             self->rows == 1 ? "" : "s");
    if (longest_row(self) && self->count - first == longest_row(self))
        return refuse_width(self, place, true);
    if (self->count == self->capacity)
        return text_fail(&self->source, PUZZLED_TOO_LARGE, place,
                         "the grid has more than the limit of %zu cells", self->capacity);
    if (self->cells)
        self->cells[self->count] = value;
    if (self->count++ == self->wanted)
        self->place = place;
    return PUZZLED_OK;
}

static puzzled_outcome add_symbol(reader *self, uint32_t symbol, const char *place, size_t first)
{
    for (int value = 0; self->symbols[value]; value++) {
        if (self->symbols[value] == symbol)
            return add_value(self, value, place, first);
    }
    return text_expected(&self->source, place, "one of %s", self->style->symbols);
}

static puzzled_outcome add_cells(reader *self, scanner *scan)
{
    size_t first = self->count;
    for (bool found;;) {
        PUZZLED_TRY(scanner_next_cell(scan, &found));
        if (!found)
            return PUZZLED_OK;
        PUZZLED_TRY(scan->numbers ? add_value(self, scan->number, scan->place, first)
                                  : add_symbol(self, scan->symbol, scan->place, first));
    }
}

/* In a drawing, cells stand in groups of any size, and a line may hold none. */
static puzzled_outcome add_drawn_cells(reader *self, text_line row)
{
    const char *decoration = self->style->decoration;
    size_t first = self->count;
    for (const char *at = row.start; (at = text_skip_blanks(at)) < row.end;) {
        const char *place = at;
        uint32_t symbol = symbol_take(&at);
        if (*place != ',' && !memmem(decoration, strlen(decoration), place, (size_t)(at - place)))
            PUZZLED_TRY(add_symbol(self, symbol, place, first));
    }
    return PUZZLED_OK;
}

/* A row is drawn if it has decoration, or if blanks part groups of its cells. */
static bool is_drawn(const reader *self, const scanner *scan)
{
    const char *decoration = self->style->decoration;
    if (!decoration || scan->numbers || scan->layout == LAYOUT_LIST)
        return false;
    reader trial = *self;
    scanner ahead = *scan;
    trial.source.quiet = true;
    trial.cells = NULL;
    ahead.source = &trial.source;
    return add_cells(&trial, &ahead) != PUZZLED_OK &&
           !memchr(scan->row.start, '"', text_line_size(scan->row));
}

static puzzled_outcome end_row(reader *self, size_t length, const char *place)
{
    const puzzled_grid_style *style = self->style;
    if (self->rows == 0 && style->rows > 1 && length == longest_row(self) && length) {
        self->rows = style->rows;
        self->one_line = true;
        return PUZZLED_OK;
    }
    if (self->columns == 0)
        self->columns = length;
    if (length == 0 || length != self->columns)
        return length ? refuse_width(self, place, length > self->columns)
                      : text_expected(&self->source, place, "a cell");
    self->rows++;
    return PUZZLED_OK;
}

static puzzled_outcome read_rows(reader *self)
{
    const puzzled_grid_style *style = self->style;
    scanner scan;
    scanner_begin(&scan, &self->source);
    scan.numbers = !style->symbols;
    scan.known_rows = style->rows ? SIZE_MAX : 0;
    self->columns = style->columns;
    for (bool found;;) {
        PUZZLED_TRY(scanner_next_row(&scan, &found));
        if (!found)
            break;
        size_t first = self->count;
        bool drawn = is_drawn(self, &scan);
        PUZZLED_TRY(drawn ? add_drawn_cells(self, scan.row) : add_cells(self, &scan));
        if (!drawn || self->count > first)
            PUZZLED_TRY(end_row(self, self->count - first, scan.row.end));
    }
    if (self->rows == 0)
        return text_expected(&self->source, scan.row.start, "the first row of a grid");
    if (self->rows != style->rows || self->one_line)
        PUZZLED_TRY(heading_audit(&self->skipped, style->symbols ? self->symbols : NULL));
    if (self->rows < style->rows)
        return text_expected(&self->source, scan.row.start, "row %zu of %zu", self->rows + 1,
                             style->rows);
    return text_expect_end(&self->source, "nothing after the grid");
}

static puzzled_outcome read_grid(reader *self, const puzzled_job *job, puzzled_input input,
                                 bool quiet)
{
    PUZZLED_TRY(text_open(&self->source, job, input));
    self->source.quiet = quiet;
    PUZZLED_TRY(list_symbols(self, job));
    PUZZLED_TRY(heading_skip(&self->skipped, &self->source, &(heading_clues){self->symbols}));
    return read_rows(self);
}

puzzled_outcome puzzled_grid_read(puzzled_grid *grid, const puzzled_job *job, puzzled_input input,
                                  const puzzled_grid_style *style, int *cells, size_t capacity)
{
    reader self = {style, .cells = cells, .capacity = capacity, .wanted = SIZE_MAX};
    *grid = (puzzled_grid){.job = job, .input = input, .style = style};
    PUZZLED_TRY(read_grid(&self, job, input, false));
    if ((self.source.had_empty_cells && !style->columns) ||
        (self.source.had_empty_rows && !style->rows))
        job->host->warn(job, "skipped empty cells around the %s as a spreadsheet's padding",
                        text_name(&self.source));
    grid->rows = self.rows;
    grid->columns = self.columns;
    grid->one_line = self.one_line;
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

    reader self = {grid->style, .capacity = SIZE_MAX, .wanted = index};
    read_grid(&self, grid->job, grid->input, true);
    self.source.quiet = false;
    return self.place ? text_fail(&self.source, outcome, self.place, "%s", message)
                      : grid->job->host->fail(grid->job, outcome, "%s", message);
}
