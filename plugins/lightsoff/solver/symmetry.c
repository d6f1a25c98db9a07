#include "symmetry.h"

/* A move is any of these together, done in this order. */
enum { TRANSPOSE = 4, FLIP_ROWS = 2, FLIP_COLUMNS = 1 };

typedef struct position {
    uint32_t row, column;
} position;

static position move(const symmetries *self, unsigned how, position from)
{
    const position to = how & TRANSPOSE ? (position){from.column, from.row} : from;
    return (position){how & FLIP_ROWS ? self->rows - 1 - to.row : to.row,
                      how & FLIP_COLUMNS ? self->columns - 1 - to.column : to.column};
}

static bool keeps_board(const symmetries *self, unsigned how, const bitmap *board)
{
    if (how & TRANSPOSE && board->rows != board->columns)
        return false;
    for (uint32_t row = 0; row < board->rows; row++) {
        for (uint32_t column = 0; column < board->columns; column++) {
            const position to = move(self, how, (position){row, column});
            if (bitmap_get(board, row, column) != bitmap_get(board, to.row, to.column))
                return false;
        }
    }
    return true;
}

symmetries symmetries_of(const bitmap *board)
{
    symmetries self = {board->rows, board->columns};
    for (unsigned how = 1; how < MOST_SYMMETRIES; how++)
        if (keeps_board(&self, how, board))
            self.moves[++self.others] = (uint8_t)how;
    return self;
}

size_t symmetry_cell_at(const symmetries *self, uint32_t row, uint32_t column)
{
    return (row * bitmap_stride(self->columns) * 8 + column) ^ 7;
}

size_t symmetry_move_cell(const symmetries *self, unsigned which, size_t cell)
{
    if (which == 0)
        return cell;
    const size_t pitch = bitmap_stride(self->columns) * 8;
    const position from = {(uint32_t)(cell / pitch), (uint32_t)(cell % pitch ^ 7)};
    const position to = move(self, self->moves[which], from);
    return symmetry_cell_at(self, to.row, to.column);
}

unsigned symmetry_move_class(const symmetries *self, unsigned which, unsigned kind)
{
    static const position members[CLASS_COUNT] = {{0, 0}, {1, 1}, {0, 1}, {1, 0}};
    const position to = move(self, self->moves[which], members[kind]);
    return class_at(to.row, to.column);
}
