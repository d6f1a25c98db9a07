/* The scanner's second half: the cells of a row. */
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "common/scanner.h"
#include "common/symbol.h"
#include "common/try.h"
#include "common/word.h"

static bool is_quote(const scanner *self, char c)
{
    return c == '"' || (c == '\'' && self->layout == LAYOUT_LIST);
}

static bool is_mark(const scanner *self, char c)
{
    return text_is_mark(c) || (c == '|' && self->layout == LAYOUT_TABLE);
}

static const char *skip_gap(const scanner *self, const char *at)
{
    return self->layout == LAYOUT_LIST ? text_skip_space(at) : text_skip_blanks(at);
}

/* Whether a cell that reaches this far is complete. */
static bool ends_cell(const scanner *self, const char *at)
{
    return at >= self->row.end || is_mark(self, *at) || is_quote(self, *at) ||
           skip_gap(self, at) > at;
}

/* An apostrophe that stands alone is a symbol. */
static bool opens_quote(const scanner *self, const char *at)
{
    return *at == '"' || (is_quote(self, *at) && !ends_cell(self, at + 1));
}

/* Reads a whole number that may be written as 12, 12. or 1.2e+01. Returns its end, or NULL. */
static const char *read_number(const char *at, int *number)
{
    const char *digits = at + (*at == '-');
    if (!text_is_digit(*digits) || (digits[1] | 0x20) == 'x')
        return NULL;
    char *end;
    double value = text_decimal(at, &end);
    if (!(value >= INT_MIN && value <= INT_MAX) || value != (int)value)
        return NULL;
    *number = (int)value;
    return end;
}

const char *scanner_spelled_cell(const char *at, uint32_t *symbol)
{
    if (text_is_digit(at[0])) {
        const char *end = at + 1;
        if (*end == '.')
            end += 1 + strspn(end + 1, "0");
        end += (*end | 0x20) == 'e' && strncmp(end + 1, "+00", 3) == 0 ? 4 : 0;
        if (end == at + 1)
            return NULL;
        *symbol = (unsigned char)at[0];
        return end;
    }
    bool is_true = (*at | 0x20) == 't' && strncasecmp(at, "true", 4) == 0;
    if (!is_true && ((*at | 0x20) != 'f' || strncasecmp(at, "false", 5) != 0))
        return NULL;
    *symbol = is_true ? '1' : '0';
    return at + (is_true ? 4 : 5);
}

/* Reads one separated cell without its quotes. Returns its end, or NULL if there is no number. */
static const char *read_cell(scanner *self, const char *at)
{
    if (self->numbers)
        return read_number(at, &self->number);
    const char *end = scanner_spelled_cell(at, &self->symbol);
    if (end && ends_cell(self, end))
        return end;
    self->symbol = symbol_take(&at);
    return at;
}

/* Settles whether the row's cells are separated. They are if its first cell is followed by a
 * separator. Otherwise a separator further on is a wrong symbol. */
static void begin_row(scanner *self)
{
    const char *start = self->row.start, *end = self->row.end;
    bool in_quotes = self->row_kind == '"';
    if (opens_quote(self, start) && end - start > 2 &&
        memchr(start + 1, *start, (size_t)(end - start - 1)) == end - 1) {
        self->at = ++start;
        self->row.end = --end;
        in_quotes = true;
    }
    self->separator = '\0';
    self->separated = true;
    if (self->numbers || (self->layout == LAYOUT_LIST && !in_quotes))
        return;
    const char *after = read_cell(self, start + is_quote(self, *start));
    /* Alone in a row, "1." and "1.0" are symbols side by side. */
    if (after >= end)
        self->separated = after - start > 3 && (after[-3] == '+' || !text_is_digit(*start));
    else
        self->separated = ends_cell(self, after) && (*after != '"' || *start == '"');
}

/* Mixes the place and the number of two or more tabs into the row's `gaps`. */
static void note_gap(scanner *self, const char *at, const char *end)
{
    size_t tabs = 0;
    for (; at < end; at++)
        tabs += *at == '\t';
    if (tabs > 1)
        self->gaps = self->gaps * 31 + self->cells * tabs;
}

static puzzled_outcome take_separator(scanner *self)
{
    const char *gap = self->at, *mark = skip_gap(self, gap);
    char found = (char)(is_mark(self, *mark) ? *mark : mark > gap ? ' ' : '\0');
    self->at = found == ' ' || !found ? mark : skip_gap(self, mark + 1);
    if (found == ' ' && mark - gap > 1 && self->layout != LAYOUT_LIST)
        note_gap(self, gap, mark);
    if (!self->separator)
        self->separator = found;
    if (found && found == self->separator)
        return PUZZLED_OK;
    if (!self->separator)
        return text_expected(self->source, gap, "a comma or a blank after the cell");
    const char *name = self->separator == ','   ? "a comma"
                       : self->separator == ';' ? "a semicolon"
                       : self->separator == '|' ? "'|'"
                                                : "a blank";
    return text_expected(self->source, found == ' ' ? gap : mark,
                         "%s, as after the row's first cell", name);
}

