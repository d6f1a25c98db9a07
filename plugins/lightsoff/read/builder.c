#include "read/builder.h"

#include "common/try.h"
#include "common/utf8.h"
#include "packing.h"
#include "solver/solver.h"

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

void builder_begin(builder *self)
{
    self->shape = (board){.packed = self->symbols.states == 2 && !self->symbols.hole};
    self->given_rows = 0;
    self->place = self->store->size;
    store_begin(self->store);
}

puzzled_outcome builder_begin_sized(builder *self, uint64_t rows, uint64_t columns,
                                    const char *place)
{
    builder_begin(self);
    const char *limit = exceeded(self, rows, columns);
    if (limit)
        return text_fail(&self->text, PUZZLED_TOO_LARGE, place, BOARD_TOO_LARGE, rows, columns,
                         limit);
    self->given_rows = (uint32_t)rows;
    self->shape.columns = (uint32_t)columns;
    return PUZZLED_OK;
}

puzzled_outcome builder_begin_row(builder *self, const char *place)
{
    if (text_should_stop(&self->text, place))
        return PUZZLED_STOPPED;
    if (!self->given_rows)
        TRY(check_growth(self, self->shape.columns, place));
    else if (self->shape.rows == self->given_rows)
        return text_expected(&self->text, place, "only %u row%s, as the board's size says",
                             self->given_rows, plural(self->given_rows));
    self->column = 0;
    self->row = store_room(self->store,
                           self->shape.columns ? board_stride(&self->shape) : SOLVER_MAX_SIDE + 1);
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

puzzled_outcome builder_add_cell(builder *self, const char **at)
{
    uint32_t code = (unsigned char)**at;
    size_t size = code < 0x80 ? 1 : utf8_decode(*at, &code);
    int state = size ? symbols_state(&self->symbols, code) : -1;
    if (self->shape.columns && self->column == self->shape.columns)
        return refuse_width(self, *at);
    if (state < 0)
        return symbols_refuse(&self->symbols, &self->text, *at);
    if (self->column == SOLVER_MAX_SIDE)
        return check_growth(self, self->column + 1, *at);
    board_row_put(self->row, self->shape.packed, self->column++, (uint8_t)state);
    *at += size;
    return PUZZLED_OK;
}

puzzled_outcome builder_end_row(builder *self, const char *place)
{
    if (!self->shape.columns) {
        if (self->column == 0)
            return text_expected(&self->text, place, "a cell");
        TRY(check_growth(self, self->column, place));
        self->shape.columns = self->column;
    }
    if (self->column < self->shape.columns)
        return refuse_width(self, place);
    self->store->size += board_stride(&self->shape);
    self->shape.rows++;
    return PUZZLED_OK;
}

bool builder_pack_row(builder *self, text_line row)
{
    size_t size = text_line_size(row), columns = self->shape.columns ? self->shape.columns : size;
    if (!self->shape.packed || columns > SOLVER_MAX_SIDE)
        return false;

    const char *cells = row.start;
    if (size != columns) {
        if (!text_is_separated(row))
            return false;
        size_t gap = row.start[2] == ' ' ? 2 : 1;
        if (size != columns + (columns - 1) * gap)
            return false;
        char *joined = scratch_reserve(self->joined, columns + PACKING_SLACK);
        if (!joined || !packing_join(row.start, columns, gap, joined))
            return false;
        cells = joined;
    }
    if (!symbols_pack(&self->symbols, self->level, cells, columns, self->row))
        return false;
    self->column = (uint32_t)columns;
    return true;
}

static puzzled_outcome add_separated_cells(builder *self, text_line row)
{
    size_t size;
    char *joined = scratch_reserve(self->joined, text_line_size(row));
    if (!joined)
        return PUZZLED_OUT_OF_MEMORY;
    TRY(text_join_cells(&self->text, row, joined, &size));
    /* The separators are right. Cells are taken from the text itself, where errors point. */
    for (const char *at = row.start; at < row.end;) {
        if (text_parts_cells(*at))
            at++;
        else
            TRY(builder_add_cell(self, &at));
    }
    return PUZZLED_OK;
}

static puzzled_outcome add_cells(builder *self, text_line row)
{
    if (self->given_rows)
        row = text_unpadded(row);
    if (text_is_separated(row))
        return add_separated_cells(self, row);
    for (const char *at = row.start; at < row.end;)
        TRY(builder_add_cell(self, &at));
    return PUZZLED_OK;
}

puzzled_outcome builder_add_row(builder *self, text_line row)
{
    TRY(builder_begin_row(self, row.start));
    if (!builder_pack_row(self, row))
        TRY(add_cells(self, row));
    return builder_end_row(self, row.end);
}

puzzled_outcome builder_end(builder *self, const char *place)
{
    if (self->shape.rows < self->given_rows)
        return text_expected(&self->text, place, "row %u of %u", self->shape.rows + 1,
                             self->given_rows);
    store_finish(self->store, self->place, &self->shape);
    return PUZZLED_OK;
}
