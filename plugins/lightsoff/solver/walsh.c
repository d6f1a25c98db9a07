#include "walsh.h"

#include "transpose.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* For one tile, besides a unit for each term. */
    NARROW_TILE_WORK = 1 << 11,
    WIDE_TILE_WORK = 1 << 16,

    FIRST_SLOT_BITS = 11,
    MOST_KEPT_SLOT_BITS = 17,
};

struct walsh {
    lane_signs lanes;
    int32_t scores[TILE_SIZE];
    uint32_t pattern_count;

    /* Cells with the same signature make one term. Quiet patterns are full of symmetries and
     * repeats, so that leaves far fewer terms than cells. */
    walsh_term *terms; /* room for half as many as there are slots */
    size_t count;
    uint32_t *slots; /* a hash table of places in `terms`, counting from 1 */
    unsigned slot_bits;
    unsigned allocated_bits;
};

walsh *walsh_new(void)
{
    walsh *self = blocks_new(sizeof *self);
    if (!self)
        return NULL;
    for (int negated = 0; negated < 2; negated++)
        for (unsigned signature = 0; signature < TILE_LANES; signature++)
            for (unsigned lane = 0; lane < TILE_LANES; lane++)
                self->lanes.signs[negated][signature][lane] =
                    __builtin_parity(signature & lane) == negated ? 1 : -1;
    return self;
}

static void release_terms(walsh *self)
{
    free(self->terms);
    free(self->slots);
    self->terms = NULL;
    self->slots = NULL;
    self->allocated_bits = 0;
}

void walsh_destroy(walsh *self)
{
    if (self)
        release_terms(self);
    free(self);
}

void walsh_trim(walsh *self)
{
    if (self->allocated_bits > MOST_KEPT_SLOT_BITS)
        release_terms(self);
}

static uint64_t tile_count(uint32_t pattern_count)
{
    return pattern_count > TILE_BITS ? UINT64_C(1) << (pattern_count - TILE_BITS) : 1;
}

uint64_t walsh_least_work(uint32_t pattern_count, size_t size)
{
    if (pattern_count > WALSH_MAX_PATTERNS)
        return UINT64_MAX;
    return size * WALSH_WORK_PER_BYTE + tile_count(pattern_count) * NARROW_TILE_WORK;
}

void walsh_begin(walsh *self, uint32_t pattern_count)
{
    self->pattern_count = pattern_count;
    self->count = 0;
    self->slot_bits = 0;
}

static uint32_t *find_slot(const walsh *self, uint64_t signature)
{
    const size_t last = ((size_t)1 << self->slot_bits) - 1;
    size_t at = signature * UINT64_C(0x9e3779b97f4a7c15) >> (64 - self->slot_bits);
    while (self->slots[at] && self->terms[self->slots[at] - 1].signature != signature)
        at = (at + 1) & last;
    return &self->slots[at];
}

static bool allocate(walsh *self, unsigned bits)
{
    walsh_term *terms = realloc(self->terms, sizeof *terms << (bits - 1));
    if (!terms)
        return false;
    self->terms = terms;
    uint32_t *slots = realloc(self->slots, sizeof *slots << bits);
    if (!slots)
        return false;
    self->slots = slots;
    self->allocated_bits = bits;
    return true;
}

/* Makes room for the terms of another word. */
static bool make_room(walsh *self)
{
    if (2 * (self->count + 64) <= (size_t)1 << self->slot_bits)
        return true;
    const unsigned bits = self->slot_bits ? self->slot_bits + 2 : FIRST_SLOT_BITS;
    if (bits > self->allocated_bits && !allocate(self, bits))
        return false;
    self->slot_bits = bits;
    memset(self->slots, 0, sizeof *self->slots << bits);
    for (size_t i = 0; i < self->count; i++)
        *find_slot(self, self->terms[i].signature) = (uint32_t)i + 1;
    return true;
}

