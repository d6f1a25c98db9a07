#include "coset.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_WALKED = 8, /* up to this dimension, trying each solution in turn beats the transform */
    ROUND_PATTERNS = 18, /* a step of the local search tries all combinations of this many */
    ROUND_PIVOTS = 16,
};

static uint8_t *pattern(const coset *self, uint32_t index)
{
    return self->basis + index * self->size;
}

static void set_weight(coset *self, search *run, uint64_t weight)
{
    run->steps -= self->weight - weight;
    self->weight = weight;
}

static void add_combination(const coset *self, search *run, uint8_t *vector,
                            const uint8_t *const *patterns, uint64_t combination)
{
    for (; combination; combination &= combination - 1)
        run->cpu->add_bits(vector, vector, patterns[__builtin_ctzll(combination)], self->size);
}

/* Visits every solution in Gray-code order, and returns the way from the last to the best. */
static walsh_choice walk(coset *self, search *run, const uint8_t *const *patterns)
{
    uint64_t here = 0, best = 0, least = self->weight;
    for (uint32_t step = 1; step < 1u << self->dimension; step++) {
        if (!search_spend(run, addition_work(self->size)))
            break;
        const int index = __builtin_ctz(step);
        const uint64_t weight =
            run->cpu->add_bits(self->best, self->best, patterns[index], self->size);
        here ^= 1u << index;
        if (weight < least) {
            least = weight;
            best = here;
        }
    }
    return (walsh_choice){.combination = here ^ best, .gain = self->weight - least};
}

static bool exhaust(search_space *space, search *run, uint64_t budget)
{
    coset *self = (coset *)space;
    const bool walking = self->dimension <= MOST_WALKED;
    if (budget < (walking ? addition_work(self->size) << self->dimension
                          : walsh_least_work(self->dimension, self->size)))
        return false;

    const uint8_t *patterns[WALSH_MAX_PATTERNS];
    for (uint32_t i = 0; i < self->dimension; i++)
        patterns[i] = pattern(self, i);
    if (!walking) {
        walsh_begin(self->transform, self->dimension);
        if (!walsh_add(self->transform, run, self->best, patterns, self->size) ||
            !walsh_is_within(self->transform, budget))
            return false;
    }
    const walsh_choice choice =
        walking ? walk(self, run, patterns) : walsh_choose(self->transform, run, true);
    add_combination(self, run, self->best, patterns, choice.combination);
    set_weight(self, run, self->weight - choice.gain);
    return !search_is_over(run);
}

/* The local search is information-set decoding. Once each pattern of the basis has a *pivot*, a
 * cell that no other covers, a solution is fixed by its presses at the pivots. A light solution
 * has few there, so it lies a few patterns away from the *walker*, the solution that has none. */
typedef struct decoder {
    coset *solutions;
    search *run;
    uint8_t *walker;
    uint8_t *used; /* cells that may not become pivots */
} decoder;

static bool has_cell(const uint8_t *vector, size_t cell)
{
    return vector[cell / 8] >> cell % 8 & 1;
}

/* Finds an unused cell of a pattern, looking from a random place on. */
static bool find_pivot(decoder *self, uint32_t index, size_t *cell)
{
    const size_t size = self->solutions->size, first = rng_below(&self->run->random, size * 8);
    const uint8_t *bits = pattern(self->solutions, index);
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
    if (!has_cell(vector, cell))
        return true;
    self->run->cpu->add_bits(vector, vector, source, self->solutions->size);
    return search_spend(self->run, addition_work(self->solutions->size));
}

/* Gives a pattern a new pivot. Returns false if it has no unused cell or the search must end. */
static bool move_pivot(decoder *self, uint32_t index, size_t *cell)
{
    if (!find_pivot(self, index, cell))
        return false;
    const uint8_t *source = pattern(self->solutions, index);
    for (uint32_t i = 0; i < self->solutions->dimension; i++)
        if (i != index && !add_if_covered(self, pattern(self->solutions, i), source, *cell))
            return false;
    return add_if_covered(self, self->walker, source, *cell);
}

