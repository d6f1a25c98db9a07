/* Whether a title could be a row: one with a comment or a label, or with a word for a cell. */
#include <string.h>
#include <strings.h>

#include "common/heading.h"
#include "common/heading_words.h"
#include "common/scanner.h"
#include "common/symbol.h"
#include "common/utf8.h"

/* What a line has in common with the grid's rows. A word is what stands between punctuation. */
typedef struct {
    size_t words;
    size_t cells;       /* words that are one cell */
    size_t printed;     /* of those, the ones that only a program writes: True or NaN */
    size_t marks;       /* commas, semicolons, bars and tabs */
    size_t fields;      /* cells that stand alone between those */
    size_t run_cells;   /* the symbols in words that are nothing else */
    bool has_whole_row; /* such a word is as long as a row */
} likeness;

static bool is_field_mark(char c)
{
    return text_is_mark(c) || c == '|' || c == '\t';
}

static bool is_punctuation(const char *at, const uint32_t *symbols)
{
    return text_blank_size(at) ||
           (strchr(",;:=/|[]{}()\"'`", *at) && !symbol_is_among((unsigned char)*at, symbols));
}

/* The size of the word at a place, if it is what programs print in place of a value; or 0. */
static size_t missing_value_size(const char *at)
{
    static const char *const words[] = {"nan", "null", "none", "nil", "error", "undefined", "na"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strncasecmp(at, words[i], strlen(words[i])) == 0)
            return strlen(words[i]);
    }
    return 0;
}

