#include "common/heading.h"

#include <string.h>
#include <unicase.h>

#include "common/heading_words.h"
#include "common/scanner.h"
#include "common/symbol.h"
#include "common/try.h"
#include "common/utf8.h"

enum {
    MAX_TITLES = 1000,
    MAX_LABELS = 4,     /* on one line, as in "board: list = " */
    MAX_LONE_COUNT = 3, /* digits: alone, "Moves: 101" is no board, but "Level: 1011" is */
    TITLE_LETTERS = 3,
    MAX_QUOTED_SIZE = 60,
};

/* A line that is being judged. */
typedef struct {
    text below;
    text_line line;
    const heading_clues *clues;
} candidate;

static bool is_letter_at(const char *at)
{
    uint32_t code;
    return utf8_decode(at, &code) && utf8_is_letter(code);
}

static bool ends_label(const candidate *self, char c)
{
    return (c == ':' || c == '=') && !symbol_is_among((uint32_t)c, self->clues->symbols);
}

static bool has_three_letters(text_line line)
{
    uint32_t seen[TITLE_LETTERS] = {0}, code;
    size_t count = 0;
    for (const char *at = line.start; at < line.end && count < TITLE_LETTERS; at++) {
        if (!utf8_decode(at, &code) || !utf8_is_letter(code))
            continue;
        code = uc_tolower(code);
        if (code != seen[0] && code != seen[1])
            seen[count++] = code;
    }
    return count == TITLE_LETTERS;
}

/* As in "A,B" or "| c1 | c2 |": fields that start with a letter, are no cells, and differ. */
static bool names_columns(const candidate *self)
{
    static const char separators[] = ",;|\t\" \r\n";
    const char *at = self->line.start, *first = NULL;
    bool differ = false;
    while ((at += strspn(at, separators)) < self->line.end) {
        size_t size = strcspn(at, separators);
        const char *after = at;
        if (!is_letter_at(at) || symbol_is_among(symbol_take(&after), self->clues->symbols))
            return false;
        first = first ? first : at;
        differ |= strncmp(first, at, size) != 0;
        at += size;
    }
    return differ || (!first && *self->line.start == '|');
}

/* The cells in the scanner's next row if all of them may be cells, or else 0. Any symbol beyond
 * ASCII may, unless it is a letter. */
static size_t count_plausible(scanner *rows, const uint32_t *symbols)
{
    bool found;
    if (scanner_next_row(rows, &found) != PUZZLED_OK || !found)
        return 0;
    while (scanner_next_cell(rows, &found) == PUZZLED_OK) {
        if (!found)
            return rows->cells;
        if (!symbol_is_among(rows->symbol, symbols) &&
            (rows->symbol < 0x80 || is_letter_at(rows->place)))
            break;
    }
    return 0;
}

/* Starts a quiet scanner, on a text of the caller's, at a place in the line. */
static void look_at(const candidate *self, const char *at, text *ahead, scanner *rows)
{
    *ahead = self->below;
    ahead->at = at;
    ahead->quiet = true;
    scanner_begin(rows, ahead);
}

static bool starts_row(const candidate *self, const char *at)
{
    text ahead;
    scanner rows;
    look_at(self, at, &ahead, &rows);
    return count_plausible(&rows, self->clues->symbols) > 0;
}

/* Whether a grid starts at a place: two rows of one width, or one row that ends the text. One cell
 * is too little to tell by. */
static bool starts_grid(const candidate *self, const char *at)
{
    text ahead;
    scanner rows;
    look_at(self, at, &ahead, &rows);
    size_t width = count_plausible(&rows, self->clues->symbols);
    if (width == 0 || (width == 1 && rows.layout == LAYOUT_LINES))
        return false;
    return count_plausible(&rows, self->clues->symbols) == width ||
           (rows.rows == 1 && rows.row.start == rows.row.end &&
            text_expect_end(&ahead, "") == PUZZLED_OK);
}

