/* The reflections and rotations that map a plain board to itself.
 *
 * The classic rules look the same in any mirror. So such a *symmetry* also maps each solution to a
 * solution with as many presses, and a search need see only one of the two. */
#pragma once

#include "bitmap.h"

enum { MOST_SYMMETRIES = 8 };

/* All zero stands for any board, and the identity alone. */
typedef struct symmetries {
    uint32_t rows, columns;
    unsigned others;                /* how many there are besides the identity */
    uint8_t moves[MOST_SYMMETRIES]; /* the identity is the first */
} symmetries;

symmetries symmetries_of(const bitmap *board);

static inline unsigned symmetry_count(const symmetries *self)
{
    return 1 + self->others;
}

/* Cells are numbered by their bit in the bitmap, from the low bit of its first byte. */
size_t symmetry_cell_at(const symmetries *self, uint32_t row, uint32_t column);

/* Where symmetry `which` takes a cell. */
size_t symmetry_move_cell(const symmetries *self, unsigned which, size_t cell);

/* The classes of classes.h: A, B, C and D. */
enum { CLASS_COUNT = 4 };

static inline unsigned class_at(uint32_t row, uint32_t column)
{
    return (row ^ column) % 2 * 2 + row % 2;
}

/* Where symmetry `which` takes the cells of a class. */
unsigned symmetry_move_class(const symmetries *self, unsigned which, unsigned kind);
