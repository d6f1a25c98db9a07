#include "common/table.h"

#include "common/try.h"

static bool is_opener(char c)
{
    return c == '[' || c == '{' || c == '(';
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static char closer_of(char opener)
{
    return (char)(is_quote(opener) ? opener : opener == '(' ? ')' : opener + 2);
}

/* The first of `stops` from a place on, or the end. It steps over the brackets of np.int64(1). */
static const char *find_stop(const char *at, const char *stops)
{
    for (const char *start = at;; at += strcspn(at, ")\n"), at += *at == ')') {
        at += strcspn(at, stops);
        if (*at != '(' || at == start || !(text_is_digit(at[-1]) || at[-1] == '_'))
            return at;
    }
}

bool table_opens_list(const char *at, const alphabet *symbols)
{
    return *at == '[' ||
           (is_opener(*at) && !alphabet_has(symbols, (uint8_t)*at) &&
            !alphabet_has(symbols, (uint8_t)closer_of(*at)) && strchr(at, closer_of(*at)));
}

/* Whether the list at a place is flat and another follows, as when a program prints each row. */
static bool is_first_of_lists(const char *opener)
{
    const char *end = find_stop(opener + 1, "[]{}()");
    if (!*end || is_opener(*end))
        return false;
    const char *next = text_skip_space(end + 1);
    return *text_skip_space(next + (*next == ',')) == *opener;
}

static void open_list(table *self, const char *opener)
{
    self->layout = LAYOUT_LIST;
    self->source.at = opener;
    if (!is_first_of_lists(opener)) {
        self->closer = closer_of(*opener);
        self->source.at = text_skip_space(opener + 1);
    }
    char first = *self->source.at;
    self->row_kind = (char)(is_opener(first) ? '[' : is_quote(first) ? '"' : ';');
    self->style.listed = self->row_kind != '"';
}

void table_open(table *self, const text *source, const alphabet *symbols, const char *decoration)
{
    *self = (table){*source, .style = {.numbers = symbols->numbers, .decoration = decoration}};
    self->dash_is_cell = alphabet_may_take(symbols, '-');
    text ahead = *source;
    text_line first = {source->at}, second;
    if (*first.start != '[')
        text_next_line(&ahead, &first);
    if (first.start < source->end && table_opens_list(first.start, symbols)) {
        open_list(self, first.start);
        return;
    }
    self->below = ahead.at;
    bool has_slash = first.end && text_holds(first, '/');
    bool has_bars =
        first.end && !has_slash && text_holds(first, '|') && *first.start != '|' &&
        !(decoration && strchr(decoration, '|')) &&
        !(text_next_line(&ahead, &second) && (text_holds(second, '|') || text_holds(second, '+')));
    if (has_slash || has_bars) {
        size_t quotes = *first.start == '"' && strchr(first.start + 1, '"') == first.end - 1;
        self->layout = LAYOUT_DIVIDED;
        self->divider = has_slash ? '/' : '|';
        self->source.at = first.start + quotes;
        self->end = first.end - quotes;
    }
}

bool table_is_rule(text_line line)
{
    return strspn(line.start, "|-:+ \t") >= text_line_size(line) && text_holds(line, '-') &&
           (text_holds(line, '|') || text_holds(line, '+'));
}

static bool is_row(table *self, text_line line)
{
    text_line core = text_unpadded(line);
    if (core.start < core.end && !self->style.decoration && !strchr("|\"", *core.start))
        return true;
    cutter cells;
    row_open(&cells, line, &self->style);
    size_t size = 0;
    for (row_cell next; row_next(&cells, &next); size++) {
        if (!cell_is_empty(&next))
            return true;
    }
    if (self->least_size && size >= self->least_size)
        return true;
    self->has_blanks |= line.start < line.end;
    self->has_margin |= size > 1 && text_is_mark(cells.separator);
    return false;
}

/* With one dash in each cell a rule could also be a row, unless the table has no such symbol. */
static puzzled_outcome next_line(table *self, text_line *line, bool *found)
{
    *line = (text_line){self->source.end, self->source.end};
    *found = text_next_raw_line(&self->source, line);
    if (self->is_past_rule || text_skip_blanks(line->start) >= line->end)
        return PUZZLED_OK;
    self->is_past_rule = true;
    text ahead = self->source;
    text_line rule;
    if (!text_holds(*line, '|') || !text_next_raw_line(&ahead, &rule) || !table_is_rule(rule))
        return PUZZLED_OK;
    self->source = ahead;
    if (!self->dash_is_cell || memmem(rule.start, text_line_size(rule), "--", 2) ||
        text_holds(rule, ':'))
        return PUZZLED_OK;
    return text_fail(&ahead, PUZZLED_INVALID_INPUT, rule.start,
                     "found a line that could be a row or a table's rule; write a rule as |---|, "
                     "or the rows without |");
}

/* A divider may follow the last row too. */
static bool next_divided(table *self, text_line *line)
{
    const char *start = self->source.at;
    bool found = start < self->end;
    const char *end = found ? memchr(start, self->divider, (size_t)(self->end - start)) : NULL;
    *line = found ? text_trimmed(start, end ? end : self->end) : (text_line){self->end, self->end};
    self->source.at = end ? end + 1 : found ? self->end : self->below;
    return found;
}

/* Steps over what a program prints after a list, as in "]], dtype=uint8);". */
static const char *skip_trailer(const char *at)
{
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
        at = find_stop(at, ";[]{}()\r\n");
        text_line part = text_trimmed(start, at);
        if ((*at != '\r' && *at != '\n') || part.start == part.end || part.end[-1] != ',')
            return at;
    }
}

