#include "read/builder.h"

#include <sys/param.h>

#include "common/try.h"
#include "packing.h"
#include "solver/solver.h"

void builder_open(builder *self, const text *source, const notation *style, uint8_t states,
                  board_list *boards, workspace *memory)
{
    *self = (builder){
        .text = *source,
        .style = style,
        .symbols = {states, .lit = style->on, .hole = style->hole, style->on != 0},
        .boards = boards,
        .joined = &memory->row,
        .level = cpu_best(),
    };
}

static const char *plural(uint32_t count)
{
    return count == 1 ? "" : "s";
}

static const char *exceeded(const builder *self, uint64_t rows, uint64_t columns)
{
    return board_limit(rows, columns, self->variant || !self->shape.packed);
}

/* For a board with no size line, of which it is only known that it has grown too large. */
static puzzled_outcome check_growth(const builder *self, uint32_t columns, const char *place)
{
    const char *limit = exceeded(self, self->shape.rows + 1, columns);
    return limit ? text_fail(&self->text, PUZZLED_TOO_LARGE, place, "the board is too large: %s",
                             limit)
                 : PUZZLED_OK;
}

static void begin_board(builder *self)
{
    self->shape = (board){.packed = self->symbols.states == 2 && !self->symbols.hole};
    self->given_rows = 0;
    self->place = self->boards->size;
    board_list_begin(self->boards);
}

static puzzled_outcome set_size(builder *self, uint64_t rows, uint64_t columns, const char *place)
{
    const char *limit = exceeded(self, rows, columns);
    if (limit)
        return text_fail(&self->text, PUZZLED_TOO_LARGE, place, BOARD_TOO_LARGE, rows, columns,
                         limit);
    self->given_rows = (uint32_t)rows;
    self->shape.columns = (uint32_t)columns;
    return PUZZLED_OK;
}

static puzzled_outcome end_board(builder *self, const char *place)
{
    if (self->shape.rows < self->given_rows)
        return text_expected(&self->text, place, "row %u of %u", self->shape.rows + 1,
                             self->given_rows);
    if (self->shape.rows == 0)
        return text_expected(&self->text, place, "the first row of a board");
    board_list_finish(self->boards, self->place, &self->shape);
    return PUZZLED_OK;
}

static puzzled_outcome begin_row(builder *self, const char *place)
{
    if (text_should_stop(&self->text, place))
        return PUZZLED_STOPPED;
    if (!self->given_rows)
        TRY(check_growth(self, self->shape.columns, place));
    else if (self->shape.rows == self->given_rows)
        return text_expected(&self->text, place, "only %u row%s, as the board's size says",
                             self->given_rows, plural(self->given_rows));
    self->column = 0;
    self->row = board_list_room(self->boards, self->shape.columns ? board_stride(&self->shape)
                                                                  : SOLVER_MAX_SIDE + 1);
    return self->row ? PUZZLED_OK : PUZZLED_OUT_OF_MEMORY;
}

static puzzled_outcome refuse_width(const builder *self, const char *place)
{
    uint32_t columns = self->shape.columns;
    return text_expected(&self->text, place, "%s%u cell%s in row %u, as %s",
                         self->column == columns ? "only " : "", columns, plural(columns),
                         self->shape.rows + 1,
                         self->given_rows ? "the board's size says" : "in the first row");
}

static inline puzzled_outcome add_cell(builder *self, uint32_t symbol, const char *place)
{
    int state = symbols_state(&self->symbols, symbol);
    if (self->shape.columns && self->column == self->shape.columns)
        return refuse_width(self, place);
    if (state < 0)
        return symbols_refuse(&self->symbols, &self->text, place);
    if (self->column == SOLVER_MAX_SIDE)
        return check_growth(self, self->column + 1, place);
    board_row_put(self->row, self->shape.packed, self->column++, (uint8_t)state);
    return PUZZLED_OK;
}

static puzzled_outcome end_row(builder *self, const char *place)
{
    if (!self->shape.columns) {
        if (self->column == 0)
            return text_expected(&self->text, place, "a cell");
        TRY(check_growth(self, self->column, place));
        self->shape.columns = self->column;
    }
    if (self->column < self->shape.columns)
        return refuse_width(self, place);
    self->boards->size += board_stride(&self->shape);
    self->shape.rows++;
    return PUZZLED_OK;
}

