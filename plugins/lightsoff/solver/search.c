#include "search.h"

#include <math.h>

enum {
    STOP_INTERVAL = 1 << 19,
    PROGRESS_INTERVAL = 1 << 22,
    IMPROVING_SHARE = 16, /* a stage improves for one part in this many of its budget, */
    LEAST_IMPROVING = SEARCH_FIRST_BUDGET / 4, /* or for this much if that is more */
};

/* Years of work. It keeps the products of costs from overflowing. */
static const uint64_t LAST_BUDGET = UINT64_C(1) << 56;

static uint64_t lower_bound(const search *self)
{
    return most_of(self->floor, self->bound);
}

/* The work since the last report was some share of all that was then left to do, and the fraction
 * moves by that share of its way to 1. So it never goes back, however the estimates change. */
static double advance_fraction(search *self)
{
    const double done = (double)(self->work - self->reported_work);
    const double left = self->finish - (double)self->work;
    self->reported_work = self->work;
    if (self->finish == 0 || isinf(self->finish))
        return -1;
    self->fraction += (1 - self->fraction) * done / (done + (left > done ? left : done));
    return self->fraction;
}

bool search_spend(search *self, uint64_t work)
{
    const solver_options *options = self->options;
    const uint64_t before = self->work;
    self->work += work;
    if (before / STOP_INTERVAL == self->work / STOP_INTERVAL)
        return !search_is_over(self);

    if (options->progress && before / PROGRESS_INTERVAL != self->work / PROGRESS_INTERVAL)
        options->progress(options->context, advance_fraction(self),
                          least_of(self->steps, self->glimpse), lower_bound(self));
    if (options->should_stop && options->should_stop(options->context))
        self->stopped = true;
    return !search_is_over(self);
}

void search_raise_bound(search *self, search_space *space, uint64_t bound)
{
    if (bound > space->bound) {
        self->bound += bound - space->bound;
        space->bound = bound;
    }
}

void search_expect(search *self, search_space *space, uint64_t work)
{
    space->expected = work == UINT64_MAX ? (double)INFINITY : (double)work;
    self->finish = (double)self->work + space->expected + self->elsewhere;
}

static bool is_proven(const search *self, const search_space *space)
{
    return space->weight <= space->bound || self->steps <= self->floor;
}

static bool run_stage(search *self, search_space *space, uint64_t budget)
{
    if (space->exhaust(space, self, budget) || is_proven(self, space))
        return true;
    if (search_is_over(self))
        return false;
    const uint64_t until = self->work + most_of(budget / IMPROVING_SHARE, LEAST_IMPROVING);
    return space->improve(space, self, until) || is_proven(self, space);
}

static double expected_elsewhere(search_space *const *spaces, size_t count, size_t current)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        if (i != current && !spaces[i]->proven)
            sum += spaces[i]->expected;
    return sum;
}

bool search_run(search *self, search_space *const *spaces, size_t count)
{
    self->bound = self->steps;
    for (size_t i = 0; i < count; i++)
        self->bound -= spaces[i]->weight;

    for (uint64_t budget = SEARCH_FIRST_BUDGET;; budget *= budget < LAST_BUDGET ? 2 : 1) {
        bool all_proven = true;
        for (size_t i = 0; i < count; i++) {
            search_space *space = spaces[i];
            if (!space->proven && !search_is_over(self)) {
                self->elsewhere = expected_elsewhere(spaces, count, i);
                space->proven = run_stage(self, space, budget);
            }
            if (space->proven)
                search_raise_bound(self, space, space->weight);
            all_proven &= space->proven;
        }
        if (all_proven || search_is_over(self) || self->options->goal != SOLVER_GOAL_FEWEST)
            return all_proven;
    }
}

void search_report(const search *self, bool proven, solver_result *result)
{
    result->status = self->out_of_memory ? SOLVER_OUT_OF_MEMORY : SOLVER_SOLVED;
    result->steps = self->steps;
    result->lower_bound = proven ? self->steps : lower_bound(self);
    result->optimal = result->lower_bound == self->steps;
    result->stopped_early = self->stopped && !result->optimal;
}
