/* The kernels of the search for the fewest presses. They are included like kernels_rows.h. */
#pragma once

#include "kernels_rows.h"

enum {
    LINE_VECTORS = TILE_LANES * sizeof(int16_t) / VECTOR_BYTES,
    TILE_LINES = TILE_SIZE / TILE_LANES,
    TILE_VECTORS = TILE_LINES * LINE_VECTORS,
};

TARGET static uint64_t add_bits(uint8_t *sum, const uint8_t *a, const uint8_t *b, size_t size)
{
    words weight = {0};
    for (size_t at = 0; at < size; at += VECTOR_BYTES) {
        words bits = load(a + at) ^ load(b + at);
        if (sum)
            store(sum + at, bits);
        weight += count_bits(bits);
    }
    return sum_words(weight);
}

TARGET static uint64_t add_digits(uint8_t *sum, const uint8_t *a, const uint8_t *b, size_t size,
                                  uint8_t modulus)
{
    words weight = {0};
    for (size_t at = 0; at < size; at += VECTOR_BYTES) {
        bytes digits = (bytes)load(a + at) + (bytes)load(b + at);
        /* Where the digit is already in range, the difference wraps around and loses. */
        digits = min_bytes(digits, digits - modulus);
        store(sum + at, (words)digits);
        weight += sum_bytes(digits);
    }
    return sum_words(weight);
}

/* Each term goes in already transformed across the lanes, so no later stage has to shuffle. */
TARGET static inline void scatter(shorts *scores, const walsh_term *terms, size_t count,
                                  uint64_t tile, const lane_signs *lanes)
{
    for (const walsh_term *term = terms; term < terms + count; term++) {
        const uint64_t signature = term->signature;
        const int16_t weight = (int16_t)term->weight;
        const int negated = __builtin_parityll(signature & tile << TILE_BITS);
        const int16_t *signs = lanes->signs[negated][signature % TILE_LANES];
        shorts *line = scores + signature / TILE_LANES % TILE_LINES * LINE_VECTORS;
        for (size_t i = 0; i < LINE_VECTORS; i++)
            line[i] += (shorts)load(signs + i * (TILE_LANES / LINE_VECTORS)) * weight;
    }
}

TARGET static inline void butterfly(shorts *a, shorts *b)
{
    shorts difference = *a - *b;
    *a += *b;
    *b = difference;
}

/* Three stages of the transform, on eight vectors that lie `step` apart. */
TARGET static inline void transform_eight(shorts *first, size_t step)
{
    shorts v[8];
    for (size_t i = 0; i < 8; i++)
        v[i] = first[i * step];
    for (size_t i = 0; i < 4; i++)
        butterfly(&v[2 * i], &v[2 * i + 1]);
    for (size_t i = 0; i < 4; i++)
        butterfly(&v[i + (i & 2)], &v[i + (i & 2) + 2]);
    for (size_t i = 0; i < 4; i++)
        butterfly(&v[i], &v[i + 4]);
    for (size_t i = 0; i < 8; i++)
        first[i * step] = v[i];
}

TARGET static inline void transform_three_stages(shorts *scores, size_t step)
{
    for (size_t group = 0; group < TILE_VECTORS; group += 8 * step)
        for (size_t i = 0; i < step; i++)
            transform_eight(scores + group + i, step);
}

TARGET static int tile_peak(const walsh_term *terms, size_t count, uint64_t tile,
                            const lane_signs *lanes)
{
    _Static_assert(TILE_LINES == 8 * 8 * 4, "the stages below must cover a tile");
    shorts scores[TILE_VECTORS] = {0};
    scatter(scores, terms, count, tile, lanes);
    transform_three_stages(scores, LINE_VECTORS);
    transform_three_stages(scores, 8 * LINE_VECTORS);

    /* The last two stages are never stored: the greater of x + y and x - y is x + |y|. */
    const size_t step = TILE_VECTORS / 4;
    shorts peaks = (shorts){0} + INT16_MIN;
    for (const shorts *at = scores; at < scores + step; at++) {
        shorts a = at[0], b = at[step], c = at[2 * step], d = at[3 * step];
        peaks = max_shorts(peaks, max_shorts(a + b + abs_shorts(c + d), a - b + abs_shorts(c - d)));
    }
    int peak = INT16_MIN;
    for (size_t i = 0; i < VECTOR_BYTES / sizeof(int16_t); i++)
        peak = peaks[i] > peak ? peaks[i] : peak;
    return peak;
}

#define ALL_KERNELS chase_down, apply, add_shifted, add_bits, add_digits, tile_peak
