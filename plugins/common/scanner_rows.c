/* The scanner's first half: where rows begin and end. */
#include <string.h>

#include "common/scanner.h"
#include "common/symbol.h"
#include "common/try.h"

static bool holds(text_line line, char c)
{
    return memchr(line.start, c, text_line_size(line));
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static char closer_of(char opener)
{
    return (char)(opener == '(' ? ')' : opener + 2);
}

/* Whether the list at a place is flat and another follows, as when a program prints each row. */
static bool is_first_of_lists(const char *opener)
{
    const char *end = scanner_is_opener(opener[1]) ? NULL : strpbrk(opener + 1, "[]{}()");
    if (!end || scanner_is_opener(*end))
        return false;
    const char *next = text_skip_space(end + 1);
    return *text_skip_space(next + (*next == ',')) == *opener;
}

static void begin_list(scanner *self, const char *opener)
{
    self->layout = LAYOUT_LIST;
    self->source->at = opener;
    if (!is_first_of_lists(opener)) {
        self->closer = closer_of(*opener);
        self->source->at = text_skip_space(opener + 1);
    }
    char first = *self->source->at;
    self->row_kind = (char)(scanner_is_opener(first) ? '[' : is_quote(first) ? '"' : ';');
}

void scanner_begin(scanner *self, text *source)
{
    *self = (scanner){.source = source};
    text ahead = *source;
    text_line first = {source->at}, second;
    if (*first.start != '[')
        text_next_line(&ahead, &first);
    if (scanner_opens_list(source, first.start)) {
        begin_list(self, first.start);
        return;
    }
    text below = ahead;
    bool has_slash = holds(first, '/'), has_bar = !has_slash && holds(first, '|');
    bool has_bar_below =
        has_bar && text_next_line(&ahead, &second) && (holds(second, '|') || holds(second, '+'));
    if (has_bar_below || *first.start == '|') {
        self->layout = LAYOUT_TABLE;
    } else if (has_bar || has_slash) {
        self->layout = LAYOUT_DIVIDED;
        self->divider = has_slash ? '/' : '|';
        size_t quotes = *first.start == '"' && first.end[-1] == '"' &&
                        strchr(first.start + 1, '"') == first.end - 1;
        self->at = first.start + quotes;
        self->line_end = first.end - quotes;
        *source = below;
    }
}

static void end_rows(scanner *self, const char *place)
{
    self->row = (text_line){place, place};
}

/* Markdown's rule below a table's first line. With one dash in each cell it could also be a row,
 * unless the table has another symbol for off. */
static puzzled_outcome skip_rule(scanner *self)
{
    text ahead = *self->source;
    text_line line;
    text_next_line(&ahead, &line);
    size_t size = text_line_size(line);
    if (strspn(line.start, "|-:+ \t") < size || !holds(line, '-'))
        return PUZZLED_OK;
    bool is_plain_rule = memmem(line.start, size, "--", 2) || holds(line, ':');
    if (!is_plain_rule && (ahead.has_dash_cells || !strpbrk(self->row.start, "0.")))
        return text_fail(&ahead, PUZZLED_INVALID_INPUT, line.start,
                         "found a line that could be a row or a table's rule; write a rule as "
                         "|---|, or the rows without |");
    *self->source = ahead;
    return PUZZLED_OK;
}

/* The tabs in a row and around it. */
static size_t count_tabs(const text *source, text_line row)
{
    const char *at = row.start;
    size_t tabs = 0;
    while (at > source->start && strchr("\t \"", at[-1]))
        at--;
    for (; at < row.end || (at < source->end && strchr("\t \"", *at)); at++)
        tabs += *at == '\t';
    return tabs;
}

static bool has_two_symbols(const char *at, const char *end)
{
    for (uint32_t first = 0; at < end;) {
        uint32_t symbol = symbol_take(&at);
        if (!symbol_is_possible(symbol))
            continue;
        if (first && !symbol_equals(symbol, first))
            return true;
        first = symbol;
    }
    return false;
}

/* A spreadsheet writes as many tabs in every row, wherever its empty cells are. And in a grid of
 * one symbol, an empty cell is likely to be the other. */
bool scanner_forgives_tabs(scanner *self)
{
    text *source = self->source;
    text_line first = self->first_row;
    if (!self->has_stray_tabs && !self->numbers)
        self->has_stray_tabs =
            count_tabs(source, self->row) != (first.start ? count_tabs(source, first) : 0) &&
            has_two_symbols(first.start ? first.start : source->start, source->end);
    source->had_empty_cells |= self->has_stray_tabs;
    return self->has_stray_tabs;
}

static puzzled_outcome next_line(scanner *self, bool *found)
{
    text *source = self->source;
    if (self->layout == LAYOUT_TABLE && self->rows == 1 && !source->had_table_rule)
        TRY(skip_rule(self));
    *found =
        !(self->known_rows && self->rows == self->known_rows) && text_next_line(source, &self->row);
    if (!*found) {
        end_rows(self, source->at);
        return PUZZLED_OK;
    }
    text_line line = self->row;
    if (self->rows == 0) {
        self->margin = line.margin;
        self->first_row = line;
    }
    if (line.after_blank && self->rows && !self->known_rows)
        return text_fail(source, PUZZLED_INVALID_INPUT, line.start,
                         "found more after a blank line, which may part two boards; remove the "
                         "blank line, or put the size on a line above the rows");
    if (line.margin != self->margin && !self->known_rows && !scanner_forgives_tabs(self))
        return text_fail(source, PUZZLED_INVALID_INPUT, line.start,
                         "found a row that starts in another column than the first, so a cell is "
                         "empty; write a symbol in every cell");
    if (self->layout == LAYOUT_TABLE && *line.start == '|' && text_line_size(line) > 1)
        self->row = text_trimmed(line.start + 1, line.end - (line.end[-1] == '|'));
    return PUZZLED_OK;
}

/* A divider may follow the last row too. */
static bool next_divided(scanner *self)
{
    const char *start = self->rows ? self->row.end : self->at;
    if (self->rows && start < self->line_end)
        start = text_skip_blanks(text_skip_blanks(start) + 1);
    if (start >= self->line_end) {
        end_rows(self, self->line_end);
        return false;
    }
    const char *end = memchr(start, self->divider, (size_t)(self->line_end - start));
    self->row = text_trimmed(start, end ? end : self->line_end);
    return true;
}

/* Steps over what a program prints after a list, as in "]], dtype=uint8);". */
static const char *skip_trailer(const char *at)
{
    if (!*at || *at == '\n')
        return at;
    const char *word = *at == ',' ? text_skip_space(at + 1) : at;
    size_t size = strspn(word, "abcdefghijklmnopqrstuvwxyz_");
    if (size && word[size] == '=')
        at = word + strcspn(word, "[]{})\r\n");
    return at + strspn(at, " );,");
}

/* In a flat list, a row ends at a semicolon, or at a line end that no comma comes before. */
static const char *find_end_of_flat_row(const char *at)
{
    for (;; at = text_skip_space(at)) {
        const char *start = at;
        at += strcspn(at, ";[]{}()\r\n");
        text_line part = text_trimmed(start, at);
        if ((*at != '\r' && *at != '\n') || part.start == part.end || part.end[-1] != ',')
            return at;
    }
}

/* A row inside a list may span lines, and may have a comma after its last cell. */
static text_line trim_listed(const char *start, const char *end)
{
    for (bool had_comma = false;;) {
        text_line row = text_trimmed(text_skip_space(start), end);
        if (row.start == row.end || (row.end[-1] != '\n' && (row.end[-1] != ',' || had_comma)))
            return row;
        had_comma |= row.end[-1] == ',';
        start = row.start;
        end = row.end - 1;
    }
}

static puzzled_outcome take_listed(scanner *self, const char *start)
{
    text *source = self->source;
    if (self->row_kind == ';') {
        source->at = find_end_of_flat_row(start);
        self->row = trim_listed(start, source->at);
        return PUZZLED_OK;
    }
    bool in_quotes = self->row_kind == '"';
    if (in_quotes ? !is_quote(*start) : !scanner_is_opener(*start))
        return text_expected(source, start, "%s to open row %zu, or the end of the list",
                             in_quotes ? "a quote" : "a bracket", self->rows + 1);
    char closer = (char)(in_quotes ? *start : closer_of(*start));
    const char *end = memchr(start + 1, closer, (size_t)(source->end - start - 1));
    if (!end)
        return text_expected(source, source->end, "%c to close row %zu", closer, self->rows + 1);
    self->row = trim_listed(start + 1, end);
    source->at = end + 1;
    return PUZZLED_OK;
}

static puzzled_outcome next_listed(scanner *self, bool *found)
{
    text *source = self->source;
    const char *at = text_skip_space(source->at);
    if (self->rows && text_is_mark(*at))
        at = text_skip_space(at + 1);
    *found = self->closer ? *at != self->closer : scanner_is_opener(*at);
    if (!*found) {
        source->at = self->closer ? skip_trailer(at + 1) : at;
        source->at = source->at < source->end ? source->at : source->end;
        end_rows(self, at);
        return PUZZLED_OK;
    }
    if (at >= source->end || (self->row_kind == ';' && (!*at || strchr("[]{}()", *at))))
        return text_expected(source, at, "a row, or %c to close the list", self->closer);
    return take_listed(self, at);
}

puzzled_outcome scanner_next_row(scanner *self, bool *found)
{
    *found = false;
    if (text_should_stop(self->source, self->source->at))
        return PUZZLED_STOPPED;
    if (self->layout == LAYOUT_DIVIDED)
        *found = next_divided(self);
    else
        TRY(self->layout == LAYOUT_LIST ? next_listed(self, found) : next_line(self, found));
    self->rows += *found;
    self->at = self->place = self->row.start;
    self->cells = self->gaps = 0;
    return PUZZLED_OK;
}

size_t scanner_first_width(text source)
{
    scanner first;
    bool found;
    source.quiet = true;
    scanner_begin(&first, &source);
    return scanner_next_row(&first, &found) == PUZZLED_OK ? scanner_count_cells(&first) : 0;
}
