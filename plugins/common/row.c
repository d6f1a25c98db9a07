#include "common/row.h"

#include <limits.h>
#include <sys/param.h>

#include "common/symbol.h"

/* With the blanks around it, so that a row shows its separator within this many bytes. */
enum { LONGEST_CELL = 128 };

bool cell_number(const row_cell *self, int *number)
{
    const char *at = self->start, *digits = at + (*at == '-');
    if (cell_is_empty(self))
        return false;
    if (!self->surplus) {
        *number = (int)self->symbol - '0';
        return self->symbol - '0' < 10;
    }
    if (!text_is_digit(*digits) || (digits[1] | 0x20) == 'x')
        return false;
    char *end;
    double value = text_decimal(at, &end);
    if (end != self->end || !(value >= INT_MIN && value <= INT_MAX) || value != (int)value)
        return false;
    *number = (int)value;
    return true;
}

const char *cell_spelled(const char *at, uint32_t *symbol)
{
    static const char *const words[] = {"false", "true", "np.false_", "np.true_"};
    if (text_is_digit(*at)) {
        const char *end = at + 1 + (at[1] == '.' ? 1 + strspn(at + 2, "0") : 0);
        end += (*end | 0x20) == 'e' && strncmp(end + 1, "+00", 3) == 0 ? 4 : 0;
        *symbol = (unsigned char)*at;
        return end > at + 1 ? end : NULL;
    }
    for (uint32_t i = 0; i < sizeof words / sizeof *words; i++) {
        *symbol = '0' + i % 2;
        if ((*at | 0x20) == *words[i] && strncasecmp(at, words[i], strlen(words[i])) == 0)
            return at + strlen(words[i]);
    }
    return NULL;
}

static void read_cell(row_cell *self, const char *start, const char *end, bool is_listed)
{
    bool is_call = end - start > 3 && end[-1] == ')' && memcmp(start, "np.", 3) == 0;
    const char *bracket = is_call ? memchr(start, '(', (size_t)(end - start)) : NULL;
    if (bracket) {
        start = bracket + 1;
        end--;
    }
    if (end - start > 1 && *start == end[-1] && (*start == '"' || (*start == '\'' && is_listed))) {
        start++;
        end--;
    }
    *self = (row_cell){start, end};
    if (start == end || (end - start > 1 && cell_spelled(start, &self->symbol) == end))
        return;
    self->symbol = symbol_take(&start);
    self->surplus = start < end ? start : NULL;
}

static bool is_in_quotes(text_line line)
{
    return text_line_size(line) > 1 && *line.start == '"' &&
           memchr(line.start + 1, '"', text_line_size(line) - 1) == line.end - 1;
}

static char find_separator(text_line line, const row_style *style)
{
    line.end = line.start + MIN(text_line_size(line), LONGEST_CELL);
    for (const char *mark = style->listed ? ",;" : ",;|\t"; *mark; mark++) {
        if ((*mark != '\t' || !style->loose_tabs) && text_holds(line, *mark))
            return *mark;
    }
    return '\0';
}

/* Alone in a row, "1." and "1.0" are symbols side by side, but True and 1.0e+00 are not. */
static bool is_one_cell(text_line line)
{
    row_cell only;
    read_cell(&only, line.start, line.end, false);
    return !only.surplus &&
           (only.end - only.start < 2 || only.start[1] != '.' || text_holds(line, '+'));
}

/* Whether a blank follows what could be the first cell, or a word in its place. */
static bool has_blank(text_line line)
{
    for (const char *at = line.start; at < line.end && at - line.start < LONGEST_CELL; at++) {
        if (text_blank_size(at))
            return true;
    }
    return false;
}

static bool is_decoration(const row_style *style, const char *start, const char *end)
{
    return style->decoration &&
           memmem(style->decoration, strlen(style->decoration), start, (size_t)(end - start));
}

/* A drawing has decoration, or blanks between groups of its symbols. */
static bool is_drawing(text_line line, const row_style *style)
{
    bool has_group = false, is_in_group = false;
    for (const char *at = line.start; at < line.end;) {
        const char *start = at;
        bool is_symbol = symbol_is_possible(symbol_take(&at));
        if (is_decoration(style, start, at))
            return true;
        has_group |= is_symbol && is_in_group;
        is_in_group = is_symbol;
    }
    return has_group && !find_separator(line, style) && !cell_spelled(line.start, &(uint32_t){0});
}

