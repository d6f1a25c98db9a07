#include "read/builder.h"

#include <sys/param.h>

#include "common/try.h"
#include "packing.h"

static const char *exceeded(const builder *self, uint64_t rows, uint64_t columns)
{
    return board_limit(rows, columns, self->variant || !self->shape.packed);
}

/* For a board with no size, of which it is only known that it has grown too large. */
static puzzled_outcome check_growth(const builder *self, const text *source, uint64_t columns,
                                    const char *place)
{
    const char *limit = exceeded(self, self->shape.rows + 1, columns);
    return limit ? text_fail(source, PUZZLED_TOO_LARGE, place, "the board is too large: %s", limit)
                 : PUZZLED_OK;
}

static puzzled_outcome check_size(const builder *self, uint64_t rows, uint64_t columns,
                                  const char *place)
{
    const char *limit = exceeded(self, MAX(rows, 1), MAX(columns, 1));
    return limit ? text_fail(&self->text, PUZZLED_TOO_LARGE, place, BOARD_TOO_LARGE, MAX(rows, 1),
                             MAX(columns, 1), limit)
                 : PUZZLED_OK;
}

static void begin_board(builder *self, size_t columns)
{
    self->shape.rows = self->column = 0;
    self->shape.columns = (uint32_t)columns;
    self->list->size = self->place;
    board_list_begin(self->list);
}

static void add_rows(builder *self, size_t count)
{
    self->list->size += count * board_stride(&self->shape);
    self->shape.rows += (uint32_t)count;
    self->column = 0;
}

static void end_board(builder *self)
{
    board_list_finish(self->list, self->place, &self->shape);
    self->place = self->list->size;
}

static puzzled_outcome begin(grid_sink *sink, const text *source, size_t columns, const char *place)
{
    builder *self = (builder *)sink;
    begin_board(self, columns);
    TRY(check_growth(self, source, columns, place));
    sink->joined = scratch_reserve(self->joined, columns + PACKING_SLACK);
    return sink->joined ? PUZZLED_OK : PUZZLED_OUT_OF_MEMORY;
}

static puzzled_outcome add_cell(grid_sink *sink, const text *source, int value, const char *place)
{
    builder *self = (builder *)sink;
    if (self->column == 0) {
        TRY(check_growth(self, source, self->shape.columns, place));
        self->row = board_list_room(self->list, board_stride(&self->shape));
        if (!self->row)
            return PUZZLED_OUT_OF_MEMORY;
    }
    _Static_assert((int)ALPHABET_HOLE == (int)BOARD_HOLE, "a value is a cell as it is");
    board_row_put(self->row, self->shape.packed, self->column++, (uint8_t)value);
    if (self->column == self->shape.columns)
        add_rows(self, 1);
    return PUZZLED_OK;
}

static bool add_row(grid_sink *sink, const char *cells, char off, char lit)
{
    builder *self = (builder *)sink;
    uint8_t *bits = board_list_room(self->list, board_stride(&self->shape));
    if (!bits || exceeded(self, self->shape.rows + 1, self->shape.columns) ||
        !packing_read(self->level, cells, self->shape.columns, off, lit, bits))
        return false;
    add_rows(self, 1);
    return true;
}

static puzzled_outcome refuse(grid_sink *sink, const text *source, const alphabet *symbols,
                              const char *place)
{
    /* Symbols that were settled before this board are beyond doubt: the cell is at fault. */
    const alphabet *known = &((builder *)sink)->style.symbols;
    if (known->offs && known->off == '0' && known->lit)
        return text_expected(source, place, "0 or 1");
    return notation_refuse_symbol(source, symbols, place);
}

void builder_open(builder *self, const text *source, const notation *style, uint8_t states,
                  board_list *boards, workspace *memory)
{
    *self = (builder){
        .sink = {begin, add_cell, refuse, add_row},
        .text = *source,
        .style = {notation_alphabet(style, states), .rows = style->rows, .columns = style->columns,
                  .options =
                      source->input == PUZZLED_IN_PUZZLE ? SIZE_OPTIONS_ALL : SIZE_OPTIONS_NONE},
        .list = boards,
        .joined = &memory->row,
        .level = cpu_best(),
        .shape = {.packed = states == 2 && !style->hole},
        .place = boards->size,
    };
}

