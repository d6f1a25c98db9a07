#include "common/frame.h"

#include "common/try.h"

enum { MIN_REPEATS_SIZE = 24 }; /* the bytes from which the quick way pays */

typedef struct {
    frame frame;
    const text *source;
    grid_sink *sink;
    grid_facts *found;
    size_t column; /* the cells of the grid's current row */
    char *values;  /* of those, if the sink takes rows */
} reader;

static puzzled_outcome refuse_width(const reader *self, const char *place)
{
    size_t columns = self->found->columns;
    return text_expected(self->source, place, "%s%zu cell%s in row %zu, as %s",
                         self->column == columns ? "only " : "", columns, columns == 1 ? "" : "s",
                         self->found->rows + 1,
                         self->frame.columns ? "the size says" : "in the first row");
}

static puzzled_outcome read_value(reader *self, const cutter *cells, const row_cell *next,
                                  int *value)
{
    const text *source = self->source;
    alphabet *symbols = &self->found->symbols;
    if (symbols->numbers)
        return cell_number(next, value) ? PUZZLED_OK
                                        : text_expected(source, next->start, "a whole number");
    *value = alphabet_learn(symbols, next->symbol);
    if (*value < 0)
        return source->quiet ? PUZZLED_INVALID_INPUT
                             : self->sink->refuse(source, symbols, next->start);
    if (!next->surplus)
        return PUZZLED_OK;
    if (cells->separator == ' ' && self->column == 0 && !cells->is_over && !cells->style.listed)
        return text_expected(source, next->end, "a cell, in a row of symbols side by side");
    return text_expected(source, next->surplus, "%s after each cell of this row",
                         cells->separator == ','    ? "a comma"
                         : cells->separator == ';'  ? "a semicolon"
                         : cells->separator == '|'  ? "'|'"
                         : cells->separator == '\t' ? "a tab"
                                                    : "a comma or a blank");
}

static puzzled_outcome add_row(reader *self, const char *cells, char off, char lit,
                               const char *place)
{
    grid_row row = {cells, off, lit, self->found->rows, self->found->columns, place};
    if (self->sink->add_row)
        TRY(self->sink->add_row(self->sink, self->source, &row));
    self->found->rows++;
    self->column = 0;
    return PUZZLED_OK;
}

static puzzled_outcome add_value(reader *self, int value, const char *place)
{
    grid_sink *sink = self->sink;
    size_t index = self->found->rows * self->found->columns + self->column;
    if (sink->cells && index >= sink->capacity)
        return text_fail(self->source, PUZZLED_TOO_LARGE, place,
                         "the grid has more than the limit of %zu cells", sink->capacity);
    if (self->values)
        self->values[self->column] = (char)value;
    else if (sink->cells)
        sink->cells[index] = value;
    else if (index == sink->wanted)
        sink->place = place;
    bool ends_row = ++self->column == self->found->columns && self->frame.flows;
    return ends_row ? add_row(self, self->values, 0, 1, place) : PUZZLED_OK;
}

/* The quickest way, for a row of symbols that are known, and are bytes side by side. */
static bool add_bytes(reader *self, const char *cells)
{
    const alphabet *known = &self->found->symbols;
    uint32_t both = known->off | known->lit;
    if (!self->values || !both || both > 0x7F || known->fixed || known->hole || self->frame.flows ||
        self->frame.is_placed || self->found->separator)
        return false;
    bool is_known = (known->off && known->lit) ||
                    (*cells == (char)both && !memcmp(cells, cells + 1, self->found->columns - 1));
    return is_known &&
           add_row(self, cells, (char)known->off, (char)known->lit, cells) == PUZZLED_OK;
}

static puzzled_outcome add_cells(reader *self, cutter *cells)
{
    frame *part = &self->frame;
    grid_facts *found = self->found;
    const size_t columns = found->columns ? found->columns : SIZE_MAX;
    bool has_left = part->is_placed || (found->lines && !part->flows && cells->separator);
    const char *blank = NULL, *from = cells->at; /* an empty cell after the first filled one */
    text_line spellings[2] = {0};
    row_cell next;
    for (size_t i = 0; row_next(cells, &next); i++, from = cells->at) {
        bool is_empty = cell_is_empty(&next), may_be_margin = is_empty && !cells->style.listed;
        part->left = has_left ? part->left : i + may_be_margin;
        has_left |= !may_be_margin;
        bool is_inside = i >= part->left && (part->flows || i - part->left < columns);
        if (may_be_margin && !(is_inside && part->blank_is_off)) {
            blank = blank || !is_inside ? blank : next.start;
            *(i < part->left ? &found->has_blanks : &found->has_tail) = true;
            found->has_margin |= cells->separator != '\t' && !cells->style.drawn;
            continue;
        }
        if (i < part->left)
            return text_fail(self->source, PUZZLED_INVALID_INPUT, next.start,
                             "found a row that starts in another column than the first, so a cell "
                             "is empty; write a symbol in every cell");
        if (blank || (is_empty && !part->blank_is_off))
            return text_expected(self->source, blank ? blank : next.start, "a cell");
        int value = 0;
        TRY(is_empty ? PUZZLED_OK : read_value(self, cells, &next, &value));
        TRY(is_inside ? add_value(self, value, next.start) : refuse_width(self, next.start));
        if (!self->values || value > 1 || cells->end - cells->at < MIN_REPEATS_SIZE)
            continue;
        spellings[value] = (text_line){from, cells->at};
        size_t count =
            row_take_repeats(cells, spellings, columns - self->column, self->values + self->column);
        self->column += count;
        i += count;
    }
    if (part->blank_is_off && self->values)
        memset(self->values + self->column, 0, columns - self->column);
    self->column = part->blank_is_off ? columns : self->column;
    found->columns = found->columns ? found->columns : self->column;
    if (!found->columns || (blank && !part->flows && self->column < found->columns))
        return text_expected(self->source, blank ? blank : cells->end, "a cell");
    return part->flows || self->column == found->columns ? PUZZLED_OK
                                                         : refuse_width(self, cells->end);
}

