#include "common/title.h"

#include "common/table.h"
#include "common/utf8.h"

enum {
    MAX_TITLES = 1000,
    MAX_LABELS = 4,    /* on one line, as in "board: list = " */
    SAMPLE_LINES = 16, /* at the end of the text, to learn the table's symbols from */
    SAMPLE_SIZE = 256, /* of a line, to judge it by; no banner is as long */
    MAX_QUOTED_SIZE = 60,
};

typedef struct {
    text below; /* the line that is being judged */
    text_line line;
    alphabet symbols;
    const char *decoration;
    bool (*is_other)(const char *at);
} search;

/* A row may start with its number. */
static const char *skip_index(text_line line)
{
    const char *end = text_skip_digits(line.start + strspn(line.start, ",;|\" \t"));
    return *end && end <= line.end && strchr(",;|\" \t", *end) ? end : line.start;
}

/* Whether a line holds nothing but cells and what parts them. If so, it teaches their symbols. */
static bool learn_line(text_line line, alphabet *symbols, const char *decoration)
{
    alphabet known = *symbols;
    for (const char *at = skip_index(line); at < line.end && at - line.start < SAMPLE_SIZE;) {
        const char *start = at, *spelled;
        uint32_t symbol;
        bool is_run = text_is_digit(*at) && at[1] == '.' && alphabet_has(&known, '.');
        if (!is_run && (spelled = cell_spelled(at, &symbol)) && alphabet_may_take(&known, symbol))
            at = spelled;
        else
            symbol = symbol_take(&at);
        bool is_gap = text_blank_size(start) || strchr(",;|/\"", *start) ||
                      (decoration && memmem(decoration, strlen(decoration), start, at - start));
        if (!is_gap && (known.numbers ? !strchr("0123456789-+.eE", *start)
                                      : alphabet_learn(&known, symbol) < 0))
            return false;
    }
    *symbols = known;
    return true;
}

/* Titles stand at the top, so the bottom of the text shows the table's own symbols. */
static void learn_from_bottom(search *self)
{
    const text *source = &self->below;
    alphabet *symbols = &self->symbols;
    const char *end = source->end;
    for (int i = 0; i < SAMPLE_LINES && end > source->at && !(symbols->off && symbols->lit); i++) {
        const char *newline = memrchr(source->at, source->newline, (size_t)(end - source->at));
        text_line line = text_trimmed(newline ? newline + 1 : source->at, end);
        if (!table_is_rule(line) && !learn_line(line, symbols, self->decoration))
            return;
        end = newline ? newline : source->at;
    }
}

static bool is_cells(const search *self, text_line line)
{
    alphabet trial = self->symbols;
    return line.start < line.end && learn_line(line, &trial, self->decoration);
}

/* Steps into a call such as "np.array(", if a list follows. */
static const char *skip_call(const char *at)
{
    const char *end = at;
    while ((unsigned)(*end | 0x20) - 'a' < 26 || (end > at && *end && strchr("0123456789._", *end)))
        end++;
    const char *inside = end > at && *end == '(' ? text_skip_space(end + 1) : "";
    return *inside && strchr("[{(", *inside) ? inside : at;
}

/* A list that ends on its line, and holds more than cells, is a title, as "[Level 1]" is, unless
 * the next line is such a list too. */
static bool starts_list(const search *self, const char *at)
{
    if (!table_opens_list(at, &self->symbols))
        return false;
    const char *inside = text_skip_space(at + 1), *end = inside + strcspn(inside, "[]{}()\r\n'");
    const char *next = text_skip_space(self->below.at);
    return (*next == *at && next[1] != *at) || end == inside || end >= self->line.end ||
           *end == '(' || is_cells(self, (text_line){inside, end});
}

static bool has_more_lines(const text *source)
{
    return source->at + strspn(source->at, "\r\n") < source->end;
}

/* Where in a line the input proper starts, at once or behind labels; NULL for a title. *labelled is
 * set to what follows a label, if that could be one row of several. */
