#include "coset.h"

/* Up to this dimension, trying each solution in turn beats the transform. */
enum { MOST_WALKED = 8 };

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

bool coset_exhaust(search_space *space, search *run, uint64_t budget)
{
    coset *self = (coset *)space;
    const bool walking = self->dimension <= MOST_WALKED;
    if (budget < (walking ? addition_work(self->size) << self->dimension
                          : walsh_least_work(self->dimension, self->size)))
        return false;

    const uint8_t *patterns[WALSH_MAX_PATTERNS];
    for (uint32_t i = 0; i < self->dimension; i++)
        patterns[i] = coset_pattern(self, i);
    if (!walking) {
        walsh_begin(self->transform, self->dimension);
        if (!walsh_add(self->transform, run, self->best, patterns, self->size) ||
            !walsh_is_within(self->transform, budget))
            return false;
    }
    const walsh_choice choice =
        walking ? walk(self, run, patterns) : walsh_choose(self->transform, run, true);
    coset_add_combination(self, run, self->best, patterns, choice.combination);
    coset_set_weight(self, run, self->weight - choice.gain);
    return !search_is_over(run);
}
