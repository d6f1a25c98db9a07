/* The parts of a line: numbers, cells and the separators between them. */
#include "common/text.h"
#include "common/utf8.h"

static bool is_mark(char c)
{
    return c == ',' || c == ';';
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && text_is_blank(*at))
        at++;
    return at;
}

/* Steps over a separator, and returns its kind: ',', ';', ' ' for blanks alone, or 0 for none. */
static char take_separator(const char **at, const char *end)
{
    const char *start = *at;
    *at = skip_blanks(start, end);
    if (*at == end || !is_mark(**at))
        return *at > start ? ' ' : '\0';
    char mark = **at;
    *at = skip_blanks(*at + 1, end);
    return mark;
}

static const char *skip_character(const char *at, const char *end)
{
    do
        at++;
    while (at < end && utf8_continues(*at));
    return at;
}

text_line text_unpadded(text_line line)
{
    while (line.end > line.start && (is_mark(line.end[-1]) || text_is_blank(line.end[-1])))
        line.end--;
    return line;
}

static uint64_t take_number(const char **at, const char *end)
{
    uint64_t number = 0;
    for (; *at < end && text_is_digit(**at); ++*at) {
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, **at - '0', &number))
            number = UINT64_MAX;
    }
    return number;
}

puzzled_outcome text_numbers(const text *self, text_line line, uint64_t *numbers, size_t count,
                             const char *what)
{
    const char *at = line.start;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            take_separator(&at, line.end);
        if (at == line.end || !text_is_digit(*at))
            return text_expected(self, at, "%s", what);
        numbers[i] = take_number(&at, line.end);
    }
    if (at < line.end)
        return text_expected(self, skip_blanks(at, line.end), "only %s on this line", what);
    return PUZZLED_OK;
}

bool text_is_separated(text_line row)
{
    if (row.start == row.end)
        return false;
    const char *second = skip_character(row.start, row.end);
    return second < row.end && (text_is_blank(*second) || is_mark(*second));
}

static const char *separator_name(char kind)
{
    return kind == ',' ? "a comma" : kind == ';' ? "a semicolon" : "a blank";
}

puzzled_outcome text_join_cells(const text *self, text_line row, char *cells, size_t *size)
{
    char kind = '\0';
    *size = 0;
    for (const char *at = row.start;;) {
        if (at == row.end || is_mark(*at))
            return text_expected(self, at, "a cell");
        for (const char *end = skip_character(at, row.end); at < end; at++)
            cells[(*size)++] = *at;
        if (at == row.end)
            return PUZZLED_OK;

        const char *separator = at;
        char found = take_separator(&at, row.end);
        if (!kind)
            kind = found;
        if (found != kind)
            return text_expected(self, is_mark(found) ? skip_blanks(separator, at) : separator,
                                 "%s, as after the row's first cell", separator_name(kind));
    }
}

const char *text_cell_place(text_line row, size_t offset)
{
    if (!text_is_separated(row))
        return offset < text_line_size(row) ? row.start + offset : row.end;
    const char *at = row.start;
    for (; at < row.end; at++) {
        if (!text_is_blank(*at) && !is_mark(*at) && offset-- == 0)
            break;
    }
    return at;
}