static const char *find_start(const search *self, bool is_first, const char **labelled)
{
    text_line rest = self->line;
    uint32_t first;
    utf8_decode(rest.start, &first);
    for (int labels = 0; labels <= MAX_LABELS && rest.start < rest.end; labels++) {
        if (self->is_other && self->is_other(rest.start))
            return rest.start;
        if (starts_list(self, skip_call(rest.start)))
            return skip_call(rest.start);
        /* A count, a size or a heading. */
        if (labels == 0 && strspn(rest.start, "0123456789 \t,;|\"") >= text_line_size(rest))
            return rest.start;
        if (is_cells(self, rest)) {
            text below = self->below;
            text_line next;
            bool is_alone = is_first && !has_more_lines(&below);
            text_next_line(&below, &next);
            if (labels == 0 || is_alone || (text_holds(rest, '/') && !is_cells(self, next)))
                return rest.start;
            *labelled = rest.start;
            return NULL;
        }
        const char *colon = rest.start + strcspn(rest.start, ":=\r\n");
        if (colon >= rest.end || *colon == '\r' || !utf8_is_letter(first))
            break;
        rest.start = text_skip_blanks(colon + 1);
    }
    return NULL;
}

/* If the line opens a code fence that ends the text, moves the text inside it. A word after the
 * fence names a language. */
static bool enter_fence(search *self, const alphabet *named)
{
    const char *at = self->line.start;
    size_t size = *at == '`' ? strspn(at, "`") : strspn(at, "~");
    if (!size ||
        (*at == '`' ? alphabet_has(named, '`') : size < 3 || alphabet_may_take(named, '~')))
        return false;
    const char *closer = memmem(at + size, (size_t)(self->below.end - at) - size, at, size);
    if (!closer || (size < 3 && closer > self->line.end) ||
        text_skip_space(closer + size) < self->below.end)
        return false;
    text_line word = {at + size, self->line.end};
    self->below.at = word.start;
    self->below.end = closer;
    self->symbols = *named;
    learn_from_bottom(self);
    if (closer > word.end && !(word.start < word.end && strchr("[{(", *word.start)) &&
        !is_cells(self, word))
        text_next_raw_line(&self->below, &word);
    return true;
}

/* A title must not hide another encoding, or whole rows behind a bare carriage return. */
static puzzled_outcome check_encoding(text lines)
{
    for (text_line line; text_next_line(&lines, &line);) {
        for (const char *at = line.start; at < line.end;) {
            uint32_t code;
            size_t size = utf8_decode(at, &code);
            if (!size || (code < ' ' && code != '\t'))
                return text_expected(&lines, at, "text in the title");
            at += size;
        }
    }
    return PUZZLED_OK;
}

/* Most texts start with a nested list, a line of digits or a long row. */
static bool is_plainly_untitled(const text *source, alphabet symbols)
{
    const char *start = source->at, *at = start;
    while (at - start < SAMPLE_SIZE && text_is_digit(*at))
        at++;
    if ((at > start && *at == source->newline) || (start[0] == '[' && start[1] == '['))
        return true;
    if (source->end - start <= SAMPLE_SIZE)
        return at > start && at + strspn(at, "0123456789/, ") == source->end;
    text_line sample = {start, start + SAMPLE_SIZE};
    return !text_holds(sample, source->newline) && learn_line(sample, &symbols, NULL);
}

