#include "tiles.h"

#include <stdalign.h>

enum { WIDE_TILE_WORK = 1 << 16 };

/* Whether every score is sure to fit the 16 bits that the kernels give it. */
static bool is_narrow(const walsh_sum *sum)
{
    return sum->magnitude <= INT16_MAX;
}

static size_t tile_size(const walsh_sum *sum)
{
    return sum->pattern_count < TILE_BITS ? 1u << sum->pattern_count : TILE_SIZE;
}

uint64_t tile_work(const walsh_sum *sum)
{
    return sum->count + (is_narrow(sum) ? TILE_LEAST_WORK : WIDE_TILE_WORK);
}

uint64_t tiles_work(const walsh_sum *sum)
{
    uint64_t work;
    return __builtin_mul_overflow(tile_count(sum->pattern_count), tile_work(sum), &work)
               ? UINT64_MAX
               : work;
}

static uint64_t range_length(const walsh_sum *sum, uint64_t work)
{
    return work / tile_work(sum) + 1;
}

uint64_t tile_range_count(const walsh_sum *sum, uint64_t work)
{
    return (tile_count(sum->pattern_count) - 1) / range_length(sum, work) + 1;
}

tile_range tile_range_at(const walsh_sum *sum, uint64_t work, uint64_t index)
{
    const uint64_t length = range_length(sum, work), count = tile_count(sum->pattern_count);
    const uint64_t first = index * length;
    return (tile_range){first, count - first < length ? count : first + length};
}

/* The textbook transform, with 32-bit scores. */
static void transform_wide(const walsh_sum *sum, uint64_t tile, int32_t *scores)
{
    const size_t size = tile_size(sum);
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
}

static int32_t peak_wide(const walsh_sum *sum, uint64_t tile, size_t *place)
{
    int32_t scores[TILE_SIZE];
    transform_wide(sum, tile, scores);
    size_t best = 0;
    for (size_t i = 1; i < tile_size(sum); i++)
        if (scores[i] > scores[best])
            best = i;
    if (place)
        *place = best;
    return scores[best];
}

int32_t tile_peak(const walsh_sum *sum, const kernels *cpu, uint64_t tile, size_t *place)
{
    if (is_narrow(sum))
        return cpu->tile_peak(sum->terms, sum->count, tile, sum->lanes, place);
    return peak_wide(sum, tile, place);
}

static size_t select_wide(const walsh_sum *sum, uint64_t tile, int32_t floor, tile_entry *entries)
{
    int32_t scores[TILE_SIZE];
    transform_wide(sum, tile, scores);
    size_t count = 0;
    for (uint32_t place = 0; place < tile_size(sum); place++)
        if (scores[place] > floor)
            entries[count++] = (tile_entry){place, scores[place]};
    return count;
}

size_t tile_select(const walsh_sum *sum, const kernels *cpu, uint64_t tile, int32_t floor,
                   tile_entry entries[TILE_SIZE])
{
    if (!is_narrow(sum))
        return select_wide(sum, tile, floor, entries);

    alignas(BLOCK_BYTES) int16_t scores[TILE_SIZE];
    uint32_t marks[TILE_SIZE / TILE_LANES];
    cpu->tile_scores(sum->terms, sum->count, tile, sum->lanes,
                     (int16_t)(floor < INT16_MIN ? INT16_MIN : floor), scores, marks);

    /* Few lines have a mark. To list those first, without a branch, saves many wrong guesses. */
    const size_t size = tile_size(sum);
    uint16_t lines[TILE_SIZE / TILE_LANES];
    size_t line_count = 0, count = 0;
    for (size_t line = 0; line * TILE_LANES < size; line++) {
        lines[line_count] = (uint16_t)line;
        line_count += marks[line] != 0;
    }
    for (size_t i = 0; i < line_count; i++) {
        for (uint32_t lanes = marks[lines[i]]; lanes; lanes &= lanes - 1) {
            const uint32_t place = lines[i] * TILE_LANES + __builtin_ctz(lanes);
            entries[count] = (tile_entry){place, scores[place]};
            count += place < size;
        }
    }
    return count;
}
