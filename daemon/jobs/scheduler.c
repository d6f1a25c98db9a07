#include "jobs/scheduler.h"

#include <sys/param.h>

/* While lanes compete, time alone can change who should run. */
#define ROUND_INTERVAL (5 * MILLISECOND)

/* Low jobs keep off the cores that others have wanted within one or two of these spans. From this
 * many starts in a span, the daemon and its clients need a core too. */
#define DEMAND_SPAN (50 * MILLISECOND)
enum { BUSY_STARTS = 50 };

void scheduler_init(scheduler *self, timers *clock, size_t cores, size_t max_paused)
{
    *self =
        (scheduler){.clock = clock, .cores = cores, .max_paused = max_paused, .max_threads = cores};
    TAILQ_INIT(&self->waiting);
    TAILQ_INIT(&self->running);
}

static bool is_low(const lane *which)
{
    return which->priority == PRIORITY_LOW;
}

/* Claims */

/* Negative if the priorities put `a` first, positive if they put `b` first, and otherwise 0. */
static int precedence(const lane *a, const lane *b)
{
    return a->account == b->account || is_low(a) || is_low(b) ? (int)a->priority - (int)b->priority
                                                              : 0;
}

static int contest_between(const lane *a, const lane *b, bool for_worker)
{
    return for_worker ? WITHIN_QUEUE : a->account == b->account ? WITHIN_ACCOUNT : AMONG_ACCOUNTS;
}

/* `for_worker` says that both wait for one plugin's bound, and not for a core. */
static bool goes_before(const scheduler *self, const lane *a, const lane *b, bool for_worker)
{
    int order = precedence(a, b), contest = contest_between(a, b, for_worker);
    return (order ? order
                  : share_compare(a->shares[contest], b->shares[contest], self->clock->now)) < 0;
}

bool scheduler_goes_before(const scheduler *self, const lane *a, const lane *b)
{
    return goes_before(self, a, b, false);
}

/* Room */

static size_t cores_for_low(const scheduler *self)
{
    size_t wanted = MAX(self->demand.cores, self->last_demand.cores) +
                    (MAX(self->demand.starts, self->last_demand.starts) >= BUSY_STARTS);
    return room_left(wanted, self->cores);
}

/* A queue that can start no job still lets its paused ones finish. */
static size_t bound_of(const queue *which)
{
    return MAX(1, which->max_running);
}

static size_t free_slots(const scheduler *self, const lane *for_lane)
{
    const queue *own = for_lane->queue;
    size_t slots =
        MIN(room_left(self->running_count, self->cores), room_left(own->running, bound_of(own)));
    return is_low(for_lane) ? MIN(slots, room_left(self->low_count, cores_for_low(self))) : slots;
}

static bool has_own_bound(const scheduler *self, const queue *which)
{
    return bound_of(which) < self->cores;
}

/* Whether the lane waits for its plugin's bound, and not for a core. */
static bool waits_for_worker(const scheduler *self, const lane *which)
{
    return has_own_bound(self, which->queue) && which->queue->running >= bound_of(which->queue);
}

static bool would_resume(const lane *which)
{
    return !TAILQ_EMPTY(&which->paused);
}

static bool can_resume_any(const scheduler *self, const account *payer)
{
    const lane *each;
    TAILQ_FOREACH (each, &self->waiting, in_scheduler)
        if (each->account == payer && would_resume(each) && !is_low(each) &&
            free_slots(self, each) > 0)
            return true;
    return false;
}

/* Each job that starts is one more to pause when another client comes. So low jobs leave half of
 * the bound, and an account that fills half gives a free core to its paused jobs first. */
static bool has_paused_too_many(const scheduler *self, const lane *which)
{
    size_t half = MAX(1, self->max_paused / 2);
    if (is_low(which))
        return self->paused_count >= half;
    return which->account->paused >= half && free_slots(self, which) > 0 &&
           can_resume_any(self, which->account);
}

static bool wants_core(const scheduler *self, const lane *which)
{
    return would_resume(which) ||
           (!which->account->is_held && which->queue->max_running > 0 &&
            which->queue->lacked_worker_in != self->round && !has_paused_too_many(self, which));
}

/* To pause one job and resume another adds no paused worker. To start one does. An account that has
 * paused jobs already gets only half of the bound, so it cannot use up the others' part. Nor can
 * low jobs that take turns. */
static bool may_pause_for(const scheduler *self, const lane *claimant)
{
    bool gets_half = claimant->account->paused > 0 || is_low(claimant);
    size_t bound = gets_half ? self->max_paused / 2 : self->max_paused;
    return would_resume(claimant) || self->paused_count < bound;
}

static bool is_pausable(const scheduler *self, const run *which)
{
    return which->may_pause && which->since < self->clock->now;
}

/* Whether `a` has the better claim to a core that `b` holds. Without `by_time`, the time that they
 * have used is left out, and with it the cases in which they would only take turns. */
