/* Vectors of digits modulo a small number, and the search among solutions made of them. A vector
 * has a byte a digit and fills whole blocks. Its weight is the sum of its digits. */
#pragma once

#include "search.h"

/* Whether a digit has an inverse. */
bool modular_is_unit(unsigned digit, unsigned modulus);

/* Adds `source` to a vector `times` times. */
void modular_add(search *run, uint8_t *vector, const uint8_t *source, size_t size, uint8_t modulus,
                 unsigned times);

/* Adds the multiple of `source` that makes one digit of a vector zero, if there is one. */
void modular_cancel(search *run, uint8_t *vector, const uint8_t *source, size_t size,
                    uint8_t modulus, size_t place);

typedef struct modular_coset {
    search_space space;
    uint8_t modulus;
    uint32_t generator_count;
    const uint8_t *generators; /* of the quiet patterns, as in linear.h, one after another */
    const uint8_t *orders;
} modular_coset;

/* The value for `space`. */
extern const search_space modular_space;
