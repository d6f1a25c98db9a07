/* Picks the high scores out of a transform that is too large to keep.
 *
 * Putting the terms into a tile takes longer than transforming it. So this works on *sheets* of
 * eight tiles: each term goes into just one of them, and three more stages mix the eight. */
#pragma once

#include "tiles.h"

#include <stdalign.h>

/* Copies terms in the order that a sheet needs. */
void sheet_sort_terms(const walsh_term *terms, size_t count, walsh_term *sorted);

uint64_t sheet_count(const walsh_sum *sum);

/* The work of reading one. */
uint64_t sheet_work(const walsh_sum *sum);

typedef struct high_score {
    uint64_t combination;
    int32_t score;
} high_score;

/* It is large, so leave it to sheet_start to fill. */
typedef struct sheet_reader {
    union {
        alignas(BLOCK_BYTES) sheet narrow;
        int32_t wide[TILE_SIZE];
    };
    uint32_t marks[SHEET_TILES][TILE_LINES];
    const walsh_sum *sum;
    const kernels *cpu;
    int32_t floor;
    size_t term_ends[SHEET_TILES];
    uint64_t line, end; /* counted through all the tiles */
} sheet_reader;

/* The sum's terms must be sorted. There is nothing to read until sheet_seek. */
void sheet_start(sheet_reader *self, const walsh_sum *sum, const kernels *cpu, int32_t floor);

/* Turns to the sheet of the combinations from number << SHEET_BITS on. */
void sheet_seek(sheet_reader *self, uint64_t number);

/* Lists more of the sheet's combinations that score above the floor, and returns how many. That is
 * 0 at the end. `room` is at least TILE_LANES. */
size_t sheet_read(sheet_reader *self, high_score *found, size_t room);