static bool may_displace(const scheduler *self, const lane *a, const lane *b, bool by_time)
{
    bool for_worker = waits_for_worker(self, a);
    if (for_worker && b->queue != a->queue)
        return false;
    int order = precedence(a, b), contest = contest_between(a, b, for_worker);
    if (order)
        return order < 0;
    return by_time ? share_may_displace(a->shares[contest], b->shares[contest], self->clock->now)
                   : share_is_cores_behind(a->shares[contest], b->shares[contest]);
}

bool scheduler_owes_core(const scheduler *self, const lane *claimant)
{
    const run *each;
    TAILQ_FOREACH (each, &self->running, link)
        if (may_displace(self, claimant, each->lane, false))
            return true;
    return false;
}

/* The run that `claimant` may pause: of those with the worst claim, the youngest. Or NULL. */
static run *find_victim(const scheduler *self, const lane *claimant)
{
    bool for_worker = waits_for_worker(self, claimant);
    run *victim = NULL, *each;
    if (!may_pause_for(self, claimant))
        return NULL;
    TAILQ_FOREACH (each, &self->running, link)
        if (is_pausable(self, each) && may_displace(self, claimant, each->lane, true) &&
            (!victim || !goes_before(self, each->lane, victim->lane, for_worker)))
            victim = each;
    return victim;
}

/* Choosing */

static bool has_better_sibling(const scheduler *self, const lane *which)
{
    const lane *each;
    TAILQ_FOREACH (each, &self->waiting, in_scheduler)
        if (each->account == which->account && wants_core(self, each) &&
            free_slots(self, each) > 0 && goes_before(self, each, which, false))
            return true;
    return false;
}

/* Without this, a client that is busy with other plugins would never get a worker of this one. It
 * gets no core this way that one of its other lanes should have first. */
static lane *best_in_queue(const scheduler *self, lane *best)
{
    lane *each;
    TAILQ_FOREACH (each, &self->waiting, in_scheduler)
        if (each->queue == best->queue && wants_core(self, each) &&
            goes_before(self, each, best, true) && !has_better_sibling(self, each))
            best = each;
    return best;
}

/* Under a stream of quick jobs this is mostly false, which saves a look at every waiting lane. */
static bool may_have_core_to_give(const scheduler *self)
{
    const run *each;
    TAILQ_FOREACH (each, &self->running, link)
        if (is_pausable(self, each))
            return true;
    return self->running_count < self->cores;
}

/* The lane with the best claim among those that can have a core now, or NULL. */
static lane *choose(const scheduler *self, run **victim)
{
    lane *best = NULL, *each;
    TAILQ_FOREACH (each, &self->waiting, in_scheduler) {
        if (!wants_core(self, each) || (best && !goes_before(self, each, best, false)))
            continue;
        run *in_the_way = NULL;
        if (free_slots(self, each) > 0 || (in_the_way = find_victim(self, each))) {
            best = each;
            *victim = in_the_way;
        }
    }
    return best && !*victim && has_own_bound(self, best->queue) ? best_in_queue(self, best) : best;
}

static run *find_surplus_low(const scheduler *self)
{
    run *each;
    if (self->low_count > cores_for_low(self) && self->paused_count < self->max_paused)
        TAILQ_FOREACH (each, &self->running, link)
            if (is_low(each->lane) && is_pausable(self, each))
                return each;
    return NULL;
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
    return is_low(first) ? !holds_all || self->running_count < self->cores
                         : !holds_all || TAILQ_NEXT(first, in_scheduler);
}

static void give_core(scheduler *self, lane *winner, run *victim, decision *next)
{
    next->pause = victim;
    next->resume = TAILQ_FIRST(&winner->paused);
    next->start = next->resume ? NULL : winner;
    self->demand.starts += !is_low(winner);
    TAILQ_REMOVE(&self->waiting, winner, in_scheduler);
    TAILQ_INSERT_TAIL(&self->waiting, winner, in_scheduler);
}

/* The free cores are for all the plugins that have jobs waiting. */
static size_t workers_wanted(const scheduler *self, const lane *winner)
{
    size_t part = howmany(room_left(self->running_count, self->cores), self->waiting_queues);
    return MIN(winner->queue->waiting, MAX(1, MIN(part, free_slots(self, winner))));
}

bool scheduler_decide(scheduler *self, decision *next)
{
    *next = (decision){0};
    note_demand(self);
    run *victim = NULL;
    lane *winner = may_have_core_to_give(self) ? choose(self, &victim) : NULL;
    if (winner && (would_resume(winner) || winner->queue->idle_workers > 0)) {
        give_core(self, winner, victim, next);
    } else if (winner) {
        next->grow = winner->queue;
        next->workers = workers_wanted(self, winner);
        winner->queue->lacked_worker_in = self->round;
    } else if (!(next->pause = find_surplus_low(self))) {
        if (is_contested(self) && !self->next_round.place)
            timers_set(self->clock, &self->next_round, self->clock->now + ROUND_INTERVAL);
        return false;
    }
    return true;
}
