/* Weighs a bit vector plus every combination of some others, all at once.
 *
 * A cell's *signature* says which of the patterns cover it, so combination c flips the cell if c
 * and the signature share an odd number of bits. Give a cell the weight 1 if it is clear in the
 * vector and -1 if it is set. The *score* of c is the sum of the weights, with those of flipped
 * cells negated: the higher, the fewer bits are set. As a function of c that is the Walsh-Hadamard
 * transform of the weights by signature, which costs a few additions for each combination however
 * many cells there are. This file gathers the weights, and tiles.h transforms them. */
#pragma once

#include "search.h"
#include "tiles.h"

enum {
    WALSH_MAX_PATTERNS = 56,
    WALSH_WORK_PER_BYTE = 32, /* of walsh_add */
};

typedef struct walsh walsh;

typedef struct walsh_choice {
    uint64_t combination; /* bit i: add pattern i */
    uint64_t gain;        /* how many bits fewer are set then */
} walsh_choice;

/* Returns NULL if memory is short. */
walsh *walsh_new(void);
void walsh_destroy(walsh *self);

/* Ends a job: releases memory that is too much to sit on. */
void walsh_trim(walsh *self);

/* No more than the work of taking in vectors of `size` bytes and choosing. */
uint64_t walsh_least_work(uint32_t pattern_count, size_t size);

void walsh_begin(walsh *self, uint32_t pattern_count);

/* Takes in the next `size` bytes of the vector and of each pattern, rounded up to a multiple of 8.
 * Returns false if the search must end. */
bool walsh_add(walsh *self, search *run, const uint8_t *vector, const uint8_t *const *patterns,
               size_t size);

/* The work of walsh_choose, or UINT64_MAX if it is more than that. */
uint64_t walsh_work(const walsh *self);

/* What has been taken in. Its terms last until the next walsh_begin. */
walsh_sum walsh_end(walsh *self);

/* The lowest of the best combinations, or the best so far if the search must end. */
walsh_choice walsh_choose(walsh *self, search *run);

/* Makes a space's first solution plus a choice its best, unless that is lighter. */
typedef void walsh_take(search_space *space, search *run, walsh_choice choice);

/* The same as a proof: the vector is the space's first solution, and the patterns are all that it
 * has. Takes the choice, at each pause and at the end. Returns false if the search must end. */
bool walsh_prove(walsh *self, search *run, search_space *space, walsh_take *take);