/* As #REF!, #DIV/0!, #NAME? and #N/A, in any language. */
static bool has_spreadsheet_error(text_line line)
{
    for (const char *at = line.start; at < line.end; at++) {
        size_t size = *at == '#' ? strspn(at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
        if (size >= 3 && (at[size + 1] == '!' || at[size + 1] == '?' || at[2] == '/'))
            return true;
    }
    return false;
}

/* Moves past the symbols at a place, and counts them. */
static size_t take_run(const char **at, const char *end, const uint32_t *symbols)
{
    size_t count = 0;
    for (const char *next = *at; next < end && symbol_is_among(symbol_take(&next), symbols);
         count++)
        *at = next;
    return count;
}

static bool is_alone(text_line line, const char *start, const char *end)
{
    while (start > line.start && (start[-1] == ' ' || start[-1] == '"'))
        start--;
    end += strspn(end, " \"");
    return (start == line.start || is_field_mark(start[-1])) &&
           (end >= line.end || is_field_mark(*end));
}

static likeness compare(text_line line, const uint32_t *symbols, const scanner *first)
{
    likeness like = {0};
    for (const char *at = line.start; at < line.end;) {
        if (is_punctuation(at, symbols)) {
            like.marks += is_field_mark(*at) && at > line.start && at + 1 < line.end;
            symbol_take(&at);
            continue;
        }
        const char *start = at;
        size_t run = take_run(&at, line.end, symbols);
        for (; at < line.end && !is_punctuation(at, symbols); run = 0)
            symbol_take(&at);
        run = first->numbers ? run > 0 : run;
        uint32_t symbol;
        bool is_printed = !run && (scanner_spelled_cell(start, &symbol) == at ||
                                   start + missing_value_size(start) == at);
        like.words++;
        like.run_cells += run + is_printed;
        like.has_whole_row |= run == first->cells;
        like.printed += is_printed && !text_is_digit(*start);
        like.cells += run == 1 || is_printed;
        like.fields += (run == 1 || is_printed) && is_alone(line, start, at);
    }
    return like;
}

/* Whether a line is nothing but symbols and missing values, with one of those at least. */
static bool has_only_missing_cells(text_line line, const uint32_t *symbols)
{
    const char *at = line.start;
    size_t missing = 0;
    for (size_t size = 1; size > 0 && at < line.end; at += size) {
        take_run(&at, line.end, symbols);
        size = at < line.end ? missing_value_size(at) : 0;
        missing += size > 0;
    }
    return missing > 0 && at >= line.end;
}

/* Whether a line is a row of symbols side by side, give or take one, with a word in it or beside
 * it. Two symbols count only if they touch that word, or "Level 10" would be a row of three. */
static bool is_interrupted_row(text_line line, const uint32_t *symbols, size_t width)
{
    const char *middle = line.start, *middle_end = line.start;
    size_t before = take_run(&middle, line.end, symbols), after = 0;
    for (const char *at = middle; at < line.end;) {
        symbol_take(&at);
        middle_end = at;
        after = take_run(&at, line.end, symbols);
    }
    if (after && text_is_digit(middle_end[-1]))
        after = 0;
    size_t count = before + after;
    bool touches = (before && middle < line.end && *middle != ' ') ||
                   (after && symbol_is_letter((uint8_t)middle_end[-1]));
    return count + 1 >= width && count <= width + 1 && count >= (touches ? 2 : 3);
}

/* What follows a line's label, or an empty line. */
static text_line after_label(text_line line)
{
    const char *end = line.start + strcspn(line.start, ":=\r\n");
    return text_trimmed(end < line.end ? end + 1 : line.end, line.end);
}

static bool could_be_line(text_line line, const scanner *first, const uint32_t *symbols)
{
    size_t width = first->cells;
    likeness like = compare(line, symbols, first);
    if (has_spreadsheet_error(line))
        return true;
    /* So many titles hold one digit that above a single column, only one at the start counts. */
    if (width == 1)
        return take_run(&line.start, line.end, symbols) == 1 || (like.printed && like.words == 1);
    if (!first->separated)
        return like.has_whole_row || like.cells >= width || has_only_missing_cells(line, symbols) ||
               is_interrupted_row(line, symbols, width);
    return (like.cells >= 2 && like.cells > width / 2) ||
           (like.printed && like.words == width &&
            !memchr(line.start, ':', text_line_size(line))) ||
           (like.fields && like.marks + 1 >= width && like.marks > 0);
}

/* Behind a label that promises cells, less is enough: "Input: 10" is a row of three that has lost a
 * cell, though "Level: 10" is a title. So is it where the rest is no number, as in "Level 1: x.".
 */
static bool could_be_labelled(text_line line, const scanner *first, const uint32_t *symbols)
{
    text_line value = after_label(line);
    size_t cells = 0, others = 0, width = first->cells;
    bool has_word = false;
    for (const char *at = value.start; at < value.end;) {
        bool is_gap = is_punctuation(at, symbols);
        uint32_t symbol = symbol_take(&at);
        bool is_cell = symbol_is_among(symbol, symbols);
        has_word |= !is_cell && symbol_is_letter(symbol);
        cells += is_cell;
        others += !is_cell && !is_gap;
    }
    bool is_number = text_skip_digits(value.start) >= value.end;
    bool is_near = cells >= (width > 1 ? 2 : 1) && cells + 1 >= width && cells <= width + 1;
    if (heading_announces_cells(line))
        return is_near || could_be_line(value, first, symbols);
    return cells > 1 && ((is_near && others <= 1 && !has_word && !is_number) ||
                         could_be_line(value, first, symbols));
}

/* As in "x,y,z" or "A,B,...,O": three or more single letters in the order of the alphabet. */
static bool is_alphabet(text_line line, const uint32_t *symbols)
{
    uint32_t count = 0, last = 0;
    for (const char *at = line.start; at < line.end;) {
        bool is_gap = is_punctuation(at, symbols);
        uint32_t symbol = symbol_take(&at);
        if (is_gap)
            continue;
        if (!symbol_is_letter(symbol) || (count++ && symbol != last + 1))
            return false;
        last = symbol;
    }
    return count >= 3;
}

/* The size of the run on each side of a banner such as "--- Level ---", or 0. But "- error -" is
 * what a spaced row looks like. */
static size_t banner_size(text_line line, const scanner *first)
{
    size_t size = strspn(line.start, (const char[]){*line.start, '\0'});
    bool is_banner = 2 * size < text_line_size(line) && strchr("-*#=_~", *line.start) &&
                     line.start[size] == ' ' && *(line.end - size - 1) == ' ' &&
                     memcmp(line.start, line.end - size, size) == 0;
    return is_banner && (size > 1 || !first->separated) ? size : 0;
}

/* Whether what looks like a size could be a row with an x in it, as 1x1 could above 010. */
static bool could_size_be_row(text_line size, const scanner *first)
{
    const char *at = size.start;
    size_t length = 0, width = first->cells;
    for (const char *each = size.start; each < size.end; each++)
        length += text_is_visible(*each);
    uint64_t one = text_take_number(&at);
    at = text_skip_blanks(text_skip_blanks(at) + 1);
    bool is_spaced = length < text_line_size(size);
    return length == width && is_spaced == first->separated && one != width &&
           text_take_number(&at) != width;
}

/* The size or the count at a place in a title, or an empty line. A colon may stand before a row, so
 * "Level: 101" is a count only if it is all of a title above a square, which misses no row. */
static text_line find_figure(text_line title, const char *at, const scanner *first,
                             bool is_above_square)
{
    const text_line none = {at, at};
    text_line figure = {at, heading_size_end(at)};
    if (figure.end)
        return could_size_be_row(figure, first) ? none : figure;
    figure.end = heading_count_end(at, &figure.start);
    if (!figure.end || text_is_digit(*title.start) || heading_announces_cells(title))
        return none;
    bool may_be_row =
        strcspn(at, ":=") < (size_t)(figure.start - at) && strncasecmp(at, "date", 4) != 0;
    return !may_be_row || (is_above_square && figure.end == title.end) ? figure : none;
}

/* Blots out what is plainly no cell, though it may be made of symbols: a banner's two sides, a
 * size, and a number that counts something. */
static void blot_prose(char *title, size_t size, const scanner *first, bool is_above_square)
{
    enum { BLOT = 0x7F }; /* a part of a word, and never a symbol */
    const text_line line = {title, title + size};
    size_t banner = banner_size(line, first);
    memset(title, BLOT, banner);
    memset(title + size - banner, BLOT, banner);
    for (size_t i = 0; i < size; i++) {
        if (i > 0 && (text_is_digit(title[i - 1]) || utf8_is_letter((uint8_t)title[i - 1])))
            continue;
        text_line figure = find_figure(line, title + i, first, is_above_square);
        memset(title + (figure.start - title), BLOT, text_line_size(figure));
    }
}

static bool could_be_row(text_line line, const scanner *first, const uint32_t *symbols,
                         bool is_above_square)
{
    if (first->layout == LAYOUT_LINES || first->layout == LAYOUT_TABLE) {
        char copy[HEADING_MAX_SIZE + PUZZLED_INPUT_PADDING] = "";
        size_t size = text_line_size(line);
        if (is_alphabet(line, symbols))
            return false;
        if (size <= HEADING_MAX_SIZE) {
            blot_prose(memcpy(copy, line.start, size), size, first, is_above_square);
            line = (text_line){copy, copy + size};
        }
        return could_be_line(line, first, symbols) || could_be_labelled(line, first, symbols);
    }
    /* Other layouts hold all of their rows, unless each row is a list. But a line above one may be
     * a whole grid too. */
    bool is_list_of_a_row =
        first->layout == LAYOUT_LIST && (!first->closer || first->row_kind == ';');
    text_line value = after_label(line);
    size_t cells = compare(value, symbols, first).run_cells;
    bool is_labelled_list = scanner_is_opener(*value.start) && cells >= first->cells;
    return (is_list_of_a_row && (scanner_is_opener(*line.start) || is_labelled_list)) ||
           cells >= 2 * first->cells;
}

puzzled_outcome heading_audit(const heading *self, const uint32_t *symbols)
{
    text titles = self->titles, grid = titles;
    if (heading_is_empty(self))
        return PUZZLED_OK;
    grid.at = titles.end;
    grid.end = self->end;
    grid.quiet = true;
    bool is_above_square = heading_is_above_square(grid);
    scanner first;
    bool found;
    scanner_begin(&first, &grid);
    first.numbers = !symbols;
    symbols = symbols ? symbols : U"0123456789-";
    if (scanner_next_row(&first, &found) != PUZZLED_OK)
        return PUZZLED_OK;
    while (found && scanner_next_cell(&first, &found) == PUZZLED_OK)
        continue;

    for (text_line line; text_next_line(&titles, &line);) {
        if (could_be_row(line, &first, symbols, is_above_square))
            return text_fail(&titles, PUZZLED_INVALID_INPUT, line.start,
                             "found a line that could be a title, or cells with other text among "
                             "them; mend it or remove it, or put the size on a line below it");
    }
    return PUZZLED_OK;
}
