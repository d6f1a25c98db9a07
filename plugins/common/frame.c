#include "common/frame.h"

#include "common/try.h"
#include "common/word.h"

typedef struct {
    frame frame;
    grid_sink *sink;
    grid_facts *found;
    bool is_sized;
    size_t column;          /* the cells of the grid's current row */
    text_line spellings[2]; /* of off and lit, as they last stood side by side */
} reader;

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

puzzled_outcome frame_next_row(frame *self, text_line *line, bool *found, grid_facts *skipped)
{
    table *rows = &self->table;
    for (bool has_gap = false;; has_gap = true) {
        TRY(table_next(rows, line, found));
        if (!*found)
            return PUZZLED_OK;
        bool must_count = rows->layout != LAYOUT_LINES && !rows->style.decoration;
        if (must_count || !table_row_is_empty(rows, *line)) {
            if (has_gap && skipped->rows && !skipped->gap && !rows->style.decoration) {
                skipped->gap = text_skip_blanks(line->start);
                skipped->rows_above_gap = skipped->rows;
            }
            return PUZZLED_OK;
        }
        cutter cells;
        row_open(&cells, *line, &rows->style);
        size_t size = row_measure(cells).size;
        if (self->least_size && size >= self->least_size)
            return PUZZLED_OK;
        skipped->has_margin |= size > 1 && text_is_mark(cells.separator);
        skipped->has_empty_start |= line->start < line->end || skipped->columns <= 1;
    }
}

static puzzled_outcome refuse_width(const reader *self, const char *place)
{
    size_t columns = self->found->columns;
    return text_expected(&self->frame.table.source, place, "%s%zu cell%s in row %zu, as %s",
                         self->column == columns ? "only " : "", columns, plural(columns),
                         self->found->rows + 1,
                         self->is_sized ? "the size says" : "in the first row");
}

static puzzled_outcome refuse_height(const reader *self, const char *place)
{
    return text_expected(&self->frame.table.source, place, "only %zu row%s, as the size says",
                         self->frame.rows, plural(self->frame.rows));
}

static puzzled_outcome read_value(reader *self, const cutter *cells, const row_cell *next,
                                  int *value)
{
    const text *source = &self->frame.table.source;
    alphabet *symbols = &self->found->symbols;
    if (cell_is_empty(next))
        return self->frame.blank_is_off ? PUZZLED_OK : text_expected(source, next->start, "a cell");
    if (symbols->numbers)
        return cell_number(next, value) ? PUZZLED_OK
                                        : text_expected(source, next->start, "a whole number");
    *value = alphabet_learn(symbols, next->symbol);
    if (*value < 0)
        return self->sink->refuse(self->sink, source, symbols, next->start);
    if (next->surplus && cells->separator == ' ' && self->column == 0 && !cells->is_over &&
        !cells->style.listed)
        return text_expected(source, next->end, "a cell, in a row of symbols side by side");
    if (next->surplus)
        return text_expected(source, next->surplus, "%s after each cell of this row",
                             cells->separator == ','    ? "a comma"
                             : cells->separator == ';'  ? "a semicolon"
                             : cells->separator == '|'  ? "'|'"
                             : cells->separator == '\t' ? "a tab"
                                                        : "a comma or a blank");
    if (!cells->separator && *value <= 1)
        self->spellings[*value] = (text_line){next->start, next->end};
    return PUZZLED_OK;
}

static puzzled_outcome add_value(reader *self, int value, const char *place)
{
    if (self->frame.rows && self->found->rows == self->frame.rows)
        return refuse_height(self, place);
    TRY(self->sink->add_cell(self->sink, &self->frame.table.source, value, place));
    if (++self->column == self->found->columns && self->frame.flows) {
        self->column = 0;
        self->found->rows++;
    }
    return PUZZLED_OK;
}

static bool may_add_row(const reader *self)
{
    const grid_facts *found = self->found;
    return self->sink->add_row && !found->symbols.fixed && !found->symbols.hole &&
           !self->frame.blank_is_off && (!self->frame.rows || found->rows < self->frame.rows);
}