/* A row inside a list may span lines, and may have a comma after its last cell. */
static text_line trim_listed(const char *start, const char *end)
{
    text_line line = text_trimmed(text_skip_space(start), end);
    return line.start < line.end && line.end[-1] == ',' ? text_trimmed(line.start, line.end - 1)
                                                        : line;
}

static puzzled_outcome take_listed(table *self, const char *start, text_line *line)
{
    text *source = &self->source;
    if (self->row_kind == ';') {
        source->at = find_end_of_flat_row(start);
        *line = trim_listed(start, source->at);
        return PUZZLED_OK;
    }
    bool in_quotes = self->row_kind == '"';
    if (in_quotes ? !is_quote(*start) : !is_opener(*start))
        return text_expected(source, start, "%s to open row %zu, or the end of the list",
                             in_quotes ? "a quote" : "a bracket", self->taken + 1);
    char closer = closer_of(*start);
    const char *end = closer == ')' ? find_stop(start + 1, "()") : strchrnul(start + 1, closer);
    if (end >= source->end || *end != closer)
        return text_expected(source, end < source->end ? end : source->end, "%c to close row %zu",
                             closer, self->taken + 1);
    *line = in_quotes ? (text_line){start + 1, end} : trim_listed(start + 1, end);
    source->at = end + 1;
    return PUZZLED_OK;
}

static puzzled_outcome next_listed(table *self, text_line *line, bool *found)
{
    text *source = &self->source;
    const char *at = text_skip_space(source->at);
    if (self->taken && text_is_mark(*at))
        at = text_skip_space(at + 1);
    const char *newline =
        self->closer ? NULL : memchr(source->at, source->newline, (size_t)(at - source->at));
    self->follows_gap |= newline && text_holds((text_line){newline + 1, at}, *newline);
    *found = self->closer ? *at != self->closer : is_opener(*at);
    if (!*found) {
        source->at = self->closer ? skip_trailer(at + 1) : at;
        source->at = source->at < source->end ? source->at : source->end;
        *line = (text_line){at, at};
        return PUZZLED_OK;
    }
    if (at >= source->end || (self->row_kind == ';' && strchr("[]{}()", *at)))
        return text_expected(source, at, "a row, or %c to close the list", self->closer);
    return take_listed(self, at, line);
}

puzzled_outcome table_next(table *self, text_line *line, bool *found)
{
    bool all_are_rows = self->layout != LAYOUT_LINES && !self->style.decoration;
    for (self->follows_gap = false;; self->follows_gap = !self->style.decoration) {
        if (text_should_stop(&self->source, self->source.at))
            return PUZZLED_STOPPED;
        if (self->layout == LAYOUT_DIVIDED)
            *found = next_divided(self, line);
        else
            TRY((self->layout == LAYOUT_LIST ? next_listed : next_line)(self, line, found));
        self->taken += *found;
        if (!*found || all_are_rows || is_row(self, *line))
            return PUZZLED_OK;
    }
}

void table_cut(const table *self, text_line line, cutter *cells)
{
    row_open(cells, line, &self->style);
    for (size_t i = 0; i < self->labels; i++)
        row_next(cells, &(row_cell){0});
}

bool table_next_cut(table *self, text_line *line, cutter *cells)
{
    bool found = false;
    self->source.quiet = true;
    if (table_next(self, line, &found) != PUZZLED_OK || !found)
        return false;
    table_cut(self, *line, cells);
    return true;
}

size_t table_width(const text *source, const alphabet *symbols)
{
    table self;
    text_line line;
    cutter cells;
    table_open(&self, source, symbols, NULL);
    row_span span = table_next_cut(&self, &line, &cells) ? row_measure(cells) : (row_span){0};
    return span.end - span.first;
}
