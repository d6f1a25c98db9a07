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

/* Pausing */

/* How many jobs would be paused once the lane's next one had started. */
static size_t paused_after_start(const scheduler *self, const lane *which)
{
    return self->paused_count + (free_slots(self, which) == 0);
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
           (self->max_paused > 0 && !is_low(which) &&
            !TAILQ_FIRST(&which->jobs)->has_had_audition &&
            paused_after_start(self, which) <= self->max_paused + howmany(self->max_threads, 2));
}

static bool wants_core(const scheduler *self, const lane *which)
{
    return would_resume(which) ||
           (!which->account->is_held && which->queue->max_running > 0 &&
            which->queue->lacked_worker_in != self->round && may_start(self, which));
}

static bool is_pausable(const scheduler *self, const run *which)
{
    return which->may_pause && !which->is_audition && which->since < self->clock->now;
}

/* Whether a lane whose next run is so wide has the better claim to a run's cores. Without
 * `by_time`, the time that they have used is left out, and with it the cases in which they would
 * only take turns. */
static bool may_displace(const scheduler *self, const lane *claimant, unsigned width,
                         const run *holder, bool by_time)
{
    bool for_worker = waits_for_worker(self, claimant);
    if (for_worker && holder->lane->queue != claimant->queue)
        return false;
    int order = precedence(claimant, holder->lane);
    if (order)
        return order < 0;
    int contest = contest_between(claimant, holder->lane, for_worker);
    share *behind = claimant->shares[contest], *ahead = holder->lane->shares[contest];
    unsigned cores = for_worker ? 1 : MAX(width, holder->width);
    return by_time ? share_may_displace(behind, ahead, cores, self->clock->now)
                   : share_is_cores_behind(behind, ahead, cores);
}

bool scheduler_owes_core(const scheduler *self, const lane *claimant)
{
    const run *each;
    TAILQ_FOREACH (each, &self->running, link)
        if (may_displace(self, claimant, 1, each, false))
            return true;
    return false;
}

/* The run that `claimant` may pause: of those with the worst claim, the youngest. Or NULL. */
static run *find_victim(const scheduler *self, const lane *claimant)
{
    bool for_worker = waits_for_worker(self, claimant);
    unsigned width = lane_width(claimant);
    run *victim = NULL, *each;
    TAILQ_FOREACH (each, &self->running, link)
        if (is_pausable(self, each) && may_displace(self, claimant, width, each, true) &&
            (!victim || !goes_before(self, each->lane, victim->lane, for_worker)))
            victim = each;
    return victim;
}

/* Wide jobs
 *
 * A job with several threads starts as soon as it has one core and a claim to the rest, and the
 * runs in its way then end or are paused. If it waited for all of them to be free at once, a stream
 * of narrow jobs would keep it out. */

/* Quick jobs will soon be done, however little time their clients have used. */
static bool will_make_way(const scheduler *self, const run *holder, const lane *claimant)
{
    share *own = claimant->shares[contest_between(claimant, holder->lane, false)];
    return may_displace(self, claimant, lane_width(claimant), holder, true) ||
           (!holder->may_pause && holder->lane != claimant &&
            precedence(claimant, holder->lane) == 0 && share_is_unused(own, self->clock->now));
}

static bool has_claim_to_width(const scheduler *self, const lane *claimant)
{
    size_t width = lane_width(claimant), others = self->running_count;
    if (width == 1)
        return true;
    const run *each;
    TAILQ_FOREACH (each, &self->running, link)
        others -= will_make_way(self, each, claimant) ? each->width : 0;
    return others + width <= self->cores && (!is_low(claimant) || width <= cores_for_low(self));
}

/* Whether `a` should be paused before `b`. Each is judged by the cores that it would leave its
 * share with, or a wide run would always be the one. */
static bool gives_way_before(const scheduler *self, const run *a, const run *b)
{
    int order = precedence(a->lane, b->lane), contest = contest_between(a->lane, b->lane, false);
    share *first = a->lane->shares[contest], *second = b->lane->shares[contest];
    if (order)
        return order > 0;
    if (first != second && first->cores - a->width != second->cores - b->width)
        return first->cores - a->width > second->cores - b->width;
    return share_lead(first, second, self->clock->now) >= 0;
}

/* The run to pause because more cores are held than there are, or than low jobs may have. */
static run *find_surplus(const scheduler *self)
{
    if (self->paused_count >= self->max_paused ||
        (self->running_count <= self->cores && self->low_count <= cores_for_low(self)))
        return NULL;
    run *worst = NULL, *each;
    TAILQ_FOREACH (each, &self->running, link)
        if (!worst || gives_way_before(self, each, worst))
            worst = each;
    return worst && is_pausable(self, worst) ? worst : NULL;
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

/* Where a plugin has fewer workers than there are cores, its next worker goes by time in that
 * plugin alone. By time over all plugins, a client that is busy elsewhere would never get one. That
 * client is passed over if it should give its next core to another of its own lanes. */
static lane *best_in_queue(const scheduler *self, lane *best)
{
    lane *each;
    TAILQ_FOREACH (each, &self->waiting, in_scheduler)
        if (each->queue == best->queue && wants_core(self, each) &&
            goes_before(self, each, best, true) && !has_better_sibling(self, each) &&
            has_claim_to_width(self, each))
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

/* The newest job has its audition first, so that a crowd of long ones does not hold it up. It does
 * not wait for the turns of paused jobs either, if its account has had no time lately. */
static bool is_chosen_before(const scheduler *self, const lane *a, const lane *b)
{
    bool is_a_trying = needs_audition(self, a), is_b_trying = needs_audition(self, b);
    if (is_a_trying && is_b_trying && precedence(a, b) == 0)
        return job_number(TAILQ_FIRST(&a->jobs)) > job_number(TAILQ_FIRST(&b->jobs));
    if (is_a_trying != is_b_trying && precedence(a, b) == 0 &&
        share_is_unused((is_a_trying ? a : b)->shares[AMONG_ACCOUNTS], self->clock->now))
        return is_a_trying;
    return goes_before(self, a, b, false);
}

/* The lane with the best claim among those that can have a core now, or NULL. */
static lane *choose(const scheduler *self, run **victim)
{
    lane *best = NULL, *each;
    TAILQ_FOREACH (each, &self->waiting, in_scheduler) {
        if (!wants_core(self, each) || (best && !is_chosen_before(self, each, best)))
            continue;
        run *in_the_way = NULL;
        if ((free_slots(self, each) > 0 || (in_the_way = find_victim(self, each))) &&
            has_claim_to_width(self, each)) {
            best = each;
            *victim = in_the_way;
        }
    }
    return best && !*victim && has_own_bound(self, best->queue) ? best_in_queue(self, best) : best;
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
    winner->starts_audition = needs_audition(self, winner);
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
    if (self->running_count > self->cores && (next->pause = find_surplus(self)))
        return true;
    run *victim = NULL;
    lane *winner = may_have_core_to_give(self) ? choose(self, &victim) : NULL;
    if (winner && (would_resume(winner) || winner->queue->idle_workers > 0)) {
        give_core(self, winner, victim, next);
    } else if (winner) {
        next->grow = winner->queue;
        next->workers = workers_wanted(self, winner);
        winner->queue->lacked_worker_in = self->round;
    } else if (!(next->pause = find_surplus(self))) {
        if (is_contested(self) && !self->next_round.place)
            timers_set(self->clock, &self->next_round, self->clock->now + ROUND_INTERVAL);
        return false;
    }
    return true;
}
