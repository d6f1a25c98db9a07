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
        run->cpu->add_digits(walker, walker, pattern, self->size, self->modulus);
    if (weight < self->space.weight) {
        memcpy(self->best, walker, self->size);
        search_set_weight(run, &self->space, weight);
    }
    search_spend(run, addition_work(self->size));
    return weight;
}

/* UINT64_MAX if it is more than that. */
static uint64_t exhaust_work(const modular_coset *self)
{
    uint64_t work = addition_work(self->size);
    for (uint32_t i = 0; i < self->generator_count; i++)
        if (__builtin_mul_overflow(work, self->orders[i], &work))
            return UINT64_MAX;
    return work;
}

/* Counts through the generators like an odometer, but adds only the one whose digit rises. The
 * faster digits need no reset, since they go through their whole subgroup from any start. */
static bool exhaust(search_space *space, search *run, uint64_t budget)
{
    modular_coset *self = (modular_coset *)space;
    const uint64_t work = exhaust_work(self), total = work / addition_work(self->size);
    search_expect(run, space, work);
    if (work > budget)
        return false;

    uint8_t walker[SOLVER_MAX_VARIANT_CELLS + BLOCK_BYTES];
    uint8_t digits[64] = {0}; /* more than fit any budget */
    memcpy(walker, self->best, self->size);
    for (uint64_t visited = 1; visited < total; visited++) {
        uint32_t i = self->generator_count - 1;
        while (++digits[i] == self->orders[i])
            digits[i--] = 0;
        step(self, run, walker, self->generators + i * self->size);
        if (search_is_over(run))
            return false;
    }
    return true;
}

/* Picks a random cell of one pattern, and clears it in the other vectors. This is the information-
 * set decoding of decoder.h; the walker is the vector after the patterns. */
static void move_pivot(const modular_coset *self, search *run, uint8_t *vectors)
{
    const uint8_t *source = vectors + rng_below(&run->random, self->generator_count) * self->size;
    size_t cell = rng_below(&run->random, self->size);
    /* With a composite modulus, one pattern can be a multiple of another, and end up as zero. */
    for (size_t tried = 0; !source[cell]; cell = (cell + 1) % self->size)
        if (++tried == self->size)
            return;
    for (uint32_t i = 0; i <= self->generator_count; i++) {
        uint8_t *vector = vectors + i * self->size;
        if (vector != source)
            modular_cancel(run, vector, source, self->size, self->modulus, cell);
    }
}

/* Adds to the walker the best multiple of each pattern in turn. */
static void descend(modular_coset *self, search *run, const uint8_t *patterns, uint8_t *walker)
{
    for (uint32_t i = 0; i < self->generator_count && !search_is_over(run); i++) {
        const uint8_t *pattern = patterns + i * self->size;
        uint64_t least = UINT64_MAX;
        unsigned best = 0;
        for (unsigned times = 1; times <= self->modulus; times++) {
            const uint64_t weight = step(self, run, walker, pattern);
            if (weight <= least) {
                least = weight;
                best = times % self->modulus;
            }
        }
        modular_add(run, walker, pattern, self->size, self->modulus, best);
    }
}

static bool improve(search_space *space, search *run, uint64_t until)
{
    /* Pivoting spoils the generators for exhaust, so it works on a copy. */
    modular_coset *self = (modular_coset *)space;
    const size_t patterns_size = self->generator_count * self->size;
    uint8_t *patterns = search_need(run, blocks_new(patterns_size + 2 * self->size));
    if (!patterns)
        return false;
    uint8_t *walker = patterns + patterns_size, *spare = walker + self->size;
    memcpy(patterns, self->generators, patterns_size);
    memcpy(walker, self->best, self->size);
    while (run->work < until && self->space.weight > 0 && !search_is_over(run)) {
        move_pivot(self, run, patterns);
        descend(self, run, patterns, memcpy(spare, walker, self->size));
        descend(self, run, patterns, memcpy(spare, self->best, self->size));
    }
    free(patterns);
    return self->space.weight == 0;
}

const search_space modular_space = {.exhaust = exhaust, .improve = improve};
