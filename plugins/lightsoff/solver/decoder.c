#include "decoder.h"

#include "exhaust.h"

enum {
    ROUND_PATTERNS = 18, /* a step of the search tries all combinations of this many */
    ROUND_PIVOTS = 16,
};

typedef struct decoder {
    coset *solutions;
    search *run;
    uint8_t *basis; /* a copy, since pivoting recombines it */
    uint8_t *walker;
    uint8_t *trial;
    const uint8_t *empty;
    uint8_t *used; /* cells that may not become pivots */
    uint32_t next; /* the pattern whose pivot is the oldest */
} decoder;

static uint8_t *pattern_at(const decoder *self, uint32_t index)
{
    return self->basis + index * self->solutions->space.size;
}

/* Finds an unused cell of a pattern, looking from a random place on. */
static bool find_pivot(decoder *self, uint32_t index, size_t *cell)
{
    const size_t size = self->solutions->space.size,
                 first = rng_below(&self->run->random, size * 8);
    const uint8_t *bits = pattern_at(self, index);
    for (size_t i = 0; i < size; i++) {
        const size_t at = (first / 8 + i) % size;
        const unsigned unused = bits[at] & ~self->used[at];
        if (unused) {
            *cell = at * 8 + (first + __builtin_ctz((unused | unused << 8) >> first % 8)) % 8;
            return true;
        }
    }
    return false;
}

static bool add_if_covered(decoder *self, uint8_t *vector, const uint8_t *source, size_t cell)
{
    if (!vector_has_cell(vector, cell))
        return true;
    self->run->cpu->add_bits(vector, vector, source, self->solutions->space.size);
    return search_spend(self->run, addition_work(self->solutions->space.size));
}

/* Gives a pattern a new pivot. Returns false if it has no unused cell or the search must end. */
static bool move_pivot(decoder *self, uint32_t index, size_t *cell)
{
    if (!find_pivot(self, index, cell))
        return false;
    const uint8_t *source = pattern_at(self, index);
    for (uint32_t i = 0; i < self->solutions->dimension; i++)
        if (i != index && !add_if_covered(self, pattern_at(self, i), source, *cell))
            return false;
    return add_if_covered(self, self->walker, source, *cell);
}

/* The weight of a vector plus a pattern. */
static uint64_t weigh(decoder *self, const uint8_t *vector, const uint8_t *other)
{
    search_spend(self->run, addition_work(self->solutions->space.size));
    return self->run->cpu->add_bits(NULL, vector, other, self->solutions->space.size);
}

/* Lists the patterns that give the lightest sums with a vector, and returns how many. */
static uint32_t shortlist(decoder *self, const uint8_t *vector, const uint8_t **patterns)
{
    uint64_t weights[ROUND_PATTERNS + 1];
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->solutions->dimension && !search_is_over(self->run); i++) {
        const uint64_t weight = weigh(self, vector, pattern_at(self, i));
        uint32_t at = count;
        for (; at > 0 && weights[at - 1] > weight; at--) {
            weights[at] = weights[at - 1];
            patterns[at] = patterns[at - 1];
        }
        weights[at] = weight;
        patterns[at] = pattern_at(self, i);
        count += count < ROUND_PATTERNS;
    }
    return count;
}

/* Adds the best combination of the most promising patterns to a vector, and returns the gain. */
static uint64_t descend(decoder *self, uint8_t *vector)
{
    const coset *solutions = self->solutions;
    const uint8_t *patterns[ROUND_PATTERNS + 1];
    walsh_begin(solutions->transform, shortlist(self, vector, patterns));
    if (!walsh_add(solutions->transform, self->run, vector, patterns, solutions->space.size))
        return 0;
    const walsh_choice choice = walsh_choose(solutions->transform, self->run);
    for (uint64_t rest = choice.combination; rest; rest &= rest - 1)
        self->run->cpu->add_bits(vector, vector, patterns[__builtin_ctzll(rest)],
                                 solutions->space.size);
    return choice.gain;
}

/* Makes a solution plus a pattern the best, if it is lighter. */
static void offer(decoder *self, const uint8_t *vector, const uint8_t *other)
{
    coset *solutions = self->solutions;
    const uint64_t weight = weigh(self, vector, other);
    if (weight < solutions->space.weight) {
        self->run->cpu->add_bits(solutions->space.best, vector, other, solutions->space.size);
        search_set_weight(self->run, &solutions->space, weight);
    }
}

/* Offers the walker, and everything one pattern away. Returns false if the search must end. */
static bool offer_neighbours(decoder *self)
{
    offer(self, self->walker, self->empty);
    for (uint32_t i = 0; i < self->solutions->dimension && !search_is_over(self->run); i++)
        offer(self, self->walker, pattern_at(self, i));
    search_pause(self->run);
    return !search_is_over(self->run);
}

/* One round. The transform does best where all solutions are heavy, and trying many sets of pivots
 * where one is far lighter than the rest. Which holds is unknown, so they share the work. */
static void wander(decoder *self, uint64_t end)
{
    coset *solutions = self->solutions;
    search *run = self->run;
    for (uint64_t gain; run->work < end && (gain = descend(self, solutions->space.best)) > 0;)
        search_set_weight(run, &solutions->space, solutions->space.weight - gain);
    if (run->work >= end)
        return;

    const uint64_t before = run->work;
    descend(self, memcpy(self->trial, self->walker, solutions->space.size));
    offer(self, self->trial, self->empty);

    const uint64_t until = run->work + (run->work - before);
    do {
        size_t cell;
        for (int i = 0; i < ROUND_PIVOTS; i++)
            move_pivot(self, self->next++ % solutions->dimension, &cell);
    } while (offer_neighbours(self) && run->work < until);
}

/* Proves a very light solution. If m sets of pivots share no cell, a solution of fewer than 2 m
 * presses has at most one in some set, and so is that set's walker or one pattern away from it. */
static bool prove(decoder *self, uint64_t until)
{
    coset *solutions = self->solutions;
    for (uint64_t sets = 0; 2 * sets < solutions->space.weight; sets++) {
        for (uint32_t i = 0; i < solutions->dimension; i++) {
            size_t cell;
            if (self->run->work >= until || !move_pivot(self, i, &cell))
                return false;
            self->used[cell / 8] |= 1 << cell % 8;
        }
        if (!offer_neighbours(self))
            return false;
        search_raise_bound(self->run, &solutions->space,
                           least_of(2 * (sets + 1), solutions->space.weight));
    }
    return true;
}

static bool improve(search_space *space, search *run, uint64_t until)
{
    coset *self = (coset *)space;
    const size_t size = space->size;
    if (run->work + walsh_least_work(ROUND_PATTERNS, size) > until)
        return false;
    uint8_t *memory = search_need(run, blocks_new((4 + self->dimension) * size));
    if (!memory)
        return false;
    decoder state = {.solutions = self,
                     .run = run,
                     .walker = memory,
                     .trial = memory + size,
                     .empty = memory + 2 * size,
                     .used = memory + 3 * size,
                     .basis = memory + 4 * size};
    memcpy(state.basis, self->basis, self->dimension * size);
    memcpy(state.walker, space->best, size);

    const uint64_t allowance = until - run->work;
    const bool may_prove = space->weight <= 2 * (size * 8 / self->dimension);
    const bool proven = may_prove && prove(&state, until);
    memset(state.used, 0, size);
    for (until = run->work + allowance; !proven && run->work < until && !search_is_over(run);)
        wander(&state, until);
    free(memory);
    return proven;
}

const search_space decoder_space = {.exhaust = exhaust_coset, .improve = improve};
