#include "jobs/claim.h"

#include <sys/param.h>

/* From this many starts in a span of demand, the daemon and its clients need a core too. */
enum { BUSY_STARTS = 50 };

int claim_precedence(const lane *a, const lane *b)
{
    return a->account == b->account || lane_is_low(a) || lane_is_low(b)
               ? (int)a->priority - (int)b->priority
               : 0;
}

static int contest_between(const lane *a, const lane *b, bool for_worker)
{
    return for_worker ? WITHIN_QUEUE : a->account == b->account ? WITHIN_ACCOUNT : AMONG_ACCOUNTS;
}

bool claim_goes_before(const scheduler *self, const lane *a, const lane *b, bool for_worker)
{
    int order = claim_precedence(a, b), contest = contest_between(a, b, for_worker);
    return (order ? order
                  : share_compare(a->shares[contest], b->shares[contest], self->clock->now)) < 0;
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

size_t claim_free_slots(const scheduler *self, const lane *for_lane)
{
    const queue *own = for_lane->queue;
    size_t slots =
        MIN(room_left(self->running_count, self->cores), room_left(own->running, bound_of(own)));
    return lane_is_low(for_lane) ? MIN(slots, room_left(self->low_count, cores_for_low(self)))
                                 : slots;
}

bool queue_has_own_bound(const scheduler *self, const queue *which)
{
    return bound_of(which) < self->cores;
}

/* Whether the lane waits for its plugin's bound, and not for a core. */
static bool waits_for_worker(const scheduler *self, const lane *which)
{
    return queue_has_own_bound(self, which->queue) &&
           which->queue->running >= bound_of(which->queue);
}

/* Pausing */

bool run_is_pausable(const scheduler *self, const run *which)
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
    int order = claim_precedence(claimant, holder->lane);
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

run *claim_find_victim(const scheduler *self, const lane *claimant)
{
    bool for_worker = waits_for_worker(self, claimant);
    unsigned width = lane_width(claimant);
    run *victim = NULL, *each;
    TAILQ_FOREACH (each, &self->running, link)
        if (run_is_pausable(self, each) && may_displace(self, claimant, width, each, true) &&
            (!victim || !claim_goes_before(self, each->lane, victim->lane, for_worker)))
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
            claim_precedence(claimant, holder->lane) == 0 &&
            share_is_unused(own, self->clock->now));
}

bool claim_covers_width(const scheduler *self, const lane *claimant)
{
    size_t width = lane_width(claimant), others = self->running_count;
    if (width == 1)
        return true;
    const run *each;
    TAILQ_FOREACH (each, &self->running, link)
        others -= will_make_way(self, each, claimant) ? each->width : 0;
    return others + width <= self->cores &&
           (!lane_is_low(claimant) || width <= cores_for_low(self));
}

/* Whether `a` should be paused before `b`. Each is judged by the cores that it would leave its
 * share with, or a wide run would always be the one. */
static bool gives_way_before(const scheduler *self, const run *a, const run *b)
{
    int order = claim_precedence(a->lane, b->lane),
        contest = contest_between(a->lane, b->lane, false);
    share *first = a->lane->shares[contest], *second = b->lane->shares[contest];
    if (order)
        return order > 0;
    if (first != second && first->cores - a->width != second->cores - b->width)
        return first->cores - a->width > second->cores - b->width;
    return share_lead(first, second, self->clock->now) >= 0;
}

run *claim_find_surplus(const scheduler *self)
{
    if (self->paused_count >= self->max_paused ||
        (self->running_count <= self->cores && self->low_count <= cores_for_low(self)))
        return NULL;
    run *worst = NULL, *each;
    TAILQ_FOREACH (each, &self->running, link)
        if (!worst || gives_way_before(self, each, worst))
            worst = each;
    return worst && run_is_pausable(self, worst) ? worst : NULL;
}