/* Whether a label is followed by the grid's first row. A number there, as in "Level: 10", is one
 * only if the label says so, or if nothing is below it. With a leading zero it is a row, unless a
 * square is complete without it, as below "Level: 001". */
static bool labels_grid(const candidate *self, const char *at)
{
    const char *end = self->line.end, *number;
    if (heading_size_end(at) == end || !starts_grid(self, at))
        return false;
    if (heading_announces_cells(self->line))
        return true;
    bool is_count = heading_count_end(self->line.start, &number) == end;
    if (text_skip_space(self->below.at) >= self->below.end)
        return !is_count || end - at > MAX_LONE_COUNT;
    if (text_skip_digits(at) == end)
        return *at == '0' && !heading_is_above_square(self->below);
    return !is_count;
}

static bool is_title(const candidate *self)
{
    text_line line = self->line;
    if (text_line_size(line) > HEADING_MAX_SIZE)
        return false;
    bool is_label = is_letter_at(line.start) && ends_label(self, line.end[-1]);
    if (!is_label && !has_three_letters(line) && !names_columns(self))
        return false;
    return scanner_is_opener(*line.start) || !starts_row(self, line.start);
}

/* Steps into a call such as "np.array(", if a list follows. */
static const char *skip_call(const char *at)
{
    const char *end = at;
    while (is_letter_at(end) || (end > at && (text_is_digit(*end) || *end == '.' || *end == '_')))
        end++;
    if (end == at || *end != '(')
        return at;
    end = text_skip_space(end + 1);
    return scanner_is_opener(*end) ? end : at;
}

/* A list is the grid unless its line makes sense as a title, as "Level: [easy]" does. */
static bool starts_list(const candidate *self, const char *at)
{
    return scanner_opens_list(&self->below, at) &&
           (scanner_is_opener(*text_skip_space(at + 1)) || !is_title(self) ||
            text_skip_space(self->below.at) >= self->below.end || starts_grid(self, at));
}

/* Where in a line the input proper starts, at once or behind labels; NULL if that is not certain.
 */
static const char *find_start(const candidate *self)
{
    const char *at = self->line.start;
    for (int labels = 0; labels <= MAX_LABELS && at < self->line.end; labels++) {
        if (self->clues->is_other && self->clues->is_other(at))
            return at;
        if (starts_list(self, skip_call(at)))
            return skip_call(at);
        if (labels && labels_grid(self, at))
            return at;
        if (!is_letter_at(self->line.start))
            break;
        at += strcspn(at, ":=\r\n");
        if (!ends_label(self, *at) || at - self->line.start > HEADING_MAX_SIZE)
            break;
        at = text_skip_blanks(at + 1);
    }
    return NULL;
}

/* If the line opens a code fence, moves the text inside it. A word after the fence names a
 * language, unless it is made of cells. */
static bool enter_fence(candidate *self)
{
    const char *at = self->line.start;
    char mark = *at;
    size_t size = mark == '`' ? strspn(at, "`") : strspn(at, "~");
    if (!size || (mark == '~' && size < 3) || symbol_is_among((uint32_t)mark, self->clues->symbols))
        return false;
    const char *closer = memmem(at + size, (size_t)(self->below.end - at) - size, at, size);
    if (!closer || (size < 3 && closer > self->line.end) ||
        text_skip_space(closer + size) < self->below.end)
        return false;
    at += size;
    self->below.end = closer;
    size_t word = strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+");
    bool names_language = at + word == self->line.end && !starts_row(self, at);
    self->below.at = names_language ? at + word : at;
    return true;
}

/* Where the user has named the lit symbol, the other may be one that makes a row look like a fence,
 * a label or column names, as in "``#", "x:x:" or "BB|BW". It is if the text has no third one. */
