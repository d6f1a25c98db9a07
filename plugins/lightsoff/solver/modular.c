#include "modular.h"

#include <stdlib.h>
#include <string.h>

bool modular_is_unit(unsigned digit, unsigned modulus)
{
    if (digit == 0)
        return false;
    for (unsigned factor = 2; factor <= digit; factor++)
        if (digit % factor == 0 && modulus % factor == 0)
            return false;
    return true;
}

void modular_add(search *run, uint8_t *vector, const uint8_t *source, size_t size, uint8_t modulus,
                 unsigned times)
{
    for (unsigned i = 0; i < times; i++)
        run->cpu->add_digits(vector, vector, source, size, modulus);
    search_spend(run, times * addition_work(size));
}

void modular_cancel(search *run, uint8_t *vector, const uint8_t *source, size_t size,
                    uint8_t modulus, size_t place)
{
    for (unsigned times = 0; times < modulus; times++) {
        if ((vector[place] + times * source[place]) % modulus == 0) {
            modular_add(run, vector, source, size, modulus, times);
            return;
        }
    }
}

/* Adds a pattern to the walker, keeps the sum if it is the best so far, and returns its weight. */
static uint64_t step(modular_coset *self, search *run, uint8_t *walker, const uint8_t *pattern)
{
    const uint64_t weight =
        run->cpu->add_digits(walker, walker, pattern, self->space.size, self->modulus);
    if (weight < self->space.weight) {
        memcpy(self->space.best, walker, self->space.size);
        search_set_weight(run, &self->space, weight);
    }
    search_spend(run, addition_work(self->space.size));
    return weight;
}

/* UINT64_MAX if it is more than that. */
static uint64_t exhaust_work(const modular_coset *self)
{
    uint64_t work = addition_work(self->space.size);
    for (uint32_t i = 0; i < self->generator_count; i++)
        if (__builtin_mul_overflow(work, self->orders[i], &work))
            return UINT64_MAX;
    return work;
}

/* Counts through the generators, but adds only the one whose digit rises. The faster digits need no
 * reset, since they go through their whole subgroup from any start. */
typedef struct odometer {
    search_proof proof;
    modular_coset *solutions;
    uint64_t steps;     /* so far */
    uint64_t least;     /* of the weights that it has seen */
    uint8_t digits[64]; /* more than fit any budget */
    uint8_t walker[SOLVER_MAX_VARIANT_CELLS + BLOCK_BYTES];
} odometer;

static void save_odometer(const search_proof *proof, archive *state)
{
    const odometer *self = (const odometer *)proof;
    archive_put(state, self->steps);
    archive_put(state, self->least);
}

/* Moves it from the start to where it was saved. */
static void load_odometer(odometer *self, search *run, archive_reader *state, uint64_t total)
{
    const modular_coset *solutions = self->solutions;
    const uint64_t steps = archive_get(state, total - 1), least = archive_get(state, self->least);
    if (state->failed)
        return;
    self->steps = steps;
    self->least = least;
    for (uint64_t i = solutions->generator_count, turns = steps; i-- > 0;) {
        const uint64_t carries = turns / solutions->orders[i];
        self->digits[i] = (uint8_t)(turns % solutions->orders[i]);
        modular_add(run, self->walker, solutions->generators + i * solutions->space.size,
                    solutions->space.size, solutions->modulus,
                    (unsigned)((turns - carries) % solutions->modulus));
        turns = carries;
    }
}

static bool exhaust(search_space *space, search *run, uint64_t budget)
{
    modular_coset *self = (modular_coset *)space;
    const uint64_t work = exhaust_work(self), total = work / addition_work(self->space.size);
    search_expect(run, space, work);
    if (work > budget)
        return false;

    odometer at = {{PROOF_ODOMETER, .save = save_odometer}, self, .least = space->first_weight};
    memcpy(at.walker, space->first, space->size);
    archive_reader *saved = search_resumed(run, PROOF_ODOMETER);
    if (saved)
        load_odometer(&at, run, saved, total);
    search_expect(run, space, (total - at.steps) * addition_work(space->size));

    run->proof = &at.proof;
    while (at.steps + 1 < total && !search_is_over(run)) {
        uint32_t i = self->generator_count - 1;
        while (++at.digits[i] == self->orders[i])
            at.digits[i--] = 0;
        at.steps++;
        const uint64_t weight = step(self, run, at.walker, self->generators + i * self->space.size);
        /* Its first solution of a weight replaces one as light from the local search. */
        if (weight < at.least && weight == space->weight)
            memcpy(space->best, at.walker, space->size);
        at.least = least_of(at.least, weight);
        if (run->wants_pause)
            search_pause(run);
    }
    run->proof = NULL;
    return at.steps + 1 == total;
}

/* Picks a random cell of one pattern, and clears it in the other vectors. This is the information-
 * set decoding of decoder.h; the walker is the vector after the patterns. */
static void move_pivot(const modular_coset *self, search *run, uint8_t *vectors)
{
    const uint8_t *source =
        vectors + rng_below(&run->random, self->generator_count) * self->space.size;
    size_t cell = rng_below(&run->random, self->space.size);
    /* With a composite modulus, one pattern can be a multiple of another, and end up as zero. */
    for (size_t tried = 0; !source[cell]; cell = (cell + 1) % self->space.size)
        if (++tried == self->space.size)
            return;
    for (uint32_t i = 0; i <= self->generator_count; i++) {
        uint8_t *vector = vectors + i * self->space.size;
        if (vector != source)
            modular_cancel(run, vector, source, self->space.size, self->modulus, cell);
    }
}

/* Adds to the walker the best multiple of each pattern in turn. */
static void descend(modular_coset *self, search *run, const uint8_t *patterns, uint8_t *walker)
{
    for (uint32_t i = 0; i < self->generator_count && !search_is_over(run); i++) {
        const uint8_t *pattern = patterns + i * self->space.size;
        uint64_t least = UINT64_MAX;
        unsigned best = 0;
        for (unsigned times = 1; times <= self->modulus; times++) {
            const uint64_t weight = step(self, run, walker, pattern);
            if (weight <= least) {
                least = weight;
                best = times % self->modulus;
            }
        }
        modular_add(run, walker, pattern, self->space.size, self->modulus, best);
    }
}

static bool improve(search_space *space, search *run, uint64_t until)
{
    /* Pivoting spoils the generators for exhaust, so it works on a copy. */
    modular_coset *self = (modular_coset *)space;
    const size_t patterns_size = self->generator_count * self->space.size;
    uint8_t *patterns = search_need(run, blocks_new(patterns_size + 2 * self->space.size));
    if (!patterns)
        return false;
    uint8_t *walker = patterns + patterns_size, *spare = walker + self->space.size;
    memcpy(patterns, self->generators, patterns_size);
    memcpy(walker, self->space.best, self->space.size);
    while (run->work < until && self->space.weight > 0 && !search_is_over(run)) {
        move_pivot(self, run, patterns);
        descend(self, run, patterns, memcpy(spare, walker, self->space.size));
        descend(self, run, patterns, memcpy(spare, self->space.best, self->space.size));
        search_pause(run);
    }
    free(patterns);
    return self->space.weight == 0;
}

const search_space modular_space = {.exhaust = exhaust, .improve = improve};