static puzzled_outcome take_separated(scanner *self)
{
    if (self->cells)
        TRY(take_separator(self));
    char quote = (char)(opens_quote(self, self->at) ? *self->at : '\0');
    const char *start = self->place = self->at + (quote != '\0');
    if (ends_cell(self, start) && (quote || *start != '\'' || start >= self->row.end))
        return text_expected(self->source, start, "a cell");
    const char *end = read_cell(self, start);
    if (!end)
        return text_expected(self->source, start, "a whole number");
    /* After a word in quotes, the caller first gets to refuse its first letter. */
    if (quote && *end != quote && ends_cell(self, end))
        return text_expected(self->source, end, "a closing quote");
    self->at = end + (quote && *end == quote);
    return PUZZLED_OK;
}

/* Two tabs in a row are either an empty cell or alignment. Alignment is the same in every row. */
static puzzled_outcome end_row(scanner *self)
{
    self->place = self->row.end;
    if (self->rows == 1)
        self->first_gaps = self->gaps;
    if (self->gaps == self->first_gaps || self->known_rows || scanner_forgives_tabs(self))
        return PUZZLED_OK;
    return text_fail(self->source, PUZZLED_INVALID_INPUT, self->row.start,
                     "found a row whose tabs differ from the first row's, so a cell is empty; "
                     "write a symbol in every cell");
}

puzzled_outcome scanner_next_cell(scanner *self, bool *found)
{
    *found = self->at < self->row.end;
    if (!*found)
        return end_row(self);
    if (self->cells == 0)
        begin_row(self);
    if (self->separated) {
        TRY(take_separated(self));
    } else {
        self->place = self->at;
        self->symbol = symbol_take(&self->at);
    }
    self->cells++;
    return PUZZLED_OK;
}

size_t scanner_count_cells(const scanner *self)
{
    text quiet = *self->source;
    scanner ahead = *self;
    quiet.quiet = true;
    ahead.source = &quiet;
    for (bool found = true; found && scanner_next_cell(&ahead, &found) == PUZZLED_OK;)
        continue;
    return ahead.cells - self->cells;
}

#define EVEN_BYTES 0x00FF00FF00FF00FFU

/* Moves a word's even bytes to its low half. */
static uint64_t gather_even(uint64_t word)
{
    word &= EVEN_BYTES;
    word = (word | word >> 8) & 0x0000FFFF0000FFFF;
    return (uint32_t)(word | word >> 16);
}

/* Takes every other byte. It stores whole words, since a load that spans two stores must wait. */
static bool join_pairs(const char *chars, size_t count, char *joined)
{
    const uint64_t gaps = (uint8_t)chars[1] * 0x0100010001000100U;
    size_t size = 2 * count - 1;
    uint64_t strays = 0;
    for (size_t i = 0; i < size; i += 16) {
        size_t left = size - i;
        uint64_t low = word_load(chars + i), high = left > 8 ? word_load(chars + i + 8) : gaps;
        strays |=
            ((low ^ gaps) & word_first_bytes(left)) | ((high ^ gaps) & word_first_bytes(left - 8));
        word_save(joined + i / 2, gather_even(low) | gather_even(high) << 32);
    }
    return (strays & ~EVEN_BYTES) == 0;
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

size_t scanner_join(const scanner *self, char *joined, size_t capacity)
{
    const char *start = self->row.start, *end = self->row.end;
    if (end - start < 3 || self->first_gaps)
        return 0;
    size_t quotes = *start == '"' && start[2] == '"' && end[-1] == '"';
    start += quotes;
    end -= quotes;
    const char *second = start + 1 + quotes;
    second += *second == ' ' || *second == '\t';
    second += is_mark(self, *second);
    second += *second == ' ';
    if (second == start + 1 + quotes || (quotes && *second++ != '"'))
        return 0;

    size_t pitch = (size_t)(second - start), size = (size_t)(end - start);
    size_t count = (pitch == 2 ? size / 2 : size / pitch) + 1;
    if (size != (count - 1) * pitch + 1 || count > capacity)
        return 0;
    bool is_even = pitch == 2 ? join_pairs(start, count, joined)
                              : join_spaced(start, count, pitch - 1, joined);
    return is_even ? count : 0;
}