/* The weight of a vector plus a pattern. */
static uint64_t weigh(decoder *self, const uint8_t *vector, const uint8_t *other)
{
    search_spend(self->run, addition_work(self->solutions->size));
    return self->run->cpu->add_bits(NULL, vector, other, self->solutions->size);
}

/* Lists the patterns that give the lightest sums with a vector, and returns how many. */
static uint32_t shortlist(decoder *self, const uint8_t *vector, const uint8_t **patterns)
{
    uint64_t weights[ROUND_PATTERNS + 1];
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->solutions->dimension && !search_is_over(self->run); i++) {
        const uint64_t weight = weigh(self, vector, pattern(self->solutions, i));
        uint32_t at = count;
        for (; at > 0 && weights[at - 1] > weight; at--) {
            weights[at] = weights[at - 1];
            patterns[at] = patterns[at - 1];
        }
        weights[at] = weight;
        patterns[at] = pattern(self->solutions, i);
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
    if (!walsh_add(solutions->transform, self->run, vector, patterns, solutions->size))
        return 0;
    const walsh_choice choice = walsh_choose(solutions->transform, self->run, false);
    add_combination(solutions, self->run, vector, patterns, choice.combination);
    return choice.gain;
}

/* Makes the walker plus a pattern the best solution, if it is lighter. */
static void offer(decoder *self, const uint8_t *other)
{
    coset *solutions = self->solutions;
    const uint64_t weight = weigh(self, self->walker, other);
    if (weight < solutions->weight) {
        self->run->cpu->add_bits(solutions->best, self->walker, other, solutions->size);
        set_weight(solutions, self->run, weight);
    }
}

static void wander(decoder *self, const uint8_t *empty)
{
    coset *solutions = self->solutions;
    size_t cell;
    for (int i = 0; i < ROUND_PIVOTS; i++)
        move_pivot(self, rng_below(&self->run->random, solutions->dimension), &cell);
    descend(self, self->walker);
    offer(self, empty);
    set_weight(solutions, self->run, solutions->weight - descend(self, solutions->best));
}

/* Proves a very light solution. If m sets of pivots share no cell, a solution of fewer than 2 m
 * presses has at most one in some set, and so is that set's walker or one pattern away from it. */
static bool prove(decoder *self, const uint8_t *empty, uint64_t until)
{
    coset *solutions = self->solutions;
    for (uint64_t sets = 0; 2 * sets < solutions->weight; sets++) {
        for (uint32_t i = 0; i < solutions->dimension; i++) {
            size_t cell;
            if (self->run->work >= until || !move_pivot(self, i, &cell))
                return false;
            self->used[cell / 8] |= 1 << cell % 8;
        }
        offer(self, empty);
        for (uint32_t i = 0; i < solutions->dimension; i++) {
            if (search_is_over(self->run))
                return false;
            offer(self, pattern(solutions, i));
        }
    }
    return true;
}

static bool improve(search_space *space, search *run, uint64_t until)
{
    coset *self = (coset *)space;
    uint8_t *memory = blocks_new(3 * self->size);
    if (!memory) {
        run->out_of_memory = true;
        return false;
    }
    const uint8_t *empty = memory + 2 * self->size;
    decoder state = {.solutions = self, .run = run, .walker = memory, .used = memory + self->size};
    memcpy(state.walker, self->best, self->size);

    const uint64_t allowance = until - run->work;
    const bool may_prove = self->weight <= 2 * (self->size * 8 / self->dimension);
    const bool proven = may_prove && prove(&state, empty, until);
    memset(state.used, 0, self->size);
    for (until = run->work + allowance; !proven && run->work < until && !search_is_over(run);)
        wander(&state, empty);
    free(memory);
    return proven;
}

const search_space coset_space = {.exhaust = exhaust, .improve = improve};
