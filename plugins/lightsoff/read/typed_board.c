#include "read/typed_board.h"

#include "common/try.h"

static puzzled_outcome check_size(const typed_board *self, const puzzled_job *job,
                                  const board *shape)
{
    if (self->bitmap.len && (self->count || !shape->packed))
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "board %zu: a bitmap does not go with a list of %s, with holes or "
                               "with more than two states",
                               self->number, self->field);
    if (self->bitmap.len && self->bitmap.len != board_size(shape))
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "board %zu: found a bitmap of %zu bytes, expected %zu for %u x %u",
                               self->number, self->bitmap.len, board_size(shape), shape->rows,
                               shape->columns);
    if (!self->bitmap.len && self->count != board_cell_count(shape))
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "board %zu: found %zu %s, expected %zu for %u x %u", self->number,
                               self->count, self->field, board_cell_count(shape), shape->rows,
                               shape->columns);
    return PUZZLED_OK;
}

puzzled_outcome typed_board_read(const typed_board *self, const puzzled_job *job,
                                 const board *shape, uint8_t states, board_list *boards,
                                 uint8_t **cells)
{
    TRY(check_size(self, job, shape));
    *cells = board_list_add(boards, shape);
    if (!*cells)
        return PUZZLED_OUT_OF_MEMORY;
    if (self->bitmap.len) {
        memcpy(*cells, self->bitmap.data, self->bitmap.len);
        return PUZZLED_OK;
    }
    const uint32_t *number = self->numbers;
    for (uint32_t row = 0; row < shape->rows; row++) {
        uint8_t *line = *cells + row * board_stride(shape);
        for (uint32_t column = 0; column < shape->columns; column++, number++) {
            if (*number >= states)
                return job->host->fail(job, PUZZLED_INVALID_INPUT,
                                       "board %zu, row %u, column %u: found %u, expected %s from "
                                       "0 to %d",
                                       self->number, row + 1, column + 1, *number, self->field,
                                       states - 1);
            board_row_put(line, shape->packed, column, (uint8_t)*number);
        }
    }
    return PUZZLED_OK;
}