static puzzled_outcome add_line(reader *self, text_line line)
{
    table *rows = &self->frame.table;
    grid_facts *found = self->found;
    text_line core = text_unpadded(line);
    found->has_blanks |= core.start > line.start;
    found->has_tail |= core.end < line.end;
    if (found->lines && rows->follows_gap && !found->gap) {
        found->gap = text_skip_blanks(line.start);
        found->rows_above_gap = found->rows;
    }
    if (text_line_size(core) == found->columns && add_bytes(self, core.start))
        return PUZZLED_OK;
    cutter cells;
    table_cut(rows, line, &cells);
    if (found->lines == 0) {
        found->start = text_skip_blanks(line.start);
        found->separator = cells.separator;
        size_t room = (found->columns ? found->columns : text_line_size(line)) + sizeof(uint64_t);
        if (self->sink->add_row && !(self->values = scratch_reserve(self->sink->values, room)))
            return PUZZLED_OUT_OF_MEMORY;
    }
    TRY(add_cells(self, &cells));
    found->has_blanks |=
        cells.separator ? cells.separator == ' ' && text_line_size(core) != 2 * self->column - 1
                        : *core.start == '"';
    rows->style.separated |= found->separator && (found->separator != ' ' || self->column > 1);
    return self->frame.flows ? PUZZLED_OK
                             : add_row(self, self->values, 0, 1, text_skip_blanks(line.start));
}

/* Takes rows that stand just as the last one did, whose text began at `from`, without a search for
 * their ends. */
static void add_like_rows(reader *self, const char *from, text_line core)
{
    table *rows = &self->frame.table;
    const char *at = rows->source.at;
    size_t size = (size_t)(at - from), start = (size_t)(core.start - from),
           end = (size_t)(core.end - from);
    while (end - start == self->found->columns && end < size &&
           self->found->rows != self->frame.rows && (size_t)(rows->source.end - at) >= size &&
           memcmp(at, from, start) == 0 && memcmp(at + end, core.end, size - end) == 0 &&
           !text_should_stop(self->source, at) && add_bytes(self, at + start)) {
        rows->source.at = at += size;
        rows->taken++;
        self->found->lines++;
    }
}

puzzled_outcome frame_read(const frame *self, grid_sink *sink, grid_facts *found)
{
    reader each = {*self, &each.frame.table.source, sink, found};
    table *rows = &each.frame.table;
    text_line line = {rows->source.at, rows->source.at};
    found->columns = self->columns;
    for (size_t i = 0;; i++) {
        bool is_full = self->rows && found->rows >= self->rows;
        if (is_full && rows->layout == LAYOUT_LINES && (self->leaves_rest || rows->least_size))
            break;
        const char *from = rows->source.at;
        bool has_row;
        TRY(table_next(rows, &line, &has_row));
        if (!has_row)
            break;
        if (is_full)
            return text_expected(each.source, text_skip_blanks(line.start),
                                 "only %zu row%s, as the size says", self->rows,
                                 self->rows == 1 ? "" : "s");
        TRY(i < self->top ? PUZZLED_OK : add_line(&each, line));
        found->lines += i >= self->top;
        add_like_rows(&each, from, text_unpadded(line));
    }
    found->end = rows->source.at;
    found->has_blanks |= rows->has_blanks;
    found->has_margin |= rows->has_margin;
    if (each.column)
        return refuse_width(&each, line.start);
    if (found->rows < self->rows)
        return text_expected(each.source, line.start, "row %zu of %zu", found->rows + 1,
                             self->rows);
    if (found->rows == 0)
        return text_expected(each.source, line.start, "the first row of a grid");
    if (self->leaves_rest || rows->layout == LAYOUT_LINES)
        return PUZZLED_OK;
    return text_expect_end(&rows->source, "nothing after the grid");
}
