#include "jetpack/sweep.h"

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static void sweep_portable(scores *column, const uint16_t *open, size_t count, uint16_t *rises)
{
    scores next = *column;
    while (count--) {
        scores here;
        unsigned rise = 0;
#pragma GCC unroll 10
        for (int height = 0; height < FIELD_ROWS; height++) {
            uint32_t if_free = -(uint32_t)(open[count] >> height & 1);
            uint32_t up = next.on[height_above(height)] & if_free;
            uint32_t down = next.off[height_below(height)] & if_free;
            here.on[height] = larger(up, down);
            here.off[height] = here.on[height] - (up > down);
            rise |= (unsigned)(up > down) << height;
        }
        rises[count] = (uint16_t)rise;
        next = here;
    }
    *column = next;
}

#if CPU_X86
#include <immintrin.h>

/* Each column waits for the one after it, so the speed is that of one shuffle and one maximum. Both
 * are quickest on bytes within 128 bits, and AVX-512 measures no faster. Scores fit in bytes for a
 * block of columns at a time, relative to the best of them, since a flight starts an operation at
 * most every other move. */
enum { BLOCK = 256, BLOCK_LOSS = BLOCK / 2, LANES = sizeof(__m128i) };

typedef struct {
    uint8_t on[LANES], off[LANES];
} byte_scores;

CPU_TARGET_AVX2 static void sweep_avx2(byte_scores *column, const uint16_t *open, size_t count,
                                       uint16_t *rises)
{
    const __m128i above = _mm_setr_epi8(1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 0, 0, 0, 0, 0, 0);
    const __m128i below = _mm_setr_epi8(0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0);
    const __m128i byte_of_height = _mm_setr_epi8(0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0);
    const __m128i bit_of_height =
        _mm_setr_epi8(1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 0, 0, 0, 0, 0, 0);
    __m128i on = _mm_loadu_si128((__m128i *)column->on);
    __m128i off = _mm_loadu_si128((__m128i *)column->off);
    while (count--) {
        __m128i bits = _mm_shuffle_epi8(_mm_cvtsi32_si128(open[count]), byte_of_height);
        __m128i blocked = _mm_cmpeq_epi8(bits & bit_of_height, _mm_setzero_si128());
        /* A shuffle gives 0 for an index of -1, so obstacles add no step to the wait. */
        __m128i up = _mm_shuffle_epi8(on, above | blocked);
        __m128i down = _mm_shuffle_epi8(off, below | blocked);
        on = _mm_max_epu8(up, down);
        off = _mm_max_epu8(_mm_subs_epu8(up, _mm_set1_epi8(1)), down);
        rises[count] = (uint16_t)~_mm_movemask_epi8(_mm_cmpeq_epi8(on, down));
    }
    _mm_storeu_si128((__m128i *)column->on, on);
    _mm_storeu_si128((__m128i *)column->off, off);
}

/* Fails if a score is so far behind the best that it could sink to 0 within a block. That takes
 * corridors that stay apart for hundreds of columns. */
static bool narrow(const scores *wide, byte_scores *bytes, uint32_t *base)
{
    uint32_t best = 0;
    for (int height = 0; height < FIELD_ROWS; height++)
        best = larger(best, larger(wide->on[height], wide->off[height]));
    *base = best - UINT8_MAX;

    bool fits = true;
    *bytes = (byte_scores){0};
    for (int height = 0; height < FIELD_ROWS; height++) {
        uint32_t on = wide->on[height], off = wide->off[height];
        fits &= (!on | (on > *base + BLOCK_LOSS)) & (!off | (off > *base + BLOCK_LOSS));
        bytes->on[height] = (uint8_t)(on - *base) * (on != 0);
        bytes->off[height] = (uint8_t)(off - *base) * (off != 0);
    }
    return fits;
}

static void widen(const byte_scores *bytes, uint32_t base, scores *wide)
{
    for (int height = 0; height < FIELD_ROWS; height++) {
        wide->on[height] = (bytes->on[height] + base) * (bytes->on[height] != 0);
        wide->off[height] = (bytes->off[height] + base) * (bytes->off[height] != 0);
    }
}

static void sweep_block(scores *column, const uint16_t *open, size_t count, uint16_t *rises)
{
    byte_scores bytes;
    uint32_t base;
    if (!narrow(column, &bytes, &base)) {
        sweep_portable(column, open, count, rises);
        return;
    }
    sweep_avx2(&bytes, open, count, rises);
    widen(&bytes, base, column);
}
#endif

void sweep_back(scores *column, const uint16_t *open, size_t count, uint16_t *rises,
                cpu_level level)
{
#if CPU_X86
    while (level >= CPU_AVX2 && count > 0) {
        size_t size = count < BLOCK ? count : BLOCK;
        count -= size;
        sweep_block(column, open + count, size, rises + count);
    }
#endif
    (void)level;
    sweep_portable(column, open, count, rises);
}
