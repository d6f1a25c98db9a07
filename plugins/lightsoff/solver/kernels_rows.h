/* The kernels on rows and polynomials; kernels.h says what they promise.
 *
 * The file that includes this defines TARGET, the vector types `words`, `shorts` and `bytes`, and
 * the few operations on them that C has no operator for. */
#pragma once

#include "bitmap.h"
#include "kernels.h"

#include <endian.h>
#include <string.h>

enum { VECTOR_BYTES = sizeof(words), VECTOR_WORDS = VECTOR_BYTES / 8 };

TARGET static inline words load(const void *from)
{
    words vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

TARGET static inline void store(void *to, words vector)
{
    memcpy(to, &vector, sizeof vector);
}

TARGET static inline uint64_t sum_words(words vector)
{
    uint64_t sum = 0;
    for (int i = 0; i < VECTOR_WORDS; i++)
        sum += vector[i];
    return sum;
}

/* H: the sum of each cell's left and right neighbours. */
TARGET static inline words neighbours(const uint64_t *at)
{
    words middle = load(at);
    return middle << 1 ^ load(at + 1) >> 63 ^ middle >> 1 ^ load(at - 1) << 63;
}

/* Rows of one word stay in registers. */
TARGET static uint64_t chase_down_narrow(chase *self, const uint8_t *lights, uint64_t inversion,
                                         uint32_t rows, uint8_t *presses)
{
    const size_t stride = bitmap_stride(self->columns);
    const uint64_t mask = *self->mask;
    uint64_t row = *self->row, above = *self->above, weight = 0;
    for (size_t at = 0; at < rows * stride; at += stride) {
        uint64_t raster = 0;
        if (lights)
            memcpy(&raster, lights + at, sizeof raster);
        uint64_t below = (be64toh(raster) ^ inversion ^ above ^ row ^ row << 1 ^ row >> 1) & mask;
        if (presses) {
            raster = htobe64(row);
            memcpy(presses + at, &raster, sizeof raster);
            weight += (uint64_t)__builtin_popcountll(row);
        }
        above = row;
        row = below;
    }
    *self->row = row;
    *self->above = above;
    return weight;
}

TARGET static uint64_t chase_down(chase *self, const uint8_t *lights, bool invert, uint32_t rows,
                                  uint8_t *presses)
{
    const uint64_t inversion = invert ? UINT64_MAX : 0;
    if (self->columns <= 64)
        return chase_down_narrow(self, lights, inversion, rows, presses);

    const size_t stride = bitmap_stride(self->columns);
    const uint64_t *mask = self->mask;
    uint64_t *row = self->row, *above = self->above;
    words weight = {0};
    for (size_t at = 0; at < rows * stride; at += stride) {
        for (size_t i = 0; i * 8 < stride; i += VECTOR_WORDS) {
            words middle = load(row + i);
            words below = load(above + i) ^ middle ^ neighbours(row + i) ^ inversion;
            if (lights)
                below ^= swap_big_endian(load(lights + at + i * 8));
            store(above + i, below & load(mask + i));
            if (presses) {
                store(presses + at + i * 8, swap_big_endian(middle));
                weight += count_bits(middle);
            }
        }
        uint64_t *below = above;
        above = row;
        row = below;
    }
    self->row = row;
    self->above = above;
    return sum_words(weight);
}

/* A coefficient, copied to every bit of a word. */
static inline uint64_t coefficient_mask(const uint64_t *polynomial, int power)
{
    return -(polynomial[power / 64] >> power % 64 & 1);
}

/* Horner's rule. */
TARGET static void apply(chase *self, const uint64_t *polynomial, int degree,
                         const uint64_t *source)
{
    const uint64_t *mask = self->mask;
    if (self->columns <= 64) {
        uint64_t sum = 0;
        for (int power = degree; power >= 0; power--)
            sum = ((sum << 1 ^ sum >> 1) & *mask) ^ (*source & coefficient_mask(polynomial, power));
        *self->row = sum;
        return;
    }

    const size_t stride = bitmap_stride(self->columns);
    for (int power = degree; power >= 0; power--) {
        const uint64_t wanted = coefficient_mask(polynomial, power);
        uint64_t *sum = self->row, *next = self->above;
        for (size_t i = 0; i * 8 < stride; i += VECTOR_WORDS)
            store(next + i, (neighbours(sum + i) & load(mask + i)) ^ (load(source + i) & wanted));
        self->row = next;
        self->above = sum;
    }
}

TARGET static void add_shifted(uint64_t *target, const uint64_t *source, size_t count,
                               unsigned shift)
{
    for (size_t i = 0; i < count; i += VECTOR_WORDS) {
        /* In two steps, because a shift by 64 is undefined. */
        words carry = load(source + i - 1) >> 1 >> (63 - shift);
        store(target + i, load(target + i) ^ load(source + i) << shift ^ carry);
    }
}
