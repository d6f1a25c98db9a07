/* A field is read twice at most. The quick reading packs rows of one byte a cell, and only tells
 * whether they are right. If not, the careful one takes a cell at a time: it knows the rarer
 * symbols, and says what is wrong and where. */
#include "jetpack/field_text.h"

#include <string.h>

#include "common/scanner.h"
#include "common/symbol.h"
#include "common/try.h"
#include "jetpack/cells.h"

/* A field's text, as far as it has been read. Rows are listed top first. */
typedef struct {
    text source;
    field_reader *memory;
    size_t columns; /* 0 until the first line has told */
    bool has_header;
    uint32_t on, off;       /* the symbols, where they are not those of cells.h */
    unsigned seen;          /* the SYMBOL_ flags */
    bool takes_both;        /* X and #, since the format is given */
    const char *first_cell; /* of the player's row */
    int count;
    const char *cells[FIELD_ROWS];
} rows;

/* Whether the first line is the width. A line of zeros and ones could also be a row, and is one if
 * more such cells follow, unless it says how many. */
static bool starts_with_width(text source)
{
    text_line first, second;
    uint64_t width;
    source.quiet = true;
    text_next_line(&source, &first);
    if (!text_is_digit(first.start[*first.start == '"']))
        return false;
    if (memchr(first.start, '/', text_line_size(first)) ||
        memchr(first.start, '|', text_line_size(first)))
        return false;
    text below = source;
    text_next_line(&below, &second);
    if (!text_is_digit(second.start[*second.start == '"']))
        return true;
    return text_numbers(&source, first, &width, 1, "") == PUZZLED_OK &&
           (width == scanner_first_width(source) ||
            strspn(first.start, "\"01") < text_line_size(first));
}

static puzzled_outcome read_header(rows *self)
{
    text_line line;
    uint64_t columns;
    text_next_line(&self->source, &line);
    TRY(text_numbers(&self->source, line, &columns, 1, "the number of columns"));
    if (columns == 0)
        return text_fail(&self->source, PUZZLED_INVALID_INPUT, line.start,
                         "found 0, expected the number of columns, at least 1");
    if (columns > FIELD_MAX_COLUMNS)
        return text_fail(&self->source, PUZZLED_TOO_LARGE, line.start, FIELD_TOO_WIDE);
    self->columns = columns;
    self->has_header = true;
    return PUZZLED_OK;
}

/* A row's cells go where its text stands in the input, so rows cannot overlap. */
static char *room_for(const rows *self, const scanner *scan)
{
    const puzzled_job *job = self->source.job;
    char *room = scratch_reserve(&self->memory->joined_rows, job->puzzle_size + SCANNER_SLACK);
    return room ? room + (scan->row.start - job->puzzle) : NULL;
}

/* Any outcome but PUZZLED_OK only means that the row needs the careful reading. */
static puzzled_outcome take_quickly(rows *self, scanner *scan)
{
    const char *cells = scan->row.start;
    size_t size = text_line_size(scan->row);
    if (size > 1 && ((cell_symbol(cells[0]) | cell_symbol(cells[1])) & SYMBOL_WRONG)) {
        char *joined = room_for(self, scan);
        size = joined ? scanner_join(scan, joined, FIELD_MAX_COLUMNS) : 0;
        cells = joined;
    } else if (size > 1 && !scanner_may_be_bare(scan)) {
        return PUZZLED_INVALID_INPUT;
    }
    if (self->columns == 0 && size <= FIELD_MAX_COLUMNS)
        self->columns = size;
    self->cells[self->count] = cells;
    return size && size == self->columns ? PUZZLED_OK : PUZZLED_INVALID_INPUT;
}

/* Gives a cell as '.', 'X' or '#'. The first cell tells if the field is written in digits. */
static puzzled_outcome translate(rows *self, const scanner *scan, char *cell)
{
    const text *source = &self->source;
    uint32_t symbol = scan->symbol;
    if (!self->on && self->count == 0 && scan->cells == 1 && (symbol | 1) == '1') {
        self->on = '1';
        self->off = '0';
    }
    if (self->on && !self->off && symbol != self->on && symbol_is_possible(symbol))
        self->off = symbol;
    if (self->on && symbol && (symbol == self->on || symbol == self->off)) {
        *cell = symbol == self->on ? 'X' : '.';
        return PUZZLED_OK;
    }
    if (self->on)
        return text_expected(source, scan->place, "%s",
                             self->on == '1' && self->off == '0'
                                 ? "0 or 1"
                                 : "the symbol of the option on, or the one other for a free cell");
    *cell = (char)symbol;
    if (symbol >= 0x80 || cell_symbol(*cell) == SYMBOL_WRONG)
        return text_expected(source, scan->place, "'.', 'X' or '#'%s",
                             symbol >= 0x80 ? "; name another obstacle with -o on=SYMBOL" : "");
    self->seen |= cell_symbol(*cell);
    if (self->seen == (SYMBOL_X | SYMBOL_HASH) && !self->takes_both)
        return text_fail(source, PUZZLED_INVALID_INPUT, scan->place,
                         "found both 'X' and '#', expected one kind of obstacle; "
                         "to take both, give --format coci or --format toggle");
    return PUZZLED_OK;
}

