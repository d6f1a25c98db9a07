/* Takes the transform of walsh.h in *tiles* that fit the cache. The tile with number t holds the
 * scores of the combinations from t * TILE_SIZE on. Any number of threads may do this at once. */
#pragma once

#include "kernels.h"

/* What there is to transform. */
typedef struct walsh_sum {
    const lane_signs *lanes;
    walsh_term *terms; /* no two with the same signature */
    size_t count;
    uint32_t pattern_count;
    int32_t magnitude;   /* the sum of the weights without their signs; no score is higher */
    int32_t first_score; /* of combination 0 */
} walsh_sum;

/* The work of a tile whose scores fit 16 bits, besides a unit for each term. */
enum { TILE_LEAST_WORK = 1 << 11 };

static inline uint64_t tile_count(uint32_t pattern_count)
{
    return pattern_count > TILE_BITS ? UINT64_C(1) << (pattern_count - TILE_BITS) : 1;
}

/* Whether every score is sure to fit the 16 bits that the kernels give it. */
static inline bool tile_is_narrow(const walsh_sum *sum)
{
    return sum->magnitude <= INT16_MAX;
}

uint64_t tile_work(const walsh_sum *sum);

/* The work of all the tiles, or UINT64_MAX if it is more than that. */
uint64_t tiles_work(const walsh_sum *sum);

/* The highest score in a tile, and its first place there unless `place` is NULL. */
int32_t tile_peak(const walsh_sum *sum, const kernels *cpu, uint64_t tile, size_t *place);

/* Writes a tile with 32-bit scores, and returns how many it has: fewer if there are few patterns.
 */
size_t tile_transform_wide(const walsh_sum *sum, uint64_t tile, int32_t scores[TILE_SIZE]);