static bool starts_two_symbols(const candidate *self)
{
    const heading_clues *clues = self->clues;
    const char *at = self->line.start;
    if (!clues->on || (at + strcspn(at, "`~:=\r\n") >= self->line.end && !names_columns(self)))
        return false;
    for (uint32_t off = 0; at < self->below.end;) {
        uint32_t symbol = symbol_take(&at);
        if (symbol_equals(symbol, clues->on) || symbol == clues->hole ||
            !symbol_is_possible(symbol))
            continue;
        if (off && !symbol_equals(symbol, off))
            return false;
        off = symbol;
    }
    return true;
}

/* A title must not hide another encoding, or whole rows behind a bare carriage return. */
static puzzled_outcome check_encoding(const heading *self)
{
    text titles = self->titles;
    for (text_line line; text_next_line(&titles, &line);) {
        for (const char *at = line.start; at < line.end;) {
            uint32_t code;
            size_t size = utf8_decode(at, &code);
            if (!size || (code < ' ' && code != '\t'))
                return text_expected(&titles, at, "text in the title");
            at += size;
        }
    }
    return PUZZLED_OK;
}

static void warn_of_titles(const text *source, text_line first, size_t count)
{
    const puzzled_job *job = source->job;
    size_t size = text_line_size(first);
    size_t quoted = size < MAX_QUOTED_SIZE ? size : MAX_QUOTED_SIZE;
    while (quoted < size && utf8_continues(first.start[quoted]))
        quoted--;
    const char *cut = quoted < size ? "..." : "";
    if (count == 1)
        job->host->warn(job, "skipped the title \"%.*s%s\" above the %s", (int)quoted, first.start,
                        cut, text_name(source));
    else
        job->host->warn(job, "skipped %zu title lines above the %s, from \"%.*s%s\"", count,
                        text_name(source), (int)quoted, first.start, cut);
}

/* Below a table's column names stands its rule. */
static void skip_table_rule(candidate *self)
{
    text ahead = self->below;
    text_line line;
    if (memchr(self->line.start, '|', text_line_size(self->line)) &&
        text_next_line(&ahead, &line) && strspn(line.start, "|-:+ \t") >= text_line_size(line)) {
        self->below = ahead;
        self->below.had_table_rule = true;
    }
}

/* Digits, the usual symbols, and what parts them. */
static bool is_no_word(char c)
{
    return (c >= '*' && c <= '9') || c == ' ' || c == '#' || (c | 0x20) == 'x';
}

bool heading_is_absent(const text *source)
{
    const char *start = source->at, *at = start;
    if (!is_no_word(*start) || *start == ' ' || *start == ',')
        return start[0] == '[' && start[1] == '[';
    while (at - start <= HEADING_MAX_SIZE && is_no_word(*at))
        at++;
    return at - start > HEADING_MAX_SIZE || *at == '\n' || *at == '\r' || at == source->end;
}

puzzled_outcome heading_skip(heading *self, text *source, const heading_clues *clues)
{
    *self = (heading){*source, source->end};
    self->titles.end = source->at;

    candidate next = {*source, .clues = clues};
    text grid = *source;
    text_line first = {0};
    size_t count = 0;
    for (size_t lines = 0;; lines++, grid = next.below) {
        if (lines > MAX_TITLES || !text_next_line(&next.below, &next.line))
            return PUZZLED_OK;
        if (starts_two_symbols(&next))
            break;
        if (enter_fence(&next))
            continue;
        const char *start = find_start(&next);
        if (start && start > next.line.start)
            grid.at = start;
        if (start || !is_title(&next))
            break;
        /* MATLAB's "A =" and a table's empty header say nothing that the user could miss. */
        bool is_empty_header = strspn(next.line.start, "| ") >= text_line_size(next.line);
        if (!is_empty_header && next.line.end[-1] != '=' && count++ == 0)
            first = next.line;
        skip_table_rule(&next);
    }
    self->titles.end = grid.at;
    self->end = grid.end;
    TRY(check_encoding(self));
    if (count && !source->quiet)
        warn_of_titles(source, first, count);
    source->at = grid.at;
    source->end = grid.end;
    source->had_table_rule = grid.had_table_rule;
    return PUZZLED_OK;
}