static const char *skip_decoration(const cutter *self, const char *at)
{
    for (const char *next = at; next < self->end; at = next) {
        bool is_gap = *next == ',' || *next == '"' || text_blank_size(next);
        symbol_take(&next);
        if (!is_gap && !is_decoration(&self->style, at, next))
            break;
    }
    return at;
}

void row_open(cutter *self, text_line line, const row_style *style)
{
    text_line core = style->listed ? line : text_unpadded(line);
    *self = (cutter){*style, .at = core.start, .end = core.end};
    if (style->decoration && !style->listed && !style->numbers && is_drawing(core, style)) {
        self->at = skip_decoration(self, core.start);
        return;
    }
    self->style.decoration = NULL;
    if (is_in_quotes(core) && !is_one_cell(core) && !(style->numbers && !has_blank(core)))
        line = core = (text_line){core.start + 1, core.end - 1};
    if (style->drawn) {
        self->at = line.start;
        self->end = *line.start == '"' && core.start == core.end ? line.start : line.end;
        return;
    }
    core = text_trimmed(core.start, core.end);
    bool is_separated = style->separated || style->numbers || style->listed || is_one_cell(core);
    self->separator = find_separator(core, style);
    if (!self->separator && is_separated && !has_blank(core))
        self->separator = find_separator(line, style);
    if (!self->separator) {
        line = core;
        self->separator = is_separated || has_blank(core) ? ' ' : '\0';
    } else if (self->separator == '|' && *core.start == '|') {
        line = (text_line){core.start + 1, core.end};
        line.end -= line.start < line.end && line.end[-1] == '|';
    }
    self->at = line.start;
    self->end = line.end;
}

static void next_symbol(cutter *self, row_cell *next)
{
    const char *start = self->at, *end = start;
    uint32_t symbol = start < self->end ? symbol_take(&end) : 0;
    *next = (row_cell){start, self->style.drawn && text_blank_size(start) ? start : end, symbol};
    self->at = self->style.decoration ? skip_decoration(self, end) : end;
    self->is_over = self->at >= self->end;
}

/* The bytes of the blank at a place, if it parts no cells that may be empty. */
static size_t gap_size(const cutter *self, const char *at)
{
    if (text_is_visible(*at) || (*at == '\t' && self->separator == '\t'))
        return 0;
    return self->style.listed && (*at == '\n' || *at == '\r') ? 1 : text_blank_size(at);
}

static const char *skip_gap(const cutter *self, const char *at)
{
    for (size_t size; at < self->end && (size = gap_size(self, at));)
        at += size;
    return at;
}

static void next_field(cutter *self, row_cell *next)
{
    const char *start = skip_gap(self, self->at), *end = start, *at = start;
    if (*at == '"' && at < self->end) {
        const char *closer = memchr(at + 1, '"', (size_t)(self->end - at - 1));
        at = end = closer ? closer + 1 : at;
    }
    while (at < self->end && text_is_visible(*at) && *at != self->separator)
        end = ++at;
    bool is_spaced = self->separator == ' ';
    while (at < self->end && (is_spaced || *at != self->separator)) {
        const char *after = skip_gap(self, at);
        if (after > at && is_spaced) {
            at = after;
            break;
        }
        end = after > at ? end : at + 1;
        at = after > at ? after : at + 1;
    }
    self->is_over = at >= self->end;
    self->at = at + (!is_spaced && !self->is_over);
    read_cell(next, start, end, self->style.listed);
}

bool row_next(cutter *self, row_cell *next)
{
    if (self->is_over)
        return false;
    if (!self->separator)
        next_symbol(self, next);
    else
        next_field(self, next);
    return true;
}

row_span row_measure(cutter self)
{
    row_span span = {0};
    for (row_cell next; row_next(&self, &next); span.size++) {
        if (cell_is_empty(&next))
            continue;
        span.first = span.filled++ ? span.first : span.size;
        span.end = span.size + 1;
        span.parities |= 1U << span.size % 2;
        span.places = span.places * 31 + span.end;
    }
    return span;
}
