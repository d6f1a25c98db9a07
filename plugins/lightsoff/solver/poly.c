#include "poly.h"

#include <string.h>

static size_t word_count(const poly *self)
{
    return (size_t)(self->degree + 64) / 64;
}

/* Sets the degree, which is known to be `bound` at most. */
static void find_degree(poly *self, int bound)
{
    int word = bound / 64;
    while (word >= 0 && !self->words[word])
        word--;
    self->degree = word < 0 ? -1 : word * 64 + 63 - __builtin_clzll(self->words[word]);
}

void poly_clear(poly *self)
{
    memset(self->words, 0, word_count(self) * sizeof *self->words);
    self->degree = -1;
}

void poly_copy(poly *self, const poly *source)
{
    poly_clear(self);
    memcpy(self->words, source->words, word_count(source) * sizeof *self->words);
    self->degree = source->degree;
}

void poly_increment(poly *self)
{
    self->words[0] ^= 1;
    if (self->degree <= 0)
        find_degree(self, 0);
}

void poly_add(const kernels *cpu, poly *self, const poly *source, int shift)
{
    if (source->degree < 0)
        return;
    const int degree = source->degree + shift;
    const int first = shift / 64, last = degree / 64;
    if (first == last)
        self->words[first] ^= source->words[0] << shift % 64;
    else
        cpu->add_shifted(self->words + first, source->words, (size_t)last - first + 1, shift % 64);

    if (degree > self->degree)
        self->degree = degree;
    else if (degree == self->degree)
        find_degree(self, degree);
}

void poly_divide(const kernels *cpu, poly *self, const poly *divisor, poly *quotient)
{
    poly_clear(quotient);
    if (self->degree >= divisor->degree)
        quotient->degree = self->degree - divisor->degree;
    while (self->degree >= divisor->degree) {
        const int shift = self->degree - divisor->degree;
        quotient->words[shift / 64] |= UINT64_C(1) << shift % 64;
        poly_add(cpu, self, divisor, shift);
    }
}

void poly_gcd(const kernels *cpu, poly *a, poly *b, poly *u, poly *spare)
{
    /* Modulo the first b, a is u times the first a, and b is `spare` times it. */
    poly_clear(u);
    poly_increment(u);
    poly_clear(spare);
    while (b->degree >= 0) {
        while (a->degree >= b->degree) {
            const int shift = a->degree - b->degree;
            poly_add(cpu, a, b, shift);
            poly_add(cpu, u, spare, shift);
        }
        poly_swap(a, b);
        poly_swap(u, spare);
    }
}
