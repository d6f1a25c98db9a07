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
#include <string.h>

/* Scores fit in bytes for a block of columns at a time, relative to the best of them, since a
 * flight starts an operation at most every other move. A column's ten then fit in half a register.
 */
enum { BLOCK = 256, BLOCK_LOSS = BLOCK / 2, LANES = sizeof(__m128i) };

typedef struct {
    uint8_t on[LANES], off[LANES];
} byte_scores;

/* The scores of two columns, one in each half. */
typedef struct {
    __m256i on, off;
} score_pair;

/* Steps back by one column in each half, and returns their rises in the two halves of a word. */
CPU_TARGET_AVX2 static inline uint32_t step_back(score_pair *pair, const uint16_t *low,
                                                 const uint16_t *high)
{
#define BOTH(...) _mm256_broadcastsi128_si256(_mm_setr_epi8(__VA_ARGS__))
    const __m256i above = BOTH(1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 0, 0, 0, 0, 0, 0);
    const __m256i below = BOTH(0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0);
    const __m256i bit_of_height = BOTH(1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 0, 0, 0, 0, 0, 0);
    const __m256i byte_of_height = BOTH(0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0);
    /* To load four bytes into every lane takes no shuffle, where two bytes would. */
    __m256i open = _mm256_blend_epi32(_mm256_broadcastd_epi32(_mm_loadu_si32(low)),
                                      _mm256_broadcastd_epi32(_mm_loadu_si32(high)), 0xF0);
    __m256i bits = _mm256_shuffle_epi8(open, byte_of_height) & bit_of_height;
    __m256i blocked = _mm256_cmpeq_epi8(bits, _mm256_setzero_si256());
    /* A shuffle gives 0 for an index of -1, so obstacles add no step to the wait. */
    __m256i up = _mm256_shuffle_epi8(pair->on, above | blocked);
    __m256i down = _mm256_shuffle_epi8(pair->off, below | blocked);
    pair->on = _mm256_max_epu8(up, down);
    pair->off = _mm256_max_epu8(_mm256_subs_epu8(up, _mm256_set1_epi8(1)), down);
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(pair->on, down));
}

CPU_TARGET_AVX2 static inline void save_pair(score_pair pair, byte_scores *low, byte_scores *high)
{
    _mm256_storeu2_m128i((__m128i *)high->on, (__m128i *)low->on, pair.on);
    _mm256_storeu2_m128i((__m128i *)high->off, (__m128i *)low->off, pair.off);
}

CPU_TARGET_AVX2 static void sweep_avx2(byte_scores *column, const uint16_t *open, size_t count,
                                       uint16_t *rises)
{
    score_pair pair = {_mm256_broadcastsi128_si256(_mm_loadu_si128((__m128i *)column->on)),
                       _mm256_broadcastsi128_si256(_mm_loadu_si128((__m128i *)column->off))};
    while (count--)
        rises[count] = (uint16_t)step_back(&pair, open + count, open + count);
    save_pair(pair, column, column);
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

/* Each column waits for the one after it, which leaves most of the CPU idle. But a sweep soon
 * forgets where it began: after a few dozen columns, the differences between a column's scores no
 * longer depend on it, and only those decide the plan. So four blocks are swept side by side, each
 * from a guess that is made RUN_UP columns early. A block whose guess has not come right by its
 * start is swept again. */
enum { GUESSES = 4, RUN_UP = 64 };

CPU_TARGET_AVX2 static void guess_blocks(const uint16_t *open, uint16_t *rises,
                                         byte_scores starts[GUESSES], byte_scores ends[GUESSES])
{
    score_pair left = {_mm256_set1_epi8(-1), _mm256_set1_epi8(-1)}, right = left;
    for (size_t i = BLOCK + RUN_UP; i-- > BLOCK;) {
        step_back(&left, open + i, open + i + BLOCK);
        step_back(&right, open + i + 2 * BLOCK, open + i + 3 * BLOCK);
    }
    save_pair(left, &starts[0], &starts[1]);
    save_pair(right, &starts[2], &starts[3]);
    for (size_t i = BLOCK; i--;) {
        uint32_t first = step_back(&left, open + i, open + i + BLOCK);
        uint32_t second = step_back(&right, open + i + 2 * BLOCK, open + i + 3 * BLOCK);
        rises[i] = (uint16_t)first;
        rises[i + BLOCK] = (uint16_t)(first >> 16);
        rises[i + 2 * BLOCK] = (uint16_t)second;
        rises[i + 3 * BLOCK] = (uint16_t)(second >> 16);
    }
    save_pair(left, &ends[0], &ends[1]);
    save_pair(right, &ends[2], &ends[3]);
}

/* Whether a guess is a column's scores, less some *base. */
static bool is_right(const byte_scores *guess, const scores *column, uint32_t *base)
{
    int height = 0;
    while (height < FIELD_CEILING && !guess->on[height])
        height++;
    *base = column->on[height] - guess->on[height];
    scores guessed;
    widen(guess, *base, &guessed);
    return (column->on[height] || !guess->on[height]) &&
           memcmp(&guessed, column, sizeof guessed) == 0;
}

/* Returns the number of guesses that were right. */
static int sweep_blocks(scores *column, const uint16_t *open, uint16_t *rises)
{
    byte_scores starts[GUESSES], ends[GUESSES];
    guess_blocks(open, rises, starts, ends);
    int right = 0;
    for (int i = GUESSES; i--;) {
        uint32_t base;
        if (is_right(&starts[i], column, &base)) {
            widen(&ends[i], base, column);
            right++;
        } else {
            sweep_block(column, open + i * BLOCK, BLOCK, rises + i * BLOCK);
        }
    }
    return right;
}
#endif

void sweep_back(scores *column, const uint16_t *open, size_t count, uint16_t *rises,
                cpu_level level)
{
#if CPU_X86
    /* No guess can be made for the last block, and none is for a while after all have failed. */
    enum { BLOCKS_AFTER_FAILURE = 32 };
    for (int plain_blocks = 1; level >= CPU_AVX2 && count > 0;) {
        if (plain_blocks <= 0 && count >= GUESSES * BLOCK) {
            count -= GUESSES * BLOCK;
            plain_blocks =
                sweep_blocks(column, open + count, rises + count) ? 0 : BLOCKS_AFTER_FAILURE;
            continue;
        }
        size_t size = count < BLOCK ? count : BLOCK;
        count -= size;
        sweep_block(column, open + count, size, rises + count);
        plain_blocks--;
    }
#endif
    (void)level;
    sweep_portable(column, open, count, rises);
}
