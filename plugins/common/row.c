#include "common/row.h"

#include <limits.h>

#include "common/symbol.h"
#include "common/word.h"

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

/* `word` is in lower case. */
static bool starts_folded(const char *at, const char *word)
{
    while (*word && (*at++ | 0x20) == *word)
        word++;
    return !*word;
}

static const char *spelled_value(const char *at, uint32_t *symbol)
{
    if (text_is_digit(at[0])) {
        const char *end = at + 1;
        if (*end == '.')
            end += 1 + strspn(end + 1, "0");
        *symbol = (unsigned char)at[0];
        return end + ((*end | 0x20) == 'e' && strncmp(end + 1, "+00", 3) == 0 ? 4 : 0);
    }
    bool is_true = starts_folded(at, "true");
    if (!is_true && !starts_folded(at, "false"))
        return NULL;
    *symbol = is_true ? '1' : '0';
    return at + (is_true ? 4 : 5);
}

static bool is_numpy(const char *at)
{
    return at[0] == 'n' && at[1] == 'p' && at[2] == '.';
}

/* What is in the brackets of one of NumPy's scalars, such as np.int64(1); or NULL. */
static const char *numpy_argument(const char *at)
{
    at += 3 + strspn(at + 3, "abcdefghijklmnopqrstuvwxyz_0123456789");
    return *at == '(' ? at + 1 : NULL;
}

const char *cell_spelled(const char *at, uint32_t *symbol)
{
    if (!is_numpy(at)) {
        const char *end = spelled_value(at, symbol);
        return end == at + 1 ? NULL : end;
    }
    const char *argument = numpy_argument(at);
    const char *end = spelled_value(argument ? argument : at + 3, symbol);
    return end && *end == (argument ? ')' : '_') ? end + 1 : NULL;
}

