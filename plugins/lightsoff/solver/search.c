#include "search.h"

enum {
    STOP_INTERVAL = 1 << 19,
    PROGRESS_INTERVAL = 1 << 22,
    IMPROVING_SHARE = 16, /* a stage improves for one part in this many of its budget */
};

/* Years of work. It keeps the products of costs from overflowing. */
static const uint64_t LAST_BUDGET = UINT64_C(1) << 56;

bool search_spend(search *self, uint64_t work)
{
    const solver_options *options = self->options;
    const uint64_t before = self->work;
    self->work += work;
    if (before / STOP_INTERVAL == self->work / STOP_INTERVAL)
        return !search_is_over(self);

    if (options->progress && before / PROGRESS_INTERVAL != self->work / PROGRESS_INTERVAL)
        options->progress(options->context, self->fraction, self->steps);
    if (options->should_stop && options->should_stop(options->context))
        self->stopped = true;
    return !search_is_over(self);
}

static bool run_stage(search *self, search_space *space, uint64_t budget)
{
    const bool proven = space->exhaust(space, self, budget);
    self->fraction = -1;
    if (proven || search_is_over(self) || self->options->goal != SOLVER_GOAL_FEWEST)
        return proven;
    return space->improve(space, self, self->work + budget / IMPROVING_SHARE);
}

bool search_run(search *self, search_space *const *spaces, size_t count)
{
    for (uint64_t budget = SEARCH_FIRST_BUDGET;; budget *= budget < LAST_BUDGET ? 2 : 1) {
        bool all_proven = true;
        for (size_t i = 0; i < count; i++) {
            if (!spaces[i]->proven && !search_is_over(self))
                spaces[i]->proven = run_stage(self, spaces[i], budget);
            all_proven &= spaces[i]->proven;
        }
        if (all_proven || search_is_over(self) || self->options->goal != SOLVER_GOAL_FEWEST)
            return all_proven;
    }
}

void search_report(const search *self, bool proven, solver_result *result)
{
    result->status = self->out_of_memory ? SOLVER_OUT_OF_MEMORY : SOLVER_SOLVED;
    result->steps = self->steps;
    result->optimal = proven || self->steps == 0;
    result->stopped_early = self->stopped && !result->optimal;
}
