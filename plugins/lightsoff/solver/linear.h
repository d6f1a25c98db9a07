/* Solves a system of linear equations modulo a small number, which need not be prime.
 *
 * Each unknown has an *effect*, a vector of digits. The task is a combination of the effects that
 * cancels an *offset*, and the *kernel*: all the combinations that add up to zero. */
#pragma once

#include "search.h"

typedef struct linear {
    uint32_t count;  /* of unknowns: the digits in the solution and in a generator */
    uint32_t length; /* the digits in an effect and in the offset */
    size_t size;     /* of any vector: a byte a digit, and zeros up to whole blocks */
    uint8_t modulus;

    /* The caller fills these, and linear_solve ruins them. */
    uint8_t *offset;
    uint8_t *effects[SOLVER_MAX_VARIANT_CELLS];

    bool solvable;
    uint8_t *solution;

    /* Each member of the kernel is a sum of c[i] * generators[i] with 0 <= c[i] < orders[i], in
     * exactly one way. The generators from any i on span a subgroup in the same way. */
    uint32_t generator_count;
    uint8_t *generators[SOLVER_MAX_VARIANT_CELLS];
    uint8_t orders[SOLVER_MAX_VARIANT_CELLS];

    uint8_t *memory;
} linear;

/* Starts with every digit zero. Returns NULL if memory is short. */
linear *linear_new(uint32_t count, uint32_t length, uint8_t modulus);
void linear_destroy(linear *self);

/* Returns false if the search must end first. */
bool linear_solve(linear *self, search *run);
