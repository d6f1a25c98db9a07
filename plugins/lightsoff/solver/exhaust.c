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

/* Visits every solution in Gray-code order, and then goes from the last to the best. */
static bool walk(coset *self, search *run)
{
    search_space *space = &self->space;
    uint32_t here = 0, best = 0;
    uint64_t least = space->weight;
    for (uint32_t step = 1; step < 1u << self->dimension; step++) {
        if (!search_spend(run, addition_work(space->size)))
            break;
        const int index = __builtin_ctz(step);
        const uint64_t weight =
            run->cpu->add_bits(space->best, space->best, coset_pattern(self, index), space->size);
        here ^= 1u << index;
        if (weight < least) {
            least = weight;
            best = here;
        }
    }
    for (uint32_t way = here ^ best; way; way &= way - 1)
        run->cpu->add_bits(space->best, space->best, coset_pattern(self, __builtin_ctz(way)),
                           space->size);
    search_set_weight(run, space, least);
    return !search_is_over(run);
}

/* Feeds all the patterns to the transform, unless even its least work is past the budget. Returns
 * the work that is then left, or else UINT64_MAX. */
static uint64_t feed_transform(coset *self, search *run, uint64_t budget)
{
    const uint64_t least = walsh_least_work(self->dimension, self->space.size);
    if (least == UINT64_MAX || least > budget)
        return UINT64_MAX;
    const uint8_t *patterns[WALSH_MAX_PATTERNS];
    for (uint32_t i = 0; i < self->dimension; i++)
        patterns[i] = coset_pattern(self, i);
    walsh_begin(self->transform, self->dimension);
    return walsh_add(self->transform, run, self->space.first, patterns, self->space.size)
               ? walsh_work(self->transform)
               : UINT64_MAX;
}

static void take(search_space *space, search *run, walsh_choice choice)
{
    coset_take((coset *)space, run, (coset_choice){choice.combination, choice.gain});
}

static bool fits(uint64_t work, uint64_t budget)
{
    return work != UINT64_MAX && work <= budget;
}

static bool prefers_classes(const coset *self, uint64_t transform_work)
{
    return self->classes && classes_least_work(self->dimension, self->space.size) <
                                transform_work / CLASSES_LEAST_GAIN;
}

/* A board with very many equally good solutions can make the search by classes slower than the
 * transform. So it gets half of what that would cost, and after that the transform takes over.
 */
static bool search_by_classes(coset *self, search *run, uint64_t transform_work, uint64_t budget)
{
    const bool is_patient = run->options->goal == SOLVER_GOAL_FEWEST;
    const uint64_t least = classes_least_work(self->dimension, self->space.size);
    const uint64_t usual = classes_usual_work(self->dimension, self->space.size);
    const unsigned saving = usual == UINT64_MAX ? 1 : symmetry_count(&self->mirrors);
    search_expect(run, &self->space, usual / saving);
    if (is_patient ? least / saving > budget * CLASSES_HEAD_START : least > budget / 2)
        return false;

    const uint64_t share = is_patient ? transform_work / 2 : least_of(transform_work / 2, budget);
    const classes_result found = classes_search(self, run, run->work + share, CLASSES_LIST_BITS);
    self->classes = NULL;
    if (is_patient && found.applies)
        budget = UINT64_MAX;
    const bool hands_over = !found.is_complete && fits(feed_transform(self, run, budget), budget);
    /* Without patience, to take a choice would also change the first solution. */
    if (is_patient || !hands_over)
        coset_take(self, run, found.choice);
    return hands_over ? walsh_prove(self->transform, run, &self->space, take) : found.is_complete;
}

bool exhaust_coset(search_space *space, search *run, uint64_t budget)
{
    coset *self = (coset *)space;
    const uint64_t least = exhaust_least_work(self->dimension, self->space.size);
    search_expect(run, space, least);
    if (self->dimension <= MOST_WALKED)
        return least <= budget && walk(self, run);
    if (search_resumed(run, PROOF_TRANSFORM)) {
        self->classes = NULL;
        budget = UINT64_MAX;
    }
    if (prefers_classes(self, least))
        return search_by_classes(self, run, least, budget);

    /* On a large board the transform can cost far more than its least. Only feeding it tells. */
    const uint64_t work = feed_transform(self, run, budget);
    if (work != UINT64_MAX && prefers_classes(self, work))
        return search_by_classes(self, run, work, budget);
    return fits(work, budget) && walsh_prove(self->transform, run, space, take);
}
