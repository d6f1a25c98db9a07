#include "board.h"

/* The column of a row's first such cell, or the row's length. */
static uint32_t find_in_row(const board *self, uint32_t row, uint8_t state)
{
    for (uint32_t column = 0; column < self->columns; column += self->packed ? 64 : 1) {
        if (self->packed) {
            uint64_t wanted = state ? board_word_mask(self, column) : 0;
            uint64_t others = board_word(self, row, column) ^ wanted;
            if (others)
                return column + (uint32_t)__builtin_clzll(others);
        } else {
            uint8_t cell = board_at(self, row, column);
            if (cell != state && cell != BOARD_HOLE)
                return column;
        }
    }
    return self->columns;
}

bool board_find_other(const board *self, uint8_t state, uint32_t *row, uint32_t *column)
{
    for (*row = 0; *row < self->rows; ++*row) {
        *column = find_in_row(self, *row, state);
        if (*column < self->columns)
            return true;
    }
    return false;
}

uint64_t board_sum(const board *self)
{
    uint64_t sum = 0;
    for (uint32_t row = 0; row < self->rows; row++) {
        for (uint32_t column = 0; column < self->columns; column += self->packed ? 64 : 1)
            sum += self->packed ? (uint64_t)__builtin_popcountll(board_word(self, row, column))
                                : board_at(self, row, column);
    }
    return sum;
}

void board_pack(const board *self, uint8_t *bits)
{
    if (self->packed) {
        memcpy(bits, self->cells, board_size(self));
        return;
    }
    for (uint32_t row = 0; row < self->rows; row++, bits += bitmap_stride(self->columns)) {
        for (uint32_t column = 0; column < self->columns; column++)
            board_row_put(bits, true, column, board_at(self, row, column));
    }
}
