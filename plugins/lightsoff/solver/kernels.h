/* The solver's hot loops. They are written once, in kernels_rows.h and kernels_search.h, and built
 * for each cpu_level from that level's vector type. All levels give the same results. */
#pragma once

#include "blocks.h"
#include "common/cpu.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A *row* holds cell j in word j / 64, counting from the top bit. It fills whole blocks, and has a
 * zero word on either side. A chase is two neighbouring rows of presses on their way down. */
typedef struct chase {
    uint32_t columns;
    const uint64_t *mask; /* the row with every cell set */
    uint64_t *row;
    uint64_t *above;
} chase;

/* A signature's lowest bits pick a lane, the next a line of lanes, and the rest belong to the
 * number of the tile. A tile of 16-bit scores fits the first-level cache. */
enum {
    TILE_LANE_BITS = 5,
    TILE_LANES = 1 << TILE_LANE_BITS,
    TILE_BITS = 14,
    TILE_SIZE = 1 << TILE_BITS,
    TILE_LINES = TILE_SIZE / TILE_LANES,
    SHEET_BITS = TILE_BITS + 3,
    SHEET_TILES = 1 << (SHEET_BITS - TILE_BITS),
};

/* The scores of neighbouring tiles. The spare line keeps them from sharing places in the cache. */
typedef struct sheet {
    int16_t tiles[SHEET_TILES][TILE_SIZE + TILE_LANES];
} sheet;

typedef struct walsh_term {
    uint64_t signature;
    int32_t weight;
} walsh_term;

/* signs[n][s][lane] is -1 if n plus the number of bits that s and lane share is odd, or else 1. */
typedef struct lane_signs {
    int16_t signs[2][TILE_LANES][TILE_LANES];
} lane_signs;

/* Vectors that are weighed against many others stand in *groups* of BLOCK_WORDS, each vector in one
 * lane. A group's first block holds a count of presses for each lane, and each further block the
 * next word of every vector. */
typedef struct pair_test {
    size_t first_words, words; /* in the first part of a vector, and in all of it */
    int64_t first_limit, limit;
} pair_test;

typedef struct kernels {
    /* Moves a chase down `rows` rows of a bitmap, `lights`, which is dark if NULL and read inverted
     * if `invert`. Unless `presses` is NULL, writes the rows that it leaves behind there, followed
     * by less than a block of zeros, and returns their weight. */
    uint64_t (*chase_down)(chase *self, const uint8_t *lights, bool invert, uint32_t rows,
                           uint8_t *presses);

    /* Sets self->row to P(H) * source, where H adds each cell's two neighbours and P is given as
     * in poly.h. self->row must start as zero, and self->above is scratch. */
    void (*apply)(chase *self, const uint64_t *polynomial, int degree, const uint64_t *source);

    /* target ^= source << shift, over at least `words` words and less than a block more.
     * source[-1] is zero, and the shift is below 64. */
    void (*add_shifted)(uint64_t *target, const uint64_t *source, size_t words, unsigned shift);

    /* These take vectors of whole blocks, and return the weight of the sum. Bits add modulo 2;
     * digits take a byte each. `sum` may be `a`, and for bits NULL. */
    uint64_t (*add_bits)(uint8_t *sum, const uint8_t *a, const uint8_t *b, size_t size);
    uint64_t (*add_digits)(uint8_t *sum, const uint8_t *a, const uint8_t *b, size_t size,
                           uint8_t modulus);

    /* The highest score (see walsh.h) in a tile, and its first place there unless `place` is NULL.
     * The weights' magnitudes add up to INT16_MAX at most. */
    int (*tile_peak)(const walsh_term *terms, size_t count, uint64_t tile, const lane_signs *lanes,
                     size_t *place);

    /* Writes the scores of the sheet that starts with that tile, which must be aligned to a block.
     * Each line gets a word of marks, with a bit set for each score above `floor`. The terms are
     * sorted by their signature's tile within a sheet, and those of tile i end at ends[i]. */
    void (*sheet_scores)(const walsh_term *terms, const size_t ends[SHEET_TILES], uint64_t tile,
                         const lane_signs *lanes, int16_t floor, sheet *scores,
                         uint32_t marks[SHEET_TILES][TILE_LINES]);

    /* Writes the sum modulo 2 of `count` vectors of whole blocks. */
    void (*add_many)(uint64_t *sum, const uint64_t *const *vectors, size_t count, size_t words);

    /* A lane's *total* is its presses plus the weight of its sum with `vector`. Returns the first
     * of `count` groups in which a lane keeps within both limits: the first with the first part of
     * the vectors, and the second with all. Writes that group's totals, with INT64_MAX for the
     * lanes that fail. If there is no such group, returns `count`. */
    size_t (*find_pair)(const uint64_t *groups, size_t count, const uint64_t *vector,
                        const pair_test *test, int64_t totals[BLOCK_WORDS]);
} kernels;

const kernels *kernels_for(cpu_level level);

extern const kernels kernels_portable;
#if CPU_X86
extern const kernels kernels_avx2;
extern const kernels kernels_avx512;
#endif