/* The quick way to fill a row, from one byte for each cell. If anything is wrong with them, or if
 * they are in any way unusual, this returns false and adds nothing. */
static bool pack_row(builder *self, const char *cells, size_t count)
{
    bool fits = self->shape.columns ? count == self->shape.columns : count - 1 < SOLVER_MAX_SIDE;
    if (!fits || !symbols_pack(&self->symbols, self->level, cells, count, self->row))
        return false;
    self->column = (uint32_t)count;
    return true;
}

static bool pack_joined_row(builder *self, const scanner *rows)
{
    size_t capacity = self->shape.columns ? self->shape.columns : SOLVER_MAX_SIDE;
    char *joined = scratch_reserve(self->joined, capacity + SCANNER_SLACK + PACKING_SLACK);
    return joined && pack_row(self, joined, scanner_join(rows, joined, capacity));
}

static bool pack_scanned_row(builder *self, const scanner *rows)
{
    text_line row = rows->row;
    if (!scanner_may_be_bare(rows))
        return pack_joined_row(self, rows);
    if (pack_row(self, row.start, text_line_size(row)) || pack_joined_row(self, rows))
        return true;
    if (!self->shape.packed ||
        !symbols_pack_wide(&self->symbols, row, self->shape.columns, self->row))
        return false;
    self->column = self->shape.columns;
    return true;
}

static puzzled_outcome add_scanned_row(builder *self, scanner *rows)
{
    TRY(begin_row(self, rows->row.start));
    for (bool found = !pack_scanned_row(self, rows); found;) {
        TRY(scanner_next_cell(rows, &found));
        if (!found)
            break;
        TRY(add_cell(self, rows->symbol, rows->place));
        if (!rows->separated)
            self->symbols.spellings[rows->symbol == self->symbols.lit] =
                (text_line){rows->place, rows->at};
    }
    return end_row(self, rows->row.end);
}

/* The quickest way of all, for the lines after a first one whose symbols are side by side. It stops
 * short of any limit, and now and then for the deadline. */
static bool pack_lines(builder *self)
{
    enum { CHUNK_CELLS = 1 << 20 };
    text *source = &self->text;
    uint32_t columns = self->shape.columns, rows = self->shape.rows;
    uint32_t left = (uint32_t)MIN(source->end - source->at, CHUNK_CELLS) / (columns + 1);
    uint32_t most = self->given_rows ? MIN(self->given_rows - rows, left) : left;
    if (most == 0 || exceeded(self, rows + most, columns))
        return false;
    uint8_t *bits = board_list_room(self->boards, most * board_stride(&self->shape));
    size_t count = bits ? packing_read_lines(self->level, source->at, most, columns,
                                             (char)self->symbols.off, (char)self->symbols.lit, bits)
                        : 0;
    self->shape.rows += (uint32_t)count;
    self->boards->size += count * board_stride(&self->shape);
    source->at += count * (columns + 1);
    return count > 0;
}

/* Takes a line that holds nothing but its cells, side by side or evenly spaced, if *taken. */
static puzzled_outcome add_clean_line(builder *self, bool *taken)
{
    text *source = &self->text;
    const char *start = source->at, *newline = memchr(start, '\n', (size_t)(source->end - start));
    const char *end = newline ? newline - (newline > start && newline[-1] == '\r') : source->end;
    TRY(begin_row(self, start));
    *taken = pack_row(self, start, (size_t)(end - start)) ||
             pack_joined_row(self, &(scanner){.row = {start, end}});
    if (!*taken)
        return PUZZLED_OK;
    source->at = newline ? newline + 1 : end;
    return end_row(self, end);
}

/* Clean lines need no scanner. This takes as many as there are, up to the board's size. */
static puzzled_outcome add_clean_lines(builder *self)
{
    text *source = &self->text;
    bool taken = source->newline == '\n' && *source->at != '[';
    while (taken && source->at < source->end && text_is_visible(*source->at) &&
           (!self->given_rows || self->shape.rows < self->given_rows)) {
        if (text_should_stop(source, source->at))
            return PUZZLED_STOPPED;
        uint32_t columns = self->shape.columns;
        bool is_bare = columns && columns < source->end - source->at && source->at[columns] == '\n';
        if (!is_bare || !symbols_are_bytes(&self->symbols) || !pack_lines(self))
            TRY(add_clean_line(self, &taken));
    }
    return PUZZLED_OK;
}

