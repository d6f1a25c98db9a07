/* The solutions of a two-state board whose quiet patterns are all in memory. */
#pragma once

#include "symmetry.h"
#include "walsh.h"

/* Its vectors are whole blocks. They have one bit a cell, in any order, and are zero elsewhere. */
typedef struct coset {
    search_space space;
    walsh *transform;
    uint32_t dimension;
    const uint8_t *basis; /* independent quiet patterns, one after another */
    /* NULL, or a vector with the cells of each of the classes A, B, C and D of classes.h. */
    const uint8_t *classes;
    symmetries mirrors; /* none, unless the vectors are bitmaps */
} coset;

/* Bit i stands for pattern i of the basis. */
__extension__ typedef unsigned __int128 combination;
enum { COSET_MOST_COMBINED = 128 };

typedef struct coset_choice {
    combination patterns; /* to add to the first solution */
    uint64_t gain;        /* how many presses fewer it has then */
} coset_choice;

static inline const uint8_t *coset_pattern(const coset *self, uint32_t index)
{
    return self->basis + index * self->space.size;
}

static inline bool vector_has_cell(const uint8_t *vector, size_t cell)
{
    return vector[cell / 8] >> cell % 8 & 1;
}

/* The patterns of the basis that cover a cell. */
combination coset_covering(const coset *self, size_t cell);

/* Makes a choice the best solution, unless that is lighter. */
void coset_take(coset *self, search *run, coset_choice choice);