puzzled_outcome titles_skip(titles *self, text *source, const alphabet *symbols,
                            const char *decoration, bool (*is_other)(const char *at))
{
    if (is_plainly_untitled(source, *symbols)) {
        *self = (titles){0};
        return PUZZLED_OK;
    }
    search next = {*source, .symbols = *symbols, decoration, is_other};
    learn_from_bottom(&next);
    titles found = {*source};
    found.lines.end = source->at;
    text rest = *source;
    const char *start = NULL;
    text_line raw;
    for (size_t count = 0; count < MAX_TITLES && text_next_raw_line(&next.below, &raw);) {
        next.line = text_unpadded(raw);
        if (next.line.start == next.line.end)
            continue;
        if (enter_fence(&next, symbols)) {
            rest = next.below;
            continue;
        }
        const char *labelled = NULL;
        start = find_start(&next, count == 0, &labelled);
        if (start)
            break;
        found.lines.at = count++ ? found.lines.at : raw.start;
        found.lines.end = raw.end;
        found.last = raw;
        found.labelled = labelled;
        rest = next.below;
        found.has_rule =
            text_holds(raw, '|') && text_next_line(&next.below, &raw) && table_is_rule(raw);
        rest = next.below = found.has_rule ? next.below : rest;
    }
    /* Below the last title may be a table whose cells are all empty. */
    bool has_table = start || (next.below.at >= next.below.end && has_more_lines(&rest));
    *self = has_table ? found : (titles){0};
    self->symbols = next.symbols;
    if (!has_table)
        return PUZZLED_OK;
    *source = rest;
    source->at = start && start > next.line.start ? start : rest.at;
    return check_encoding(found.lines);
}

/* A line could be a row if it holds a row's worth of cells, or all but one, or starts with one. It
 * could also if it is cut into as many parts as a row, and one is a cell or two are the same: the
 * names of columns differ, where a spreadsheet's errors do not. What follows a label is judged too,
 * though not by its start, since so many titles end in a number. */
static bool could_be_row(text_line line, const alphabet *symbols, size_t width, char separator,
                         bool is_whole)
{
    cutter parts;
    row_open(&parts, line, &(row_style){.numbers = symbols->numbers, .drawn = !separator});
    if (separator && parts.separator != separator && parts.separator != ' ')
        return false;
    size_t count = 0, cells = 0, others = 0;
    bool repeats = false, starts_with_cell = false;
    for (row_cell next, last = {0}; row_next(&parts, &next); last = next) {
        size_t size = (size_t)(next.end - next.start);
        cells += symbols->numbers
                     ? cell_number(&next, &(int){0})
                     : size && !next.surplus && alphabet_may_take(symbols, next.symbol);
        others += !size;
        starts_with_cell |= is_whole && cells && count == 0;
        repeats |= size && size == (size_t)(last.end - last.start) && count == 1 &&
                   memcmp(last.start, next.start, size) == 0;
        count++;
    }
    bool is_alike = !separator || parts.separator == separator || width == 1;
    bool is_near = cells > 1 && cells + 1 == width && (separator || !others);
    return cells >= width ||
           (is_alike && (is_near || starts_with_cell || (count == width && (cells || repeats))));
}

const char *titles_find_doubt(const titles *self, const alphabet *symbols, size_t width,
                              char separator)
{
    text lines = self->lines;
    for (text_line line; text_next_line(&lines, &line);) {
        const char *colon = line.start + strcspn(line.start, ":=\r\n");
        if (could_be_row(line, symbols, width, separator, true) ||
            (colon < line.end &&
             could_be_row(text_trimmed(colon + 1, line.end), symbols, width, separator, false)))
            return line.start;
    }
    return NULL;
}

void titles_warn(const titles *self)
{
    text lines = self->lines;
    text_line first = {0};
    size_t count = 0;
    /* MATLAB's "A =" says nothing that the user could miss. */
    for (text_line line; lines.at < lines.end && text_next_line(&lines, &line);) {
        if (line.end[-1] != '=' && count++ == 0)
            first = line;
    }
    if (count == 0)
        return;
    const puzzled_job *job = lines.job;
    size_t size = text_line_size(first);
    size_t quoted = size < MAX_QUOTED_SIZE ? size : MAX_QUOTED_SIZE;
    while (quoted < size && utf8_continues(first.start[quoted]))
        quoted--;
    job->host->warn(job, "skipped the title \"%.*s%s\"%s above the %s", (int)quoted, first.start,
                    quoted < size ? "..." : "", count > 1 ? " and more lines" : "",
                    text_name(&lines));
}