/* A blank line among bare rows may part two boards. It is only a spreadsheet's empty row if the
 * rows make a square all together, and those above it are not a part of that square that could
 * repeat. */
static bool is_at_empty_row(const builder *self)
{
    uint32_t rows = self->shape.rows, side = self->shape.columns;
    text ahead = self->text;
    text_line line;
    if (text_is_visible(*ahead.at) || rows == 0 || (rows > 1 && side % rows == 0))
        return false;
    /* A line of empty cells is no blank one: it may be a row that has lost them all. */
    const char *next = ahead.at + strspn(ahead.at, " \r\n");
    if (!text_next_line(&ahead, &line) || !line.after_blank || line.start != next ||
        strcspn(next, ",;\t") >= text_line_size(line))
        return false;
    for (rows++; rows <= side && text_next_line(&ahead, &line);)
        rows++;
    return rows == side;
}

static puzzled_outcome read_rows(builder *self)
{
    TRY(add_clean_lines(self));
    bool is_full = self->given_rows && self->shape.rows == self->given_rows;
    if (self->text.at == self->text.end || is_full)
        return end_board(self, self->text.at);

    scanner rows;
    if (self->shape.rows)
        scanner_resume(&rows, &self->text, self->shape.rows);
    else
        scanner_begin(&rows, &self->text);
    rows.known_rows = self->given_rows;
    for (;;) {
        if (!rows.known_rows && rows.layout == LAYOUT_LINES && is_at_empty_row(self)) {
            rows.known_rows = self->shape.columns;
            self->text.had_empty_rows = true;
        }
        bool found;
        TRY(scanner_next_row(&rows, &found));
        if (!found)
            return end_board(self, rows.row.start);
        TRY(add_scanned_row(self, &rows));
        if (scanner_allows_bare_lines(&rows)) {
            TRY(add_clean_lines(self));
            rows.rows = self->shape.rows;
        }
    }
}

/* The cells at the text's position if they are all in one row, or else 0. */
static size_t count_single_row(text source)
{
    scanner rows;
    bool found;
    source.quiet = true;
    scanner_begin(&rows, &source);
    if (scanner_next_row(&rows, &found) != PUZZLED_OK || !found)
        return 0;
    scanner first = rows;
    return scanner_next_row(&rows, &found) == PUZZLED_OK && !found ? scanner_count_cells(&first)
                                                                   : 0;
}

/* Reads a single row of the text as all the rows of a board whose size is set. */
static puzzled_outcome read_divided(builder *self)
{
    scanner cells;
    bool found;
    scanner_begin(&cells, &self->text);
    TRY(scanner_next_row(&cells, &found));
    while (self->shape.rows < self->given_rows) {
        TRY(begin_row(self, cells.place));
        while (self->column < self->shape.columns) {
            TRY(scanner_next_cell(&cells, &found));
            TRY(add_cell(self, cells.symbol, cells.place));
        }
        TRY(end_row(self, cells.place));
    }
    /* The cells were counted as far as they could be read. These fail on whatever is left. */
    TRY(scanner_next_cell(&cells, &found));
    TRY(scanner_next_row(&cells, &found));
    return end_board(self, cells.place);
}

puzzled_outcome builder_read(builder *self)
{
    begin_board(self);
    size_t cells = self->style->rows || self->style->columns ? count_single_row(self->text) : 0;
    uint64_t rows = cells ? notation_rows_of(self->style, cells) : 1;
    if (rows == 1)
        return read_rows(self);
    TRY(set_size(self, rows, cells / rows, self->text.at));
    self->was_one_row = true;
    return read_divided(self);
}

puzzled_outcome builder_read_sized(builder *self, uint64_t rows, uint64_t columns,
                                   const char *place)
{
    begin_board(self);
    TRY(set_size(self, rows, columns, place));
    return read_rows(self);
}