/* Turns symbols of several bytes into digits, once both have been spelled in up to 8. */
static bool join_wide(const reader *self, text_line line, char *restrict joined)
{
    size_t sizes[] = {text_line_size(self->spellings[0]), text_line_size(self->spellings[1])};
    if (sizes[0] - 1 >= sizeof(uint64_t) || sizes[1] - 1 >= sizeof(uint64_t))
        return false;
    const uint64_t masks[] = {word_first_bytes(sizes[0]), word_first_bytes(sizes[1])};
    const uint64_t words[] = {word_load(self->spellings[0].start) & masks[0],
                              word_load(self->spellings[1].start) & masks[1]};
    /* One spelling may begin with the other, so the longer is tried first. */
    const int longer = sizes[1] > sizes[0];
    const char *at = line.start;
    for (size_t column = 0, count = self->found->columns; column < count; column++) {
        uint64_t word = word_load(at);
        int value = longer ^ ((word & masks[longer]) != words[longer]);
        if (at >= line.end || (word & masks[value]) != words[value])
            return false;
        joined[column] = (char)('0' + value);
        at += sizes[value];
    }
    return at == line.end;
}

/* A row's first cell and the first that differs from it show both symbols. */
static bool add_bytes(reader *self, const char *cells)
{
    alphabet known = self->found->symbols;
    if (!known.off || !known.lit) {
        size_t count = self->found->columns;
        const char *other = cells;
        if (memcmp(cells, cells + 1, count - 1) != 0)
            other += strspn(cells, (const char[]){*cells, '\0'});
        if (!text_is_visible(*cells) || alphabet_learn(&known, (uint8_t)*cells) < 0 ||
            !text_is_visible(*other) || alphabet_learn(&known, (uint8_t)*other) < 0)
            return false;
    }
    if (known.off > 0x7F || known.lit > 0x7F ||
        !self->sink->add_row(self->sink, cells, (char)known.off, (char)known.lit))
        return false;
    self->found->symbols = known;
    return true;
}

/* Takes a whole row of two symbols, unless it is in any way unusual. */
static bool add_quickly(reader *self, text_line line)
{
    const frame *part = &self->frame;
    grid_facts *found = self->found;
    if (!may_add_row(self) || part->flows)
        return false;
    text_line core = part->table.style.listed ? line : text_unpadded(line);
    for (size_t i = 0; i < part->left; i++) {
        const char *mark = memchr(line.start, found->separator, text_line_size(line));
        if (!mark || (i >= part->labels && mark > line.start))
            return false;
        line.start = core.start = mark + 1;
    }
    bool is_bare = !part->table.style.listed && !part->left;
    if (core.start >= core.end || (core.start > line.start && found->separator != ' ' &&
                                   found->separator && *line.start != ' '))
        return false;
    if (text_line_size(core) == found->columns)
        return (is_bare || found->columns == 1) && add_bytes(self, core.start);
    if (found->separator == '|' && *core.start == '|' && core.end[-1] == '|')
        core = text_trimmed(core.start + 1, core.end - 1);
    if (row_join(core, found->columns, self->sink->joined))
        return add_bytes(self, self->sink->joined);
    return is_bare && join_wide(self, core, self->sink->joined) &&
           self->sink->add_row(self->sink, self->sink->joined, '0', '1');
}

