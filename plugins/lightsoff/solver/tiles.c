#include "tiles.h"

enum { WIDE_TILE_WORK = 1 << 16 };

uint64_t tile_work(const walsh_sum *sum)
{
    return sum->count + (tile_is_narrow(sum) ? TILE_LEAST_WORK : WIDE_TILE_WORK);
}

uint64_t tiles_work(const walsh_sum *sum)
{
    uint64_t work;
    return __builtin_mul_overflow(tile_count(sum->pattern_count), tile_work(sum), &work)
               ? UINT64_MAX
               : work;
}

size_t tile_transform_wide(const walsh_sum *sum, uint64_t tile, int32_t scores[TILE_SIZE])
{
    const size_t size = sum->pattern_count < TILE_BITS ? 1u << sum->pattern_count : TILE_SIZE;
    memset(scores, 0, size * sizeof *scores);
    for (size_t i = 0; i < sum->count; i++) {
        const walsh_term *term = &sum->terms[i];
        const int sign = 1 - 2 * __builtin_parityll(term->signature & tile << TILE_BITS);
        scores[term->signature % TILE_SIZE] += sign * term->weight;
    }
    for (size_t step = 1; step < size; step *= 2) {
        for (size_t first = 0; first < size; first += 2 * step) {
            for (size_t i = first; i < first + step; i++) {
                const int32_t a = scores[i], b = scores[i + step];
                scores[i] = a + b;
                scores[i + step] = a - b;
            }
        }
    }
    return size;
}

static int32_t peak_wide(const walsh_sum *sum, uint64_t tile, size_t *place)
{
    int32_t scores[TILE_SIZE];
    const size_t size = tile_transform_wide(sum, tile, scores);
    size_t best = 0;
    for (size_t i = 1; i < size; i++)
        if (scores[i] > scores[best])
            best = i;
    if (place)
        *place = best;
    return scores[best];
}

int32_t tile_peak(const walsh_sum *sum, const kernels *cpu, uint64_t tile, size_t *place)
{
    if (tile_is_narrow(sum))
        return cpu->tile_peak(sum->terms, sum->count, tile, sum->lanes, place);
    return peak_wide(sum, tile, place);
}
