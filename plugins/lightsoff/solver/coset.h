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

/* The `exhaust` call of a coset. decoder.h adds the local search. */
bool coset_exhaust(search_space *space, search *run, uint64_t budget);

static inline uint8_t *coset_pattern(const coset *self, uint32_t index)
{
    return self->basis + index * self->size;
}

static inline void coset_set_weight(coset *self, search *run, uint64_t weight)
{
    run->steps -= self->weight - weight;
    self->weight = weight;
}

/* Adds patterns[i] to a vector for each bit i of the combination. */
static inline void coset_add_combination(const coset *self, search *run, uint8_t *vector,
                                         const uint8_t *const *patterns, uint64_t combination)
{
    for (; combination; combination &= combination - 1)
        run->cpu->add_bits(vector, vector, patterns[__builtin_ctzll(combination)], self->size);
}
