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

static bool has_news(const search *self)
{
    return self->options->publish &&
           (least_of(self->steps, self->glimpse) < self->published_steps ||
            lower_bound(self) > self->published_bound);
}

static bool is_save_due(const search *self)
{
    return self->options->should_save && self->options->should_save(self->options->context);
}

bool search_spend(search *self, uint64_t work)
{
    const solver_options *options = self->options;
    const uint64_t before = self->work;
    self->work += work;
    if (before / STOP_INTERVAL == self->work / STOP_INTERVAL)
        return !search_is_over(self);

    if (before / PROGRESS_INTERVAL != self->work / PROGRESS_INTERVAL) {
        if (options->progress)
            options->progress(options->context, advance_fraction(self),
                              least_of(self->steps, self->glimpse), lower_bound(self));
        self->wants_pause |= has_news(self) || is_save_due(self);
    }
    if (!self->stopped && options->should_stop && options->should_stop(options->context))
        self->stopped = self->wants_pause = true;
    return !search_is_over(self);
}

static void save(const search *self)
{
    archive state = {0};
    archive_put(&state, self->budget);
    archive_put(&state, self->turn);
    archive_put(&state, self->work);
    archive_put(&state, self->random.state);
    archive_put(&state, (uint64_t)(self->fraction * UINT32_MAX));
    for (size_t i = 0; i < self->count; i++) {
        const search_space *space = self->spaces[i];
        archive_put(&state, space->weight);
        archive_put(&state, space->bound);
        archive_put(&state, space->proven);
        archive_put_bytes(&state, space->best, space->size);
    }
    archive_put(&state, self->proof ? self->proof->kind : PROOF_NONE);
    if (self->proof)
        self->proof->save(self->proof, &state);
    if (!state.failed)
        self->options->save(self->options->context, &state);
    free(state.data);
}

/* Reads what `save` wrote, and returns whether it fits this search. Only with `take` does that
 * change anything. */
static bool load(search *self, bool take)
{
    archive_reader state = self->options->checkpoint;
    const uint64_t budget = archive_get(&state, LAST_BUDGET);
    const size_t turn = archive_get(&state, self->count);
    const uint64_t work = archive_get(&state, LAST_BUDGET);
    const rng random = {archive_get(&state, UINT64_MAX)};
    const double fraction = (double)archive_get(&state, UINT32_MAX) / UINT32_MAX;
    for (size_t i = 0; i < self->count; i++) {
        search_space *space = self->spaces[i];
        const uint64_t weight = archive_get(&state, space->weight);
        const uint64_t bound = archive_get(&state, weight);
        const bool proven = archive_get(&state, true);
        const uint8_t *best = archive_get_bytes(&state, space->size);
        if (take && best) {
            memcpy(space->best, best, space->size);
            search_set_weight(self, space, weight);
            search_raise_bound(self, space, bound);
            space->proven = proven;
        }
    }
    const proof_kind kind = (proof_kind)archive_get(&state, PROOF_ODOMETER);
    if (take) {
        self->budget = most_of(budget, SEARCH_FIRST_BUDGET);
        self->turn = turn;
        self->work = self->reported_work = work;
        self->random = random;
        self->fraction = fraction;
        self->resumed_kind = kind;
        self->resumed = state;
    }
    return !state.failed;
}

void search_pause(search *self)
{
    const solver_options *options = self->options;
    if (!self->wants_pause || self->out_of_memory || options->goal != SOLVER_GOAL_FEWEST)
        return;
    self->wants_pause = false;
    if (self->proof && self->proof->place)
        self->proof->place(self->proof);
    /* The checkpoint goes first, since a job that is stopping has little time. */
    if (is_save_due(self))
        save(self);
    if (has_news(self) && !self->stopped) {
        const solver_result so_far = search_result(self, false);
        self->published_steps = so_far.steps;
        self->published_bound = so_far.lower_bound;
        if (self->view.draw)
            self->view.draw(self->view.context);
        options->publish(options->context, &so_far);
    }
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

static bool run_stage(search *self, search_space *space)
{
    const bool is_exhausted = space->exhaust(space, self, self->budget);
    self->resumed_kind = PROOF_NONE;
    self->turn++;
    if (is_exhausted || is_proven(self, space))
        return true;
    if (search_is_over(self))
        return false;
    const uint64_t until = self->work + most_of(self->budget / IMPROVING_SHARE, LEAST_IMPROVING);
    space->proven = space->improve(space, self, until) || is_proven(self, space);
    search_pause(self);
    return space->proven;
}

static double expected_elsewhere(const search *self)
{
    double sum = 0;
    for (size_t i = 0; i < self->count; i++)
        if (i != self->turn && !self->spaces[i]->proven)
            sum += self->spaces[i]->expected;
    return sum;
}

/* Returns true if all the spaces are proven. */
static bool run_stages(search *self)
{
    for (;; self->turn = 0, self->budget *= self->budget < LAST_BUDGET ? 2 : 1) {
        bool all_proven = true;
        for (size_t i = 0; i < self->count; i++) {
            search_space *space = self->spaces[i];
            if (i >= self->turn && !space->proven && !search_is_over(self)) {
                self->turn = i;
                self->elsewhere = expected_elsewhere(self);
                space->proven = run_stage(self, space);
            }
            if (space->proven)
                search_raise_bound(self, space, space->weight);
            all_proven &= space->proven;
        }
        if (all_proven || search_is_over(self) || self->options->goal != SOLVER_GOAL_FEWEST)
            return all_proven;
    }
}

/* Gives each space a copy of its first solution, and returns the memory of them all. */
static uint8_t *copy_firsts(search *self)
{
    size_t size = 0;
    for (size_t i = 0; i < self->count; i++)
        size += whole_blocks(self->spaces[i]->size);
    uint8_t *copies = search_need(self, blocks_new(size));
    for (size_t i = 0, at = 0; copies && i < self->count; i++) {
        search_space *space = self->spaces[i];
        space->first = memcpy(copies + at, space->best, space->size);
        at += whole_blocks(space->size);
    }
    return copies;
}

bool search_run(search *self, search_space *const *spaces, size_t count)
{
    self->spaces = spaces;
    self->count = count;
    self->budget = SEARCH_FIRST_BUDGET;
    self->bound = self->steps;
    for (size_t i = 0; i < count; i++) {
        self->bound -= spaces[i]->weight;
        spaces[i]->first = spaces[i]->best;
        spaces[i]->first_weight = spaces[i]->weight;
    }
    if (self->options->goal != SOLVER_GOAL_FEWEST)
        return run_stages(self);

    uint8_t *firsts = copy_firsts(self);
    if (!search_is_over(self) && load(self, false))
        load(self, true);
    const bool all_proven = run_stages(self);
    free(firsts);
    return all_proven;
}

solver_result search_result(const search *self, bool proven)
{
    solver_result result = self->known;
    result.status = self->out_of_memory ? SOLVER_OUT_OF_MEMORY : SOLVER_SOLVED;
    result.steps = self->steps;
    result.lower_bound = proven ? self->steps : lower_bound(self);
    result.optimal = result.lower_bound == self->steps;
    result.stopped_early = self->stopped && !result.optimal;
    return result;
}
