/* Polynomials over GF(2), in memory that the caller provides. */
#pragma once

#include "kernels.h"

/* The coefficient of x^i is bit i % 64 of word i / 64. The word before the first is zero, and so
 * is everything above the degree, up to a block past the word after the last. */
typedef struct poly {
    uint64_t *words;
    int degree; /* -1 for zero */
} poly;

void poly_clear(poly *self);
void poly_copy(poly *self, const poly *source);

/* Adds 1. */
void poly_increment(poly *self);

/* Adds source * x^shift. */
void poly_add(const kernels *cpu, poly *self, const poly *source, int shift);

/* Replaces self by its remainder. */
void poly_divide(const kernels *cpu, poly *self, const poly *divisor, poly *quotient);

/* Replaces a by g = gcd(a, b), and sets u so that u * a = g modulo b. Ruins b and `spare`. */
void poly_gcd(const kernels *cpu, poly *a, poly *b, poly *u, poly *spare);

static inline void poly_swap(poly *a, poly *b)
{
    poly first = *a;
    *a = *b;
    *b = first;
}
