#include "jobs/scheduler.h"

#include <sys/param.h>

/* While lanes compete, time alone can change who should run. */
#define ROUND_INTERVAL (5 * MILLISECOND)

/* Low jobs keep off the cores that others have wanted within one or two of these spans. If they
 * took each gap, a client that sends one quick job at a time would keep 37% of its rate, not 86%.
 */
#define DEMAND_SPAN (50 * MILLISECOND)

void scheduler_init(scheduler *self, timers *clock, size_t cores, size_t max_paused)
{
    *self =
        (scheduler){.clock = clock, .cores = cores, .max_paused = max_paused, .max_threads = cores};
    TAILQ_INIT(&self->waiting);
    TAILQ_INIT(&self->running);
}

bool scheduler_goes_before(const scheduler *self, const lane *a, const lane *b)
{
    return claim_goes_before(self, a, b, false);
}

static bool would_resume(const lane *which)
{
    return !TAILQ_EMPTY(&which->paused);
}

/* How many jobs would be paused once the lane's next one had started. */
static size_t paused_after_start(const scheduler *self, const lane *which)
{
    return self->paused_count + (claim_free_slots(self, which) == 0);
}

/* See run.h. */
static bool needs_audition(const scheduler *self, const lane *which)
{
    return !would_resume(which) && paused_after_start(self, which) > lane_pause_bound(which);
}

/* Auditions go past the bound by at most half of the cores. */
static bool may_start(const scheduler *self, const lane *which)
{
    return !needs_audition(self, which) ||
           (self->max_paused > 0 && !lane_is_low(which) &&
            !TAILQ_FIRST(&which->jobs)->has_had_audition &&
            paused_after_start(self, which) <= self->max_paused + howmany(self->max_threads, 2));
}

static bool wants_core(const scheduler *self, const lane *which)
{
    return would_resume(which) ||
           (!which->account->is_held && which->queue->max_running > 0 && !which->queue->is_race &&
            which->queue->lacked_worker_in != self->round && may_start(self, which));
}

/* Choosing */

static bool has_better_sibling(const scheduler *self, const lane *which)
{
    const lane *each;
    TAILQ_FOREACH (each, &self->waiting, in_scheduler)
        if (each->account == which->account && wants_core(self, each) &&
            claim_free_slots(self, each) > 0 && claim_goes_before(self, each, which, false))
            return true;
    return false;
}

/* Where a plugin has fewer workers than there are cores, its next worker goes by time in that
 * plugin alone. By time over all plugins, a client that is busy elsewhere would never get one. That
 * client is passed over if it should give its next core to another of its own lanes. */
static lane *best_in_queue(const scheduler *self, lane *best)
{
    lane *each;
    TAILQ_FOREACH (each, &self->waiting, in_scheduler)
        if (each->queue == best->queue && wants_core(self, each) &&
            claim_goes_before(self, each, best, true) && !has_better_sibling(self, each) &&
            claim_covers_width(self, each))
            best = each;
    return best;
}

/* Under a stream of quick jobs this is mostly false, which saves a look at every waiting lane. */
static bool may_have_core_to_give(const scheduler *self)
{
    const run *each;
    TAILQ_FOREACH (each, &self->running, link)
        if (run_is_pausable(self, each))
            return true;
    return self->running_count < self->cores;
}

/* The newest job has its audition first, so that a crowd of long ones does not hold it up. It does
 * not wait for the turns of paused jobs either, if its account has had no time lately. */
static bool is_chosen_before(const scheduler *self, const lane *a, const lane *b)
{
    bool is_a_trying = needs_audition(self, a), is_b_trying = needs_audition(self, b);
    if (is_a_trying && is_b_trying && claim_precedence(a, b) == 0)
        return job_number(TAILQ_FIRST(&a->jobs)) > job_number(TAILQ_FIRST(&b->jobs));
    if (is_a_trying != is_b_trying && claim_precedence(a, b) == 0 &&
        share_is_unused((is_a_trying ? a : b)->shares[AMONG_ACCOUNTS], self->clock->now))
        return is_a_trying;
    return claim_goes_before(self, a, b, false);
}

/* The lane with the best claim among those that can have a core now, or NULL. */
static lane *choose(const scheduler *self, run **victim)
{
    lane *best = NULL, *each;
    TAILQ_FOREACH (each, &self->waiting, in_scheduler) {
        if (!wants_core(self, each) || (best && !is_chosen_before(self, each, best)))
            continue;
        run *in_the_way = NULL;
        if ((claim_free_slots(self, each) > 0 || (in_the_way = claim_find_victim(self, each))) &&
            claim_covers_width(self, each)) {
            best = each;
            *victim = in_the_way;
        }
    }
    return best && !*victim && queue_has_own_bound(self, best->queue) ? best_in_queue(self, best)
                                                                      : best;
}

static void note_demand(scheduler *self)
{
    self->demand.cores = MAX(self->demand.cores, self->running_count - self->low_count);
}

void scheduler_begin_round(scheduler *self)
{
    nanos age = self->clock->now - self->demand_since;
    if (age >= DEMAND_SPAN) {
        self->last_demand = age < 2 * DEMAND_SPAN ? self->demand : (demand){0};
        self->demand = (demand){0};
        self->demand_since = self->clock->now;
    }
    self->round++;
    run *each;
    TAILQ_FOREACH (each, &self->running, link)
        run_charge(each);
}

static bool is_contested(const scheduler *self)
{
    const lane *first = TAILQ_FIRST(&self->waiting);
    if (!first)
        return false;
    bool holds_all = first->shares[WITHIN_ACCOUNT]->cores == self->running_count;
    return lane_is_low(first) ? !holds_all || self->running_count < self->cores
                              : !holds_all || TAILQ_NEXT(first, in_scheduler);
}

static void give_core(scheduler *self, lane *winner, run *victim, decision *next)
{
    winner->starts_audition = needs_audition(self, winner);
    next->pause = victim;
    next->resume = TAILQ_FIRST(&winner->paused);
    next->start = next->resume ? NULL : winner;
    self->demand.starts += !lane_is_low(winner);
    TAILQ_REMOVE(&self->waiting, winner, in_scheduler);
    TAILQ_INSERT_TAIL(&self->waiting, winner, in_scheduler);
}

/* The free cores are for all the plugins that have jobs waiting. */
static size_t workers_wanted(const scheduler *self, const lane *winner)
{
    size_t part = howmany(room_left(self->running_count, self->cores), self->waiting_queues);
    return MIN(winner->queue->waiting, MAX(1, MIN(part, claim_free_slots(self, winner))));
}

bool scheduler_decide(scheduler *self, decision *next)
{
    *next = (decision){0};
    note_demand(self);
    if (self->running_count > self->cores && (next->pause = claim_find_surplus(self)))
        return true;
    run *victim = NULL;
    lane *winner = may_have_core_to_give(self) ? choose(self, &victim) : NULL;
    if (winner && (would_resume(winner) || winner->queue->idle_workers > 0)) {
        give_core(self, winner, victim, next);
    } else if (winner) {
        next->grow = winner->queue;
        next->workers = workers_wanted(self, winner);
        winner->queue->lacked_worker_in = self->round;
    } else if (!(next->pause = claim_find_surplus(self))) {
        if (is_contested(self) && !self->next_round.place)
            timers_set(self->clock, &self->next_round, self->clock->now + ROUND_INTERVAL);
        return false;
    }
    return true;
}