/* Packs one line of any ending. Where the size is known, its cells may be separated. */
static bool pack_line(builder *self, const char **at, bool is_sized, uint8_t *bits)
{
    size_t columns = self->shape.columns;
    text rest = self->text;
    text_line line;
    rest.at = *at;
    if (!text_next_raw_line(&rest, &line))
        return false;
    const char *cells = line.start;
    if (text_line_size(line) != columns) {
        char *joined = is_sized ? scratch_reserve(self->joined, columns + PACKING_SLACK) : NULL;
        if (!joined || !row_join(line, columns, joined))
            return false;
        cells = joined;
    }
    *at = rest.at;
    return packing_read(self->level, cells, columns, '0', '1', bits);
}

/* Packs up to `most` lines at a place, and returns the number that were clean. */
static size_t pack_lines(builder *self, const char **at, bool is_sized, size_t most)
{
    size_t columns = self->shape.columns, left = (size_t)(self->text.end - *at);
    most = MIN(most, (left + 1) / (columns + 1));
    uint8_t *bits = board_list_room(self->list, most * board_stride(&self->shape));
    if (!bits || most == 0 || exceeded(self, self->shape.rows + most, columns))
        return 0;
    size_t count = packing_read_lines(self->level, *at, MIN(most, left / (columns + 1)), columns,
                                      '0', '1', bits);
    *at += count * (columns + 1);
    count = count ? count : pack_line(self, at, is_sized, bits);
    add_rows(self, count);
    return count;
}

/* The quickest way, for lines of 0 and 1. Those can be read in one way only. With no
 * number of rows, they must be all of the text. */
static bool read_clean(builder *self, size_t rows, size_t columns)
{
    enum { CHUNK_CELLS = 1 << 20 }; /* between looks at the deadline */
    const alphabet *symbols = &self->style.symbols;
    const char *at = self->text.at;
    if (!self->shape.packed || !symbols->offs || (*at | 1) != '1')
        return false;
    bool is_sized = rows && columns;
    columns = columns ? columns : strspn(at, "01");
    if (columns > SOLVER_MAX_SIDE)
        return false;
    begin_board(self, columns);
    while (rows ? self->shape.rows < rows : at < self->text.end) {
        size_t most = MIN(rows ? rows - self->shape.rows : SIZE_MAX, CHUNK_CELLS / columns);
        if (text_should_stop(&self->text, at) || !pack_lines(self, &at, is_sized, most))
            return false;
    }
    self->found = (grid_facts){self->shape.rows, columns, .start = self->text.at, .end = at};
    return true;
}

static puzzled_outcome settle(builder *self)
{
    TRY(notation_settle(&self->text, &self->found.symbols, self->found.start));
    end_board(self);
    return PUZZLED_OK;
}

puzzled_outcome builder_read(builder *self, uint64_t rows, uint64_t columns, const char *place)
{
    grid_style style = self->style;
    style.rows = rows;
    style.columns = columns;
    TRY(check_size(self, rows, columns, place));
    /* A title could be one more row. */
    bool has_doubt = !rows && style.above && style.above->last.start;
    if (has_doubt || !read_clean(self, rows, columns) || self->found.end < self->text.end)
        TRY(grid_read(&self->text, &style, &self->sink, &self->found));
    return settle(self);
}

puzzled_outcome builder_read_next(builder *self, uint64_t rows, uint64_t columns, const char *place)
{
    TRY(check_size(self, rows, columns, place));
    if (read_clean(self, rows, columns)) {
        self->text.at = self->found.end;
        end_board(self);
        return PUZZLED_OK;
    }
    grid_style style = {self->style.symbols, .rows = rows, .columns = columns};
    TRY(grid_read_next(&self->text, &style, &self->sink, &self->found));
    self->style.symbols = self->found.symbols;
    return settle(self);
}