static void add_word(walsh *self, const uint8_t *vector, const uint8_t *const *patterns, size_t at)
{
    uint64_t signatures[64] = {0}, covered = 0, set;
    memcpy(&set, vector + at, sizeof set);
    for (uint32_t i = 0; i < self->pattern_count; i++) {
        memcpy(&signatures[i], patterns[i] + at, sizeof *signatures);
        covered |= signatures[i];
    }
    transpose_square(signatures);

    for (; covered; covered &= covered - 1) {
        const int cell = __builtin_ctzll(covered);
        uint32_t *slot = find_slot(self, signatures[cell]);
        if (!*slot) {
            self->terms[self->count++] = (walsh_term){.signature = signatures[cell]};
            *slot = (uint32_t)self->count;
        }
        self->terms[*slot - 1].weight += 1 - 2 * (int)(set >> cell & 1);
    }
}

bool walsh_add(walsh *self, search *run, const uint8_t *vector, const uint8_t *const *patterns,
               size_t size)
{
    for (size_t at = 0; at < size && search_spend(run, 8 * WALSH_WORK_PER_BYTE); at += 8) {
        if (make_room(self))
            add_word(self, vector, patterns, at);
        else
            run->out_of_memory = true;
    }
    return !search_is_over(run);
}

/* Whether every score is sure to fit 16 bits. */
static bool is_narrow(const walsh *self)
{
    int64_t magnitude = 0;
    for (size_t i = 0; i < self->count; i++)
        magnitude += abs(self->terms[i].weight);
    return magnitude <= INT16_MAX;
}

static uint64_t tile_work(const walsh *self, bool narrow)
{
    return self->count + (narrow ? NARROW_TILE_WORK : WIDE_TILE_WORK);
}

bool walsh_is_within(const walsh *self, uint64_t budget)
{
    return tile_work(self, is_narrow(self)) <= budget / tile_count(self->pattern_count);
}

/* The tile_peak kernel with 32-bit scores. */
static int32_t wide_tile_peak(walsh *self, uint64_t tile, size_t *place)
{
    const size_t size = self->pattern_count < TILE_BITS ? 1u << self->pattern_count : TILE_SIZE;
    int32_t *scores = memset(self->scores, 0, size * sizeof *scores);
    for (size_t i = 0; i < self->count; i++) {
        const walsh_term *term = &self->terms[i];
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
    size_t best = 0;
    for (size_t i = 1; i < size; i++)
        if (scores[i] > scores[best])
            best = i;
    if (place)
        *place = best;
    return scores[best];
}

static int32_t tile_peak(walsh *self, const search *run, bool narrow, uint64_t tile, size_t *place)
{
    if (narrow)
        return run->cpu->tile_peak(self->terms, self->count, tile, &self->lanes, place);
    return wide_tile_peak(self, tile, place);
}

/* Drops the terms whose cells cancel, and returns the score of the vector as it stands. */
static int32_t settle_terms(walsh *self)
{
    int32_t score = 0;
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        score += self->terms[i].weight;
        self->terms[kept] = self->terms[i];
        kept += self->terms[kept].weight != 0;
    }
    self->count = kept;
    return score;
}

walsh_choice walsh_choose(walsh *self, search *run, bool exhaustive)
{
    const int32_t first_score = settle_terms(self);
    const uint64_t tiles = tile_count(self->pattern_count), steps = run->steps;
    const bool narrow = is_narrow(self);
    uint64_t best_tile = 0, gain = 0;
    for (uint64_t tile = 0; tile < tiles && search_spend(run, tile_work(self, narrow)); tile++) {
        const int32_t peak = tile_peak(self, run, narrow, tile, NULL);
        if ((peak - first_score) / 2 > (int64_t)gain) {
            gain = (uint64_t)(peak - first_score) / 2;
            best_tile = tile;
        }
        if (exhaustive) {
            run->steps = steps - gain;
            run->fraction = (double)tile / (double)tiles;
        }
    }
    run->steps = steps;
    size_t place = 0;
    if (gain)
        tile_peak(self, run, narrow, best_tile, &place);
    return (walsh_choice){.combination = best_tile << TILE_BITS | place, .gain = gain};
}