static puzzled_outcome add_cells(reader *self, text_line line)
{
    const frame *part = &self->frame;
    grid_facts *found = self->found;
    cutter cells;
    row_open(&cells, line, &part->table.style);
    size_t left = part->left, right = part->left + found->columns;
    if (part->flows || (!cells.separator && !cells.style.drawn)) {
        row_span span = part->flows ? row_measure(cells) : (row_span){0, found->columns};
        left = span.first;
        right = span.end;
    }
    /* Symbols side by side may be many whole rows. */
    while (part->flows && !cells.separator && self->column == 0 && may_add_row(self) &&
           (size_t)(cells.end - cells.at) > found->columns && add_bytes(self, cells.at)) {
        cells.at += found->columns;
        found->rows++;
    }
    row_cell next;
    for (size_t i = 0; row_next(&cells, &next); i++) {
        if (i < part->labels)
            continue;
        bool is_inside = i >= left && i < right;
        if (!is_inside && cell_is_empty(&next) && !cells.style.listed) {
            found->has_margin |= cells.separator != '\t' && !cells.style.drawn;
            *(i < left ? &found->has_empty_start : &found->has_empty_end) = true;
            continue;
        }
        if (i < left)
            return text_fail(&part->table.source, PUZZLED_INVALID_INPUT, next.start,
                             "found a row that starts in another column than the first, so a cell "
                             "is empty; write a symbol in every cell");
        int value = 0;
        TRY(read_value(self, &cells, &next, &value));
        if (!is_inside)
            return refuse_width(self, next.start);
        TRY(add_value(self, value, next.start));
    }
    while (part->takes_short_rows && self->column < found->columns)
        TRY(add_value(self, 0, line.end));
    return part->flows || self->column == found->columns ? PUZZLED_OK
                                                         : refuse_width(self, cells.end);
}

static puzzled_outcome begin(reader *self, text_line line)
{
    frame *part = &self->frame;
    grid_facts *found = self->found;
    cutter cells;
    row_open(&cells, line, &part->table.style);
    found->start = text_skip_blanks(line.start);
    found->separator = cells.separator;
    part->table.style.keeps_fields |= cells.separator && cells.separator != ' ';
    for (size_t i = 0; i < part->labels; i++)
        row_next(&cells, &(row_cell){0});
    if (!part->is_placed) {
        row_span span = row_measure(cells);
        span.first = cells.style.listed ? 0 : span.first;
        part->left = part->labels + span.first;
        found->columns = part->columns ? part->columns : span.end - span.first;
    }
    if (found->columns == 0)
        return text_expected(&part->table.source, line.start, "a cell");
    return self->sink->begin(self->sink, &part->table.source, found->columns, found->start);
}

static puzzled_outcome add_line(reader *self, text_line line, text_line first)
{
    grid_facts *found = self->found;
    text_line core = text_unpadded(line);
    if (!alphabet_writes_off(&found->symbols)) {
        size_t size = text_line_size(line);
        found->lines_differ |=
            size != text_line_size(first) || memcmp(line.start, first.start, size) != 0;
        found->has_empty_start |= core.start > line.start || self->frame.left > self->frame.labels;
        found->has_empty_end |= core.end < line.end;
    }
    /* If the first row has a margin, it is cut in full, which makes a note of that. */
    bool may_hurry = found->lines > 0 || (self->frame.left == self->frame.labels &&
                                          text_line_size(core) == text_line_size(line));
    if (!may_hurry || !add_quickly(self, line))
        TRY(add_cells(self, line));
    found->lines++;
    if (!self->frame.flows) {
        self->column = 0;
        found->rows++;
    }
    return PUZZLED_OK;
}

puzzled_outcome frame_read(const frame *self, grid_sink *sink, grid_facts *found)
{
    reader each = {*self, sink, found, self->columns != 0};
    frame *part = &each.frame;
    const text *source = &part->table.source;
    found->columns = self->columns;
    text_line line = {source->at, source->at}, first = line;
    bool has_row = true;
    for (size_t i = 0; i < self->top; i++)
        TRY(frame_next_row(part, &line, &has_row, found));
    for (;;) {
        bool is_full = self->rows && found->rows == self->rows;
        if (is_full && part->table.layout == LAYOUT_LINES &&
            (self->leaves_rest || self->least_size))
            break;
        TRY(frame_next_row(part, &line, &has_row, found));
        if (!has_row)
            break;
        if (found->lines == 0) {
            TRY(begin(&each, line));
            first = line;
        }
        TRY(add_line(&each, line, first));
    }
    found->end = source->at;
    if (each.column)
        return refuse_width(&each, line.start);
    if (found->rows < self->rows)
        return text_expected(source, line.start, "row %zu of %zu", found->rows + 1, self->rows);
    if (found->rows == 0)
        return text_expected(source, line.start, "the first row of a grid");
    if (self->leaves_rest || part->table.layout == LAYOUT_LINES)
        return PUZZLED_OK;
    return text_expect_end(&part->table.source, "nothing after the grid");
}
