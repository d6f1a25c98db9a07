/* The kernels of the search for the fewest presses. They are included like kernels_rows.h. */
#pragma once

#include "kernels_rows.h"

enum {
    VECTOR_SHORTS = VECTOR_BYTES / sizeof(int16_t),
    LINE_VECTORS = TILE_LANES / VECTOR_SHORTS,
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
            line[i] += (shorts)load(signs + i * VECTOR_SHORTS) * weight;
    }
}

TARGET static inline void butterfly(shorts *a, shorts *b)
{
    shorts difference = *a - *b;
    *a += *b;
    *b = difference;
}

/* Loads eight vectors that lie `step` apart, and takes them through two stages of the transform. */
TARGET static inline void load_transformed(shorts v[8], const shorts *first, size_t step)
{
    for (size_t i = 0; i < 8; i++)
        v[i] = first[i * step];
    for (size_t i = 0; i < 4; i++)
        butterfly(&v[2 * i], &v[2 * i + 1]);
    for (size_t i = 0; i < 4; i++)
        butterfly(&v[i + (i & 2)], &v[i + (i & 2) + 2]);
}

TARGET static inline void transform_three_stages(shorts *scores, size_t step)
{
    for (shorts *group = scores; group < scores + TILE_VECTORS; group += 8 * step) {
        for (shorts *first = group; first < group + step; first++) {
            shorts v[8];
            load_transformed(v, first, step);
            for (size_t i = 0; i < 4; i++) {
                first[i * step] = v[i] + v[i + 4];
                first[(i + 4) * step] = v[i] - v[i + 4];
            }
        }
    }
}

/* The last three stages are never stored: the greater of x + y and x - y is x + |y|. */
TARGET static inline int peak_of_three_stages(const shorts *scores, size_t step)
{
    shorts peaks = (shorts){0} + INT16_MIN;
    for (const shorts *first = scores; first < scores + step; first++) {
        shorts v[8];
        load_transformed(v, first, step);
        for (size_t i = 0; i < 4; i++)
            v[i] += abs_shorts(v[i + 4]);
        peaks = max_shorts(peaks, max_shorts(max_shorts(v[0], v[1]), max_shorts(v[2], v[3])));
    }
    int peak = INT16_MIN;
    for (size_t i = 0; i < VECTOR_SHORTS; i++)
        peak = peaks[i] > peak ? peaks[i] : peak;
    return peak;
}

TARGET static inline size_t find_score(const shorts *scores, int16_t score)
{
    size_t vector = 0, lane = 0;
    while (!sum_words(count_bits((words)(scores[vector] == score))))
        vector++;
    while (scores[vector][lane] != score)
        lane++;
    return vector * VECTOR_SHORTS + lane;
}

TARGET static int tile_peak(const walsh_term *terms, size_t count, uint64_t tile,
                            const lane_signs *lanes, size_t *place)
{
    _Static_assert(TILE_LINES == 8 * 8 * 8, "the stages below must cover a tile");
    shorts scores[TILE_VECTORS] = {0};
    scatter(scores, terms, count, tile, lanes);
    transform_three_stages(scores, LINE_VECTORS);
    transform_three_stages(scores, 8 * LINE_VECTORS);
    const int peak = peak_of_three_stages(scores, 64 * LINE_VECTORS);
    if (place) {
        transform_three_stages(scores, 64 * LINE_VECTORS);
        *place = find_score(scores, (int16_t)peak);
    }
    return peak;
}

TARGET static void sheet_scores(const walsh_term *terms, const size_t ends[SHEET_TILES],
                                uint64_t tile, const lane_signs *lanes, int16_t floor,
                                sheet *result, uint32_t marks[SHEET_TILES][TILE_LINES])
{
    for (size_t i = 0, first = 0; i < SHEET_TILES; first = ends[i++]) {
        shorts *scores = memset(result->tiles[i], 0, TILE_VECTORS * sizeof *scores);
        scatter(scores, terms + first, ends[i] - first, tile, lanes);
        transform_three_stages(scores, LINE_VECTORS);
        transform_three_stages(scores, 8 * LINE_VECTORS);
        transform_three_stages(scores, 64 * LINE_VECTORS);
    }

    const size_t step = (TILE_LINES + 1) * LINE_VECTORS;
    for (size_t line = 0; line < TILE_LINES; line++) {
        uint32_t above[SHEET_TILES] = {0};
        for (size_t part = 0; part < LINE_VECTORS; part++) {
            shorts v[8], *first = (shorts *)result->tiles + line * LINE_VECTORS + part;
            load_transformed(v, first, step);
            for (size_t i = 0; i < 4; i++)
                butterfly(&v[i], &v[i + 4]);
            for (size_t i = 0; i < SHEET_TILES; i++) {
                first[i * step] = v[i];
                above[i] |= mark_greater(v[i], (shorts){0} + floor) << part * VECTOR_SHORTS;
            }
        }
        for (size_t i = 0; i < SHEET_TILES; i++)
            marks[i][line] = above[i];
    }
}

TARGET static void add_many(uint64_t *sum, const uint64_t *const *vectors, size_t count,
                            size_t size)
{
    for (size_t at = 0; at < size; at += VECTOR_WORDS) {
        words bits = {0};
        for (size_t i = 0; i < count; i++)
            bits ^= load(vectors[i] + at);
        store(sum + at, bits);
    }
}

TARGET static inline words weigh_lanes(const uint64_t *lanes, const uint64_t *vector, size_t first,
                                       size_t end)
{
    words weights = {0};
#pragma GCC unroll 4
    for (size_t i = first; i < end; i++)
        weights += count_bits(load(lanes + (1 + i) * BLOCK_WORDS) ^ vector[i]);
    return weights;
}

/* Sets the top bit of the words that are within a limit. */
TARGET static inline words within(words totals, int64_t limit)
{
    return totals - (uint64_t)(limit + 1);
}

TARGET static size_t find_pair(const uint64_t *groups, size_t count, const uint64_t *vector,
                               const pair_test *test, int64_t totals[BLOCK_WORDS])
{
    for (size_t group = 0; group < count; group++, groups += (1 + test->words) * BLOCK_WORDS) {
        bool is_found = false;
        for (size_t lane = 0; lane < BLOCK_WORDS; lane += VECTOR_WORDS) {
            const uint64_t *lanes = groups + lane;
            words total = load(lanes) + weigh_lanes(lanes, vector, 0, test->first_words);
            words passed = within(total, test->first_limit);
            if (!has_top_bit(passed))
                continue;
            total += weigh_lanes(lanes, vector, test->first_words, test->words);
            passed &= within(total, test->limit);
            if (!has_top_bit(passed))
                continue;
            for (size_t i = 0; !is_found && i < BLOCK_WORDS; i++)
                totals[i] = INT64_MAX;
            for (size_t i = 0; i < VECTOR_WORDS; i++)
                totals[lane + i] = passed[i] >> 63 ? (int64_t)total[i] : INT64_MAX;
            is_found = true;
        }
        if (is_found)
            return group;
    }
    return count;
}

#define ALL_KERNELS                                                                                \
    chase_down, apply, add_shifted, add_bits, add_digits, tile_peak, sheet_scores, add_many,       \
        find_pair
