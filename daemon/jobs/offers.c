#include "jobs/offers.h"

#include <sys/param.h>

/* Jobs that wait only for a worker to start will take a core too. */
static size_t count_free_cores(const scheduler *self)
{
    size_t taken = self->running_count;
    const lane *each;
    TAILQ_FOREACH (each, &self->waiting, in_scheduler)
        if (!each->account->is_held)
            taken += MIN(each->length, room_left(each->queue->running, each->queue->max_running)) *
                     lane_width(each);
    return room_left(taken, self->cores);
}

static bool has_free_worker(const offer *offers, size_t count, const queue *jobs)
{
    size_t taken = jobs->running + jobs->waiting;
    for (size_t i = 0; i < count; i++)
        taken += offers[i].lane->queue == jobs ? offers[i].wanted : 0;
    return taken < jobs->max_running;
}

static void count_cores(const offer *taker, int change)
{
    for (int contest = 0; contest < CONTESTS; contest++)
        taker->lane->shares[contest]->cores += change;
}

/* Each core that is given counts in its lane's shares until all are, as if its job had started. */
static void give_free_cores(const scheduler *self, offer *offers, size_t count)
{
    for (size_t left = count_free_cores(self); left > 0; left--) {
        offer *best = NULL;
        for (offer *each = offers; each < offers + count; each++)
            if ((!best || scheduler_goes_before(self, each->lane, best->lane)) &&
                has_free_worker(offers, count, each->lane->queue))
                best = each;
        if (!best)
            break;
        best->wanted++;
        count_cores(best, 1);
    }
    for (size_t i = 0; i < count; i++)
        count_cores(&offers[i], -(int)offers[i].wanted);
}

static bool has_less_than_its_share(const scheduler *self, const lane *which)
{
    return which->priority != PRIORITY_LOW && !which->is_waiting &&
           (which->shares[WITHIN_ACCOUNT]->cores == 0 || scheduler_owes_core(self, which));
}

void scheduler_weigh_offers(const scheduler *self, offer *offers, size_t count)
{
    give_free_cores(self, offers, count);
    /* Each that comes may end up paused, where no other daemon can help it. */
    size_t contending = 0, most = MAX(self->max_paused / 2, 1);
    for (size_t i = 0; i < count; i++)
        contending += offers[i].lane->is_waiting && offers[i].lane->priority != PRIORITY_LOW;
    for (offer *each = offers; each < offers + count && contending < most; each++) {
        if (each->wanted == 0 && each->may_displace && has_less_than_its_share(self, each->lane)) {
            each->wanted = 1;
            contending++;
        }
    }
}
