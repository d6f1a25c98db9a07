/* There are three ways to a proof. A few solutions are tried in turn, more are weighed all at once
 * by the transform of walsh.h, and still more are searched by classes, where that applies. */
#include "coset.h"

#include "classes.h"

enum {
    MOST_WALKED = 8, /* the highest dimension at which trying each solution beats the transform */
    CLASSES_LEAST_GAIN = 8,
    /* A search by classes soon finds better solutions than the local search does, so goal=fewest
     * begins it while the budget is still this many times too small. */
    CLASSES_HEAD_START = 16,
};

uint64_t coset_least_work(uint32_t dimension, size_t size)
{
    return dimension <= MOST_WALKED ? addition_work(size) << dimension
                                    : walsh_least_work(dimension, size);
}

bool coset_wants_classes(uint32_t dimension, size_t size)
{
    return dimension > TILE_BITS && classes_least_work(dimension, size) <
                                        coset_least_work(dimension, size) / CLASSES_LEAST_GAIN;
}

static void take(coset *self, search *run, coset_choice choice)
{
    for (uint32_t i = 0; choice.patterns; i++, choice.patterns >>= 1)
        if (choice.patterns & 1)
            run->cpu->add_bits(self->best, self->best, coset_pattern(self, i), self->size);
    search_set_weight(run, &self->space, self->space.weight - choice.gain);
}

/* Visits every solution in Gray-code order, and returns the way from the last to the best. */
static coset_choice walk(coset *self, search *run)
{
    uint64_t here = 0, best = 0, least = self->space.weight;
    for (uint32_t step = 1; step < 1u << self->dimension; step++) {
        if (!search_spend(run, addition_work(self->size)))
            break;
        const int index = __builtin_ctz(step);
        const uint64_t weight =
            run->cpu->add_bits(self->best, self->best, coset_pattern(self, index), self->size);
        here ^= 1u << index;
        if (weight < least) {
            least = weight;
            best = here;
        }
    }
    return (coset_choice){here ^ best, self->space.weight - least};
}

/* Weighs every solution if the budget allows, and then replaces `choice` unless that is better.
 * Returns true if it has weighed them all. */
static bool weigh_all(coset *self, search *run, uint64_t budget, coset_choice *choice)
{
    const uint64_t least = coset_least_work(self->dimension, self->size);
    if (least == UINT64_MAX || least > budget || search_is_over(run))
        return false;
    if (self->dimension <= MOST_WALKED) {
        *choice = walk(self, run);
        return !search_is_over(run);
    }

    const uint8_t *patterns[WALSH_MAX_PATTERNS];
    for (uint32_t i = 0; i < self->dimension; i++)
        patterns[i] = coset_pattern(self, i);
    walsh_begin(self->transform, self->dimension);
    if (!walsh_add(self->transform, run, self->best, patterns, self->size) ||
        !walsh_is_within(self->transform, budget))
        return false;
    const walsh_choice best = walsh_choose(self->transform, run, &self->space);
    if (best.gain >= choice->gain)
        *choice = (coset_choice){best.combination, best.gain};
    return !search_is_over(run);
}

/* A board with very many equally good solutions can make the search by classes slower than the
 * transform. So it gets a quarter of what that would cost, and after that the transform takes over.
 */
static bool search_by_classes(coset *self, search *run, uint64_t budget, coset_choice *choice)
{
    const bool is_patient = run->options->goal == SOLVER_GOAL_FEWEST;
    const uint64_t least = classes_least_work(self->dimension, self->size);
    search_expect(run, &self->space, classes_usual_work(self->dimension, self->size));
    if (least > (is_patient ? budget * CLASSES_HEAD_START : budget / 2))
        return weigh_all(self, run, budget, choice);

    const uint64_t share = coset_least_work(self->dimension, self->size) / 4;
    const uint64_t until = run->work + (is_patient ? share : least_of(share, budget));
    const classes_result found = classes_search(self, run, until, CLASSES_LIST_BITS);
    *choice = found.choice;
    self->classes = NULL;
    return found.is_complete ||
           weigh_all(self, run, is_patient && found.applies ? UINT64_MAX : budget, choice);
}

bool coset_exhaust(search_space *space, search *run, uint64_t budget)
{
    coset *self = (coset *)space;
    coset_choice choice = {0};
    search_expect(run, space, coset_least_work(self->dimension, self->size));
    const bool proven = self->classes && coset_wants_classes(self->dimension, self->size)
                            ? search_by_classes(self, run, budget, &choice)
                            : weigh_all(self, run, budget, &choice);
    take(self, run, choice);
    return proven;
}