static void read_cell(row_cell *self, const char *start, const char *end, bool is_listed)
{
    const char *argument = is_numpy(start) && end[-1] == ')' ? numpy_argument(start) : NULL;
    if (argument && argument < end) {
        start = argument;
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
    for (const char *mark = style->listed ? "," : ",;|\t"; *mark; mark++) {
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
    enum { LONGEST_CELL = 64 };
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

void row_open(cutter *self, text_line line, const row_style *style)
{
    text_line core = style->listed ? line : text_unpadded(line);
    *self = (cutter){*style, .at = core.start, .end = core.end};
    if (style->decoration && !style->listed && !style->numbers && is_drawing(core, style))
        return;
    self->style.decoration = NULL;
    if (is_in_quotes(core) && !is_one_cell(core) && !(style->numbers && !has_blank(core)))
        line = core = (text_line){core.start + 1, core.end - 1};
    if (style->drawn) {
        self->at = line.start;
        self->end = line.end;
        return;
    }
    core = text_trimmed(core.start, core.end);
    self->separator = find_separator(core, style);
    if (!self->separator && (style->keeps_fields || style->numbers || is_one_cell(core)))
        self->separator = find_separator(line, style);
    if (!self->separator) {
        line = core;
        bool is_separated = style->numbers || style->listed || is_one_cell(core) || has_blank(core);
        self->separator = is_separated ? ' ' : '\0';
    } else if (self->separator == '|' && *core.start == '|') {
        line = (text_line){core.start + 1, core.end};
        line.end -= line.start < line.end && line.end[-1] == '|';
    }
    self->at = line.start;
    self->end = line.end;
}

static void skip_decoration(cutter *self)
{
    for (const char *next = self->at; next < self->end; self->at = next) {
        bool is_gap = *next == ',' || *next == '"' || text_blank_size(next);
        symbol_take(&next);
        if (!is_gap && !is_decoration(&self->style, self->at, next))
            return;
    }
}

static void next_symbol(cutter *self, row_cell *next)
{
    if (self->style.decoration)
        skip_decoration(self);
    *next = (row_cell){self->at, self->at};
    if (self->at < self->end) {
        bool is_space = self->style.drawn && text_blank_size(self->at);
        next->symbol = symbol_take(&self->at);
        next->end = is_space ? next->start : self->at;
    }
    if (self->style.decoration)
        skip_decoration(self);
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

/* Most fields are one byte or a spelled cell, with the separator and at most a space after it. */
static bool next_plain_field(cutter *self, row_cell *next)
{
    const char *at = self->at, *end = at + 1;
    uint32_t symbol = (uint8_t)*at;
    if (!text_is_visible(*at) || *at == self->separator || *at == '"' ||
        (*end != self->separator && !(end = spelled_value(at, &symbol))) || self->end - end < 3 ||
        *end != self->separator || !text_is_visible(end[1 + (end[1] == ' ')]))
        return false;
    *next = (row_cell){at, end, symbol};
    self->at = end + 1 + (end[1] == ' ');
    return true;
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
    else if (!next_plain_field(self, next))
        next_field(self, next);
    return true;
}

/* Passes over cells of one byte at even distances, a block at a time, and counts them. It leaves
 * at least the last cell. */
static size_t count_even(cutter *self)
{
    enum { BLOCK = 32 };
    size_t pitch = self->separator ? 2 : 1, count = 0;
    for (; !self->style.decoration && self->end - self->at > BLOCK + 1; self->at += BLOCK) {
        uint8_t strays = !text_is_visible(self->at[BLOCK]);
        for (uint8_t i = 0; i < (uint8_t)BLOCK; i++) {
            char c = self->at[i];
            uint8_t is_gap = c == self->separator, wants_gap = i & (uint8_t)(pitch - 1);
            uint8_t is_cell = text_is_visible(c) & (c != '"');
            strays |= (is_gap ^ wants_gap) | ((is_gap | is_cell) ^ 1);
        }
        if (strays)
            break;
        count += BLOCK / pitch;
    }
    return count;
}

row_span row_measure(cutter self)
{
    size_t even = count_even(&self);
    row_span span = {0, even, even};
    for (row_cell next; row_next(&self, &next); span.size++) {
        if (cell_is_empty(&next))
            continue;
        span.first = span.end ? span.first : span.size;
        span.end = span.size + 1;
    }
    return span;
}

/* Takes every other byte. The inner loop has a fixed length, so that compilers vectorise it. */
static bool join_pairs(const char *restrict chars, size_t count, char *restrict joined)
{
    enum { BLOCK = 64 };
    const char gap = chars[1];
    uint8_t strays = 0;
    size_t i = 0;
    for (; i + BLOCK < count; i += BLOCK) {
        for (size_t k = 0; k < BLOCK; k++) {
            joined[i + k] = chars[2 * (i + k)];
            strays |= chars[2 * (i + k) + 1] ^ gap;
        }
    }
    for (; i + 1 < count; i++) {
        joined[i] = chars[2 * i];
        strays |= chars[2 * i + 1] ^ gap;
    }
    joined[i] = chars[2 * i];
    return strays == 0;
}

static bool join_spaced(const char *chars, size_t count, size_t gap, char *joined)
{
    uint64_t first_gap = word_load(chars + 1), strays = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        joined[i] = chars[i * (gap + 1)];
        strays |= word_load(chars + i * (gap + 1) + 1) ^ first_gap;
    }
    joined[count - 1] = chars[(count - 1) * (gap + 1)];
    return (strays & word_first_bytes(gap)) == 0;
}

bool row_join(text_line line, size_t count, char *joined)
{
    const char *start = line.start, *end = line.end;
    if (end - start < 3)
        return false;
    size_t quotes = *start == '"' && start[2] == '"' && end[-1] == '"';
    start += quotes;
    end -= quotes;
    const char *second = start + 1 + quotes;
    second += *second == ' ';
    second += text_is_mark(*second) || *second == '|' || *second == '\t';
    second += *second == ' ';
    if (second == start + 1 + quotes || (quotes && *second++ != '"'))
        return false;

    size_t pitch = (size_t)(second - start);
    return (size_t)(end - start) == (count - 1) * pitch + 1 &&
           (pitch == 2 ? join_pairs(start, count, joined)
                       : join_spaced(start, count, pitch - 1, joined));
}
