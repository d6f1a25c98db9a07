/* The solutions of a two-state board whose quiet patterns are all in memory. */
#pragma once

#include "walsh.h"

/* Its vectors have one bit a cell, in any order, and are zero elsewhere. */
typedef struct coset {
    search_space space;
    walsh *transform;
    size_t size; /* of a vector: whole blocks */
    uint32_t dimension;
    uint8_t *basis; /* independent quiet patterns, one after another; the search recombines them */
    uint8_t *best;  /* a solution; the search improves it */
    /* NULL, or a vector with the cells of each of the classes A, B, C and D of classes.h. */
    const uint8_t *classes;
} coset;

/* Bit i stands for pattern i of the basis. */
__extension__ typedef unsigned __int128 combination;
enum { COSET_MOST_COMBINED = 128 };

typedef struct coset_choice {
    combination patterns; /* to add to the best solution */
    uint64_t gain;        /* how many presses fewer it has then */
} coset_choice;

enum { CLASS_COUNT = 4 };

/* The class of a cell: its place among a coset's `classes`. */
static inline unsigned coset_class(uint32_t row, uint32_t column)
{
    return (row ^ column) % 2 * 2 + row % 2;
}

static inline uint8_t *coset_pattern(const coset *self, uint32_t index)
{
    return self->basis + index * self->size;
}

static inline bool vector_has_cell(const uint8_t *vector, size_t cell)
{
    return vector[cell / 8] >> cell % 8 & 1;
}
