/* There are three ways to a proof. A few solutions are tried in turn, more are weighed all at once
 * by the transform of walsh.h, and still more are searched by classes, where that applies. */
#include "exhaust.h"

#include "classes.h"

enum {
    MOST_WALKED = 8, /* the highest dimension at which trying each solution beats the transform */
    CLASSES_LEAST_GAIN = 5,
    /* A search by classes soon finds better solutions than the local search does, so goal=fewest
     * begins it while the budget is still this many times too small. */
    CLASSES_HEAD_START = 16,
};

uint64_t exhaust_least_work(uint32_t dimension, size_t size)
{
    return dimension <= MOST_WALKED ? addition_work(size) << dimension
                                    : walsh_least_work(dimension, size);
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

/* Feeds all the patterns to the transform, unless even its least work is past the budget. Returns
 * the work that is then left, or else UINT64_MAX. */
static uint64_t feed_transform(coset *self, search *run, uint64_t budget)
{
    const uint64_t least = walsh_least_work(self->dimension, self->size);
    if (least == UINT64_MAX || least > budget)
        return UINT64_MAX;
    const uint8_t *patterns[WALSH_MAX_PATTERNS];
    for (uint32_t i = 0; i < self->dimension; i++)
        patterns[i] = coset_pattern(self, i);
    walsh_begin(self->transform, self->dimension);
    return walsh_add(self->transform, run, self->best, patterns, self->size)
               ? walsh_work(self->transform)
               : UINT64_MAX;
}

/* If its work is within the budget, runs the transform and replaces `choice` unless that is better.
 * Returns true if it has weighed every solution. */
static bool weigh_all(coset *self, search *run, uint64_t work, uint64_t budget,
                      coset_choice *choice)
{
    if (work == UINT64_MAX || work > budget)
        return false;
    const walsh_choice best = walsh_choose(self->transform, run, &self->space);
    if (best.gain >= choice->gain)
        *choice = (coset_choice){best.combination, best.gain};
    return !search_is_over(run);
}

static bool prefers_classes(const coset *self, uint64_t transform_work)
{
    return self->classes &&
           classes_least_work(self->dimension, self->size) < transform_work / CLASSES_LEAST_GAIN;
}

/* A board with very many equally good solutions can make the search by classes slower than the
 * transform. So it gets half of what that would cost, and after that the transform takes over.
 */
static bool search_by_classes(coset *self, search *run, uint64_t transform_work, uint64_t budget,
                              coset_choice *choice)
{
    const bool is_patient = run->options->goal == SOLVER_GOAL_FEWEST;
    const uint64_t least = classes_least_work(self->dimension, self->size);
    search_expect(run, &self->space, classes_usual_work(self->dimension, self->size));
    if (least > (is_patient ? budget * CLASSES_HEAD_START : budget / 2))
        return false;

    const uint64_t share = is_patient ? transform_work / 2 : least_of(transform_work / 2, budget);
    const classes_result found = classes_search(self, run, run->work + share, CLASSES_LIST_BITS);
    *choice = found.choice;
    self->classes = NULL;
    if (found.is_complete)
        return true;
    if (is_patient && found.applies)
        budget = UINT64_MAX;
    return weigh_all(self, run, feed_transform(self, run, budget), budget, choice);
}

static bool choose(coset *self, search *run, uint64_t budget, coset_choice *choice)
{
    const uint64_t least = exhaust_least_work(self->dimension, self->size);
    search_expect(run, &self->space, least);
    if (self->dimension <= MOST_WALKED) {
        if (least <= budget)
            *choice = walk(self, run);
        return least <= budget && !search_is_over(run);
    }
    if (prefers_classes(self, least))
        return search_by_classes(self, run, least, budget, choice);

    /* On a large board the transform can cost far more than its least. Only feeding it tells. */
    const uint64_t work = feed_transform(self, run, budget);
    if (work != UINT64_MAX && prefers_classes(self, work))
        return search_by_classes(self, run, work, budget, choice);
    return weigh_all(self, run, work, budget, choice);
}

bool exhaust_coset(search_space *space, search *run, uint64_t budget)
{
    coset *self = (coset *)space;
    coset_choice choice = {0};
    const bool proven = choose(self, run, budget, &choice);
    take(self, run, choice);
    return proven;
}