static puzzled_outcome take_carefully(rows *self, scanner *scan)
{
    char *cells = room_for(self, scan);
    if (!cells)
        return PUZZLED_OUT_OF_MEMORY;
    self->cells[self->count] = cells;
    const char *surplus = NULL;
    for (bool found = true;;) {
        TRY(scanner_next_cell(scan, &found));
        if (!found)
            break;
        TRY(translate(self, scan, cells++));
        if (scan->cells > FIELD_MAX_COLUMNS && !self->columns)
            return text_fail(&self->source, PUZZLED_TOO_LARGE, scan->row.start, FIELD_TOO_WIDE);
        if (scan->cells == self->columns + 1)
            surplus = scan->place;
    }
    if (scan->cells == 0)
        return text_expected(&self->source, scan->place, "a cell");
    if (self->columns == 0)
        self->columns = scan->cells;
    if (scan->cells == self->columns)
        return PUZZLED_OK;
    return text_fail(&self->source, PUZZLED_INVALID_INPUT, surplus ? surplus : scan->place,
                     "found a row of length %zu, expected %zu, as %s", scan->cells, self->columns,
                     self->has_header ? "the line above the rows says" : "in the first row");
}

/* A row that was set aside as a title shows by being missed. */
static puzzled_outcome refuse_missing_row(const rows *self, const heading *skipped,
                                          const char *place)
{
    if (self->count > 0 && !self->has_header)
        TRY(heading_audit(skipped,
                          self->on ? (const uint32_t[]){self->on, self->off, 0} : U".xX#"));
    if (self->count == 0 && !self->has_header)
        return text_expected(&self->source, place, "the number of columns and 10 rows");
    return text_expected(&self->source, place, "row %d of 10", self->count + 1);
}

static puzzled_outcome read_rows(rows *self, const heading *skipped,
                                 puzzled_outcome (*take)(rows *, scanner *), field *course)
{
    scanner scan;
    scanner_begin(&scan, &self->source);
    scan.known_rows = FIELD_ROWS;
    for (bool found;; self->count++) {
        TRY(scanner_next_row(&scan, &found));
        if (!found && self->count == FIELD_ROWS)
            break;
        if (!found)
            return refuse_missing_row(self, skipped, scan.row.start);
        if (self->count == FIELD_ROWS)
            return text_expected(&self->source, scan.row.start, "nothing after the 10 rows");
        TRY(take(self, &scan));
        if (self->count == FIELD_CEILING - course->start)
            self->first_cell = scan.row.start;
    }
    TRY(text_expect_end(&self->source, "nothing after the 10 rows"));

    uint16_t *open = scratch_reserve(&self->memory->open, self->columns * sizeof *open);
    if (!open)
        return PUZZLED_OUT_OF_MEMORY;
    course->columns = self->columns;
    course->open = open;
    self->seen = cells_pack(self->cells, self->columns, open, cpu_best());
    bool is_mixed = self->seen == (SYMBOL_X | SYMBOL_HASH) && !self->takes_both;
    return self->seen & SYMBOL_WRONG || is_mixed ? PUZZLED_INVALID_INPUT : PUZZLED_OK;
}

puzzled_outcome field_text_read(field_reader *memory, text *source, const heading *skipped,
                                uint32_t on, field *course, format_id *format)
{
    rows start = {*source, memory, .on = on, .takes_both = *format != FORMAT_UNKNOWN};
    if (starts_with_width(*source))
        TRY(read_header(&start));
    rows found = start;
    found.source.quiet = true;
    if (on || read_rows(&found, &(heading){0}, take_quickly, course) != PUZZLED_OK) {
        found = start;
        TRY(read_rows(&found, skipped, take_carefully, course));
    }

    if (found.source.had_empty_cells && !found.has_header)
        text_warn_of_padding(source);
    if (*format == FORMAT_UNKNOWN && found.seen)
        *format = found.seen == SYMBOL_X ? FORMAT_COCI : FORMAT_TOGGLE;
    if (!field_start_is_free(course))
        return text_fail(source, PUZZLED_INVALID_INPUT, found.first_cell, FIELD_BLOCKED_START,
                         FIELD_ROWS - course->start);
    return PUZZLED_OK;
}
