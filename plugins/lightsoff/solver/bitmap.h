/* A board or a pattern of presses, one bit a cell.
 *
 * The layout is the raster of a netpbm P4 file, so that the largest boards are read and written in
 * place: rows of whole bytes with nothing between them, at any alignment, and the leftmost cell in
 * a byte's top bit. Rows and columns count from 0. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Vector code reaches this many bytes past the last row, so they must exist. */
enum { BITMAP_PADDING = 64 };

typedef struct bitmap {
    uint32_t rows;
    uint32_t columns;
    const uint8_t *bits; /* the padding, and the spare bits that end a row, may hold anything */
} bitmap;

/* The bytes in a row. */
static inline size_t bitmap_stride(uint32_t columns)
{
    return ((size_t)columns + 7) / 8;
}

/* The bytes in all rows, without the padding. */
static inline size_t bitmap_size(uint32_t rows, uint32_t columns)
{
    return rows * bitmap_stride(columns);
}

static inline bool bitmap_get(const bitmap *self, uint32_t row, uint32_t column)
{
    return self->bits[row * bitmap_stride(self->columns) + column / 8] >> (7 - column % 8) & 1;
}
