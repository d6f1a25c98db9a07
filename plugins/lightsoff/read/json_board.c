#include "read/json_board.h"

#include "common/try.h"
#include "read/notation.h"

static bool is_row(const json_t *value)
{
    return json_is_array(value) || json_is_string(value);
}

static bool has_null(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_is_null(json_array_get(list, i)))
            return true;
    }
    return false;
}

static size_t length_of(const json_t *row)
{
    return json_is_string(row) ? json_string_length(row) : json_array_size(row);
}

puzzled_outcome json_board_measure(const json_node *list, json_shape *found)
{
    size_t count = json_array_size(list->value);
    if (count == 0)
        return json_expected(list, "a list of rows, or of cells");
    const json_t *first = json_array_get(list->value, 0);
    if (!is_row(first)) {
        *found = (json_shape){1, count, true, has_null(list->value)};
        return PUZZLED_OK;
    }
    *found = (json_shape){count, length_of(first)};
    for (size_t i = 0; i < count; i++) {
        json_node row = json_item(list, i);
        if (found->columns == 0)
            return json_expected(&row, "a row of at least one cell");
        if (!is_row(row.value) || length_of(row.value) != found->columns)
            return json_expected(&row, "a row of %" PRIu64 " cells, as the first", found->columns);
        found->has_holes |= has_null(row.value);
    }
    return PUZZLED_OK;
}

/* A board that is filled cell by cell. */
typedef struct {
    const board *shape, *holes;
    uint8_t states;
    alphabet symbols;
    uint64_t *total; /* of counts that wrap round, or NULL if cells are states */
    uint8_t *row;
    uint32_t column;
    size_t index;
} filler;

static void put(filler *self, uint64_t state)
{
    if (self->total) {
        *self->total += state;
        state %= self->states;
    }
    board_row_put(self->row, self->shape->packed, self->column++, (uint8_t)state);
    self->index++;
    if (self->column == self->shape->columns) {
        self->row += board_stride(self->shape);
        self->column = 0;
    }
}

static puzzled_outcome put_numbers(filler *self, const json_node *row)
{
    for (size_t i = 0; i < json_array_size(row->value); i++) {
        json_node cell = json_item(row, i);
        uint64_t state = self->holes ? 0 : BOARD_HOLE;
        if (!json_is_null(cell.value) ||
            (self->holes && board_cell(self->holes, self->index) != BOARD_HOLE))
            TRY(json_whole(&cell, 0, self->total ? UINT32_MAX : self->states - 1U, &state));
        put(self, state);
    }
    return PUZZLED_OK;
}

static puzzled_outcome put_symbols(filler *self, const json_node *row)
{
    for (const char *at = json_string_value(row->value); *at; at++) {
        bool is_count = self->total && *at > '1' && text_is_digit(*at);
        int state = is_count ? *at - '0' : alphabet_learn(&self->symbols, (unsigned char)*at);
        if (state < 0)
            return json_expected(row, "digits from 0 to %d", self->states - 1);
        put(self, (uint64_t)state);
    }
    return PUZZLED_OK;
}

puzzled_outcome json_board_read(const json_node *list, uint8_t states, const board *holes,
                                uint64_t *total, board_list *boards, board *shape)
{
    filler cells = {shape,  holes,
                    states, notation_alphabet(&(notation){0}, states),
                    total,  board_list_add(boards, shape)};
    if (!cells.row)
        return PUZZLED_OUT_OF_MEMORY;
    shape->cells = cells.row;
    if (!is_row(json_array_get(list->value, 0)))
        return put_numbers(&cells, list);
    for (size_t i = 0; i < json_array_size(list->value); i++) {
        json_node row = json_item(list, i);
        TRY(json_is_string(row.value) ? put_symbols(&cells, &row) : put_numbers(&cells, &row));
    }
    return notation_is_settled(&cells.symbols) ? PUZZLED_OK
                                               : json_expected(list, "rows of 0 and 1");
}
