/* The parts of a line: numbers, cells and the separators between them. */
#include "common/text.h"
#include "common/utf8.h"

/* What stands between two cells. */
typedef struct {
    char mark;   /* ',' or ';', ' ' for blanks alone, or 0 if nothing does */
    bool quoted; /* it ends one cell's quotes and opens the next one's */
} separator;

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

static char take_mark(const char **at, const char *end)
{
    const char *start = *at;
    *at = skip_blanks(start, end);
    if (*at == end || !is_mark(**at))
        return *at > start ? ' ' : '\0';
    char mark = **at;
    *at = skip_blanks(*at + 1, end);
    return mark;
}

/* Steps over the separator at this place in a line, if there is one. */
static separator take_separator(const char **at, text_line line)
{
    if (!line.quoted || *at == line.end || **at != '"')
        return (separator){take_mark(at, line.end)};
    const char *next = *at + 1;
    char mark = take_mark(&next, line.end);
    if (!mark || next == line.end || *next != '"')
        return (separator){0};
    *at = next + 1;
    return (separator){mark, .quoted = true};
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
    while (line.end > line.start && text_parts_cells(line.end[-1]) &&
           (line.quoted || line.end[-1] != '"'))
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
            take_separator(&at, line);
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
    return take_separator(&second, row).mark;
}

static puzzled_outcome refuse_empty_cell(const text *self, text_line row, const char *place)
{
    bool is_padding = place >= text_unpadded(row).end;
    return text_expected(self, place, "a cell%s",
                         is_padding ? "; remove the empty cells, or put the size on a line above "
                                      "the rows"
                                    : "");
}

static puzzled_outcome refuse_separator(const text *self, const char *place, separator first)
{
    const char *name = first.mark == ','   ? "a comma"
                       : first.mark == ';' ? "a semicolon"
                                           : "a blank";
    return text_expected(self, place, "%s%s, as after the row's first cell", name,
                         first.quoted ? " between quotes" : "");
}

puzzled_outcome text_join_cells(const text *self, text_line row, char *cells, size_t *size)
{
    separator first = {0};
    *size = 0;
    for (const char *at = row.start;;) {
        if (at == row.end || text_parts_cells(*at))
            return refuse_empty_cell(self, row, at);
        for (const char *end = skip_character(at, row.end); at < end; at++)
            cells[(*size)++] = *at;
        if (at == row.end)
            return PUZZLED_OK;

        const char *gap = at;
        separator found = take_separator(&at, row);
        if (!first.mark)
            first = found;
        if (found.mark != first.mark || found.quoted != first.quoted)
            return refuse_separator(self, is_mark(found.mark) ? skip_blanks(gap, at) : gap, first);
    }
}

const char *text_cell_place(text_line row, size_t offset)
{
    if (!text_is_separated(row))
        return offset < text_line_size(row) ? row.start + offset : row.end;
    const char *at = row.start;
    for (; at < row.end; at++) {
        if (!text_parts_cells(*at) && offset-- == 0)
            break;
    }
    return at;
}
