/* Searches the solutions of a two-state board whose quiet patterns are all in memory. */
#pragma once

#include "walsh.h"

/* Its vectors have one bit a cell, in any order, and are zero elsewhere. */
typedef struct coset {
    search_space space;
    walsh *transform;
    size_t size; /* of a vector: whole blocks */
    uint32_t dimension;
    uint8_t *basis;  /* independent quiet patterns, one after another; the search recombines them */
    uint8_t *best;   /* a solution; the search improves it */
    uint64_t weight; /* of the best */
} coset;

/* The value for `space`. */
extern const search_space coset_space;
