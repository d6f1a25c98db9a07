#include "lightsoff_baselines.h"

#include <m4ri/m4ri.h>
#include <stdlib.h>

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        abort();
    return memory;
}

struct dense_system {
    mzd_t *matrix, *right_side;
    mzd_t *factors, *solution; /* copies of those two, which M4RI overwrites */
};

/* M4RI's own randomiser has no seed but the C library's. */
static word random_word(void *state)
{
    return (word)jrand48(state) << 32 ^ (uint32_t)jrand48(state);
}

dense_system *dense_system_new(int n, uint64_t seed)
{
    unsigned short state[3] = {seed, seed >> 16, seed >> 32};
    dense_system *self = allocate(sizeof *self);
    mzd_t *planted = mzd_init(n, 1);
    self->matrix = mzd_init(n, n);
    mzd_randomize_custom(planted, random_word, state);
    mzd_randomize_custom(self->matrix, random_word, state);
    self->right_side = mzd_mul_naive(NULL, self->matrix, planted);
    self->factors = mzd_copy(NULL, self->matrix);
    self->solution = mzd_copy(NULL, self->right_side);
    mzd_free(planted);
    return self;
}

void dense_system_destroy(dense_system *self)
{
    mzd_free(self->matrix);
    mzd_free(self->right_side);
    mzd_free(self->factors);
    mzd_free(self->solution);
    free(self);
}

void dense_system_solve(dense_system *self)
{
    /* Its fastest form: the default cut-off, and no test for a contradiction. */
    mzd_solve_left(self->factors, self->solution, 0, 0);
}

bool dense_system_check(const dense_system *self)
{
    mzd_t *product = mzd_mul_naive(NULL, self->matrix, self->solution);
    const bool equal = mzd_equal(product, self->right_side);
    mzd_free(product);
    return equal;
}

enum { MAX_SIDE = 32, WORDS = MAX_SIDE * MAX_SIDE / 64 };

/* Presses, packed with no gaps, and the lights that they leave in the bottom row. */
typedef struct pattern {
    uint64_t words[WORDS];
    uint64_t residue;
} pattern;

struct gray_walk {
    pattern solution;
    pattern quiet[MAX_SIDE];
    int nullity;
};

static pattern chase(int rows, int columns, const uint8_t *lights, uint64_t first_row)
{
    pattern result = {0};
    uint64_t above = 0, row = first_row;
    for (int top = 0; top < rows * columns; top += columns) {
        uint64_t below = (above ^ row ^ row << 1 ^ row >> 1) & ((UINT64_C(1) << columns) - 1);
        for (int column = 0, cell = top; column < columns; column++, cell++) {
            result.words[cell / 64] |= (row >> column & 1) << cell % 64;
            below ^= (uint64_t)(lights && lights[cell]) << column;
        }
        above = row;
        row = below;
    }
    result.residue = row;
    return result;
}

/* pivots[i] is empty, or the lowest bit of its residue is i. */
static void eliminate(pattern *self, const pattern *pivots)
{
    for (int bit = 0; bit < MAX_SIDE; bit++) {
        if (!(self->residue >> bit & 1))
            continue;
        self->residue ^= pivots[bit].residue;
        for (int i = 0; i < WORDS; i++)
            self->words[i] ^= pivots[bit].words[i];
    }
}

gray_walk *gray_walk_new(int rows, int columns, const uint8_t *lights)
{
    gray_walk *self = allocate(sizeof *self);
    pattern pivots[MAX_SIDE] = {0};
    for (int column = 0; column < columns; column++) {
        pattern next = chase(rows, columns, NULL, UINT64_C(1) << column);
        eliminate(&next, pivots);
        if (next.residue)
            pivots[__builtin_ctzll(next.residue)] = next;
        else
            self->quiet[self->nullity++] = next;
    }
    self->solution = chase(rows, columns, lights, 0);
    eliminate(&self->solution, pivots);
    if (!self->solution.residue)
        return self;
    free(self);
    return NULL;
}

void gray_walk_destroy(gray_walk *self)
{
    free(self);
}

#if defined(__x86_64__)
__attribute__((target("popcnt")))
#endif
unsigned
gray_walk_fewest(const gray_walk *self)
{
    pattern presses = self->solution;
    unsigned fewest = UINT32_MAX;
    /* The last step of the cycle leads back to the start, which is weighed then. */
    const uint64_t count = UINT64_C(1) << self->nullity;
    for (uint64_t step = 1; step <= count; step++) {
        const uint64_t *quiet = self->quiet[__builtin_ctzll(step | count >> 1)].words;
        unsigned weight = 0;
#pragma GCC unroll 16
        for (int i = 0; i < WORDS; i++) {
            presses.words[i] ^= quiet[i];
            weight += (unsigned)__builtin_popcountll(presses.words[i]);
        }
        fewest = weight < fewest ? weight : fewest;
    }
    return fewest;
}
