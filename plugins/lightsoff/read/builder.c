#include "read/builder.h"

#include <sys/param.h>

#include "common/try.h"
#include "packing.h"

static const char *exceeded(const builder *self, uint64_t rows, uint64_t columns)
{
    return board_limit(rows, columns, self->variant || !self->shape.packed);
}

static void begin_board(builder *self, size_t columns)
{
    self->shape.rows = 0;
    self->shape.columns = (uint32_t)columns;
    self->list->size = self->place;
    board_list_begin(self->list);
}

static void add_rows(builder *self, size_t count)
{
    self->list->size += count * board_stride(&self->shape);
    self->shape.rows += (uint32_t)count;
}

static puzzled_outcome add_row(grid_sink *sink, const text *source, const grid_row *row)
{
    builder *self = (builder *)sink;
    const char *limit = exceeded(self, row->index + 1, row->columns);
    if (limit)
        return text_fail(source, PUZZLED_TOO_LARGE, row->place, "the board is too large: %s",
                         limit);
    if (row->index == 0)
        begin_board(self, row->columns);
    uint8_t *cells = board_list_room(self->list, board_stride(&self->shape));
    if (!cells)
        return PUZZLED_OUT_OF_MEMORY;
    _Static_assert((int)ALPHABET_HOLE == (int)BOARD_HOLE, "a value is a cell as it is");
    if (!self->shape.packed)
        memcpy(cells, row->cells, row->columns);
    else if (!packing_read(self->level, row->cells, row->columns, row->off, row->lit, cells))
        return PUZZLED_INVALID_INPUT;
    add_rows(self, 1);
    return PUZZLED_OK;
}

void builder_open(builder *self, const text *source, const notation *style, uint8_t states,
                  board_list *boards, workspace *memory)
{
    *self = (builder){
        .sink = {notation_refuse_symbol, add_row, &memory->row},
        .text = *source,
        .style = {notation_alphabet(style, states), .rows = style->rows, .columns = style->columns,
                  .options =
                      source->input == PUZZLED_IN_PUZZLE ? SIZE_OPTIONS_ALL : SIZE_OPTIONS_NONE},
        .list = boards,
        .level = cpu_best(),
        .shape = {.packed = states == 2 && !style->hole},
        .place = boards->size,
    };
}

/* Packs up to `most` lines at a place, and returns the number that were clean. */
static size_t pack_lines(builder *self, const char **at, size_t most)
{
    size_t columns = self->shape.columns, left = (size_t)(self->text.end - *at);
    most = MIN(most, (left + 1) / (columns + 1));
    uint8_t *bits = board_list_room(self->list, most * board_stride(&self->shape));
    if (!bits || most == 0 || exceeded(self, self->shape.rows + most, columns))
        return 0;
    size_t count = packing_read_lines(self->level, *at, MIN(most, left / (columns + 1)), columns,
                                      '0', '1', bits);
    *at += count * (columns + 1);
    if (!count && (left == columns || (left > columns + 1 && !memcmp(*at + columns, "\r\n", 2)))) {
        count = packing_read(self->level, *at, columns, '0', '1', bits);
        *at += count * MIN(left, columns + 2);
    }
    add_rows(self, count);
    return count;
}

/* The quickest way, for lines of 0 and 1, which can be read in one way only. It leaves what follows
 * them. */
static bool read_clean(builder *self, size_t rows, size_t columns)
{
    enum { CHUNK_CELLS = 1 << 20 }; /* between looks at the deadline */
    const alphabet *symbols = &self->style.symbols;
    const char *at = self->text.at;
    if (!self->shape.packed || !symbols->offs || (*at | 1) != '1')
        return false;
    columns = columns ? columns : strspn(at, "01");
    if (columns > SOLVER_MAX_SIDE)
        return false;
    begin_board(self, columns);
    size_t most = rows ? rows : SIZE_MAX;
    while (self->shape.rows < most && !text_should_stop(&self->text, at) &&
           pack_lines(self, &at, MIN(most - self->shape.rows, CHUNK_CELLS / columns)))
        continue;
    self->found = (grid_facts){self->shape.rows, columns, .start = self->text.at, .end = at};
    return rows ? self->shape.rows == rows : self->shape.rows > 0;
}

puzzled_outcome builder_read(builder *self, uint64_t rows, uint64_t columns, const char *place,
                             bool is_alone)
{
    const char *limit = exceeded(self, MAX(rows, 1), MAX(columns, 1));
    if (limit)
        return text_fail(&self->text, PUZZLED_TOO_LARGE, place, BOARD_TOO_LARGE, MAX(rows, 1),
                         MAX(columns, 1), limit);
    grid_facts *found = &self->found;
    /* A title could be one more row, and so could an empty line below a single column. */
    bool is_read = (rows || !self->style.above || !self->style.above->last.start) &&
                   read_clean(self, rows, columns);
    if (is_read && is_alone)
        is_read =
            found->end + (found->columns > 1 ? strspn(found->end, "\r\n") : 0) >= self->text.end;
    if (!is_read) {
        grid_style style = {self->style.symbols, .rows = rows, columns, self->style.options,
                            is_alone ? self->style.above : NULL};
        TRY((is_alone ? grid_read : grid_read_next)(&self->text, &style, &self->sink, found));
        TRY(notation_settle(&self->text, &found->symbols, found->start));
        self->style.symbols = found->symbols;
    }
    self->text.at = found->end;
    board_list_finish(self->list, self->place, &self->shape);
    self->place = self->list->size;
    return PUZZLED_OK;
}
