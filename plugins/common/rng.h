/* A seeded generator (SplitMix64) that gives the same numbers on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Start with `rng random = {seed};`. Every seed is good. */
typedef struct {
    uint64_t state;
} rng;

static inline uint64_t rng_next(rng *self)
{
    uint64_t bits = self->state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

/* From 0 to bound - 1. */
static inline uint32_t rng_below(rng *self, uint32_t bound)
{
    return (uint32_t)((rng_next(self) >> 32) * bound >> 32);
}

/* Never true for a probability of 0, and always for 1. */
static inline bool rng_chance(rng *self, double probability)
{
    return (double)(int64_t)(rng_next(self) >> 11) * 0x1p-53 < probability;
}
