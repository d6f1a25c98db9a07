/* A rectangle of small numbers: a board's states, or how often each of its cells is pressed.
 * Rows and columns count from 0. */
#pragma once

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "solver/solver.h"

enum { BOARD_HOLE = 0xFF };

/* A board with two states and no holes is packed: its cells are a bitmap, padding included.
 * Any other has a byte for each cell. */
typedef struct board {
    uint32_t rows, columns;
    bool packed;
    const uint8_t *cells;
} board;

static inline size_t board_cell_count(const board *self)
{
    return (size_t)self->rows * self->columns;
}

/* The bytes in a row. */
static inline size_t board_stride(const board *self)
{
    return self->packed ? bitmap_stride(self->columns) : self->columns;
}

/* The bytes in all rows. */
static inline size_t board_size(const board *self)
{
    return self->rows * board_stride(self);
}

static inline uint8_t board_at(const board *self, uint32_t row, uint32_t column)
{
    const uint8_t *cells = self->cells + row * board_stride(self);
    return self->packed ? cells[column / 8] >> (7 - column % 8) & 1 : cells[column];
}

/* The cell at an index that counts row by row. */
static inline uint8_t board_cell(const board *self, size_t index)
{
    return board_at(self, (uint32_t)(index / self->columns), (uint32_t)(index % self->columns));
}

/* Sets a cell in a row that is filled from left to right. */
static inline void board_row_put(uint8_t *row, bool packed, uint32_t column, uint8_t value)
{
    if (packed)
        row[column / 8] = (uint8_t)((column % 8 ? row[column / 8] : 0) | value << (7 - column % 8));
    else
        row[column] = value;
}

/* Which bits of the word at `column` are cells. */
static inline uint64_t board_word_mask(const board *self, uint32_t column)
{
    uint32_t count = self->columns - column;
    return count >= 64 ? UINT64_MAX : ~(UINT64_MAX >> count);
}

/* 64 cells of a packed board, from a column that is a multiple of 64. The first is the top bit,
 * and those past the end of the row are 0. */
static inline uint64_t board_word(const board *self, uint32_t row, uint32_t column)
{
    uint64_t word;
    memcpy(&word, self->cells + row * bitmap_stride(self->columns) + column / 8, sizeof word);
    return be64toh(word) & board_word_mask(self, column);
}

/* NULL if a board may be this large, or else the limit that it passes, as a clause. */
static inline const char *board_limit(uint64_t rows, uint64_t columns, bool variant)
{
    if (rows > SOLVER_MAX_SIDE || columns > SOLVER_MAX_SIDE)
        return "a side may have at most 65,535 cells";
    if (variant && rows * columns > SOLVER_MAX_VARIANT_CELLS)
        return "with wrap, states, holes, buttons or another press it may have at most 2,500 cells";
    if (rows * columns > SOLVER_MAX_CELLS)
        return "it may have at most 400,000,000 cells";
    return NULL;
}

/* The message about it, which takes the rows, the columns and that clause. */
#define BOARD_TOO_LARGE "the board is %" PRIu64 " x %" PRIu64 " (rows x columns), but %s"

/* Finds the first cell that is neither a hole nor in `state`. */
bool board_find_other(const board *self, uint8_t state, uint32_t *row, uint32_t *column);

/* The sum of the cells of a board without holes. */
uint64_t board_sum(const board *self);

/* Writes a board of zeros and ones as a bitmap, without padding. */
void board_pack(const board *self, uint8_t *bits);
