#include "jobs/queue.h"

#include <assert.h>

/* One account's lanes in one queue. */
typedef struct crossing {
    lane lanes[PRIORITY_COUNT];
    share within_account[PRIORITY_COUNT], within_queue[SHARE_KINDS];
    LIST_ENTRY(crossing) in_account, in_queue;
} crossing;

void queue_init(queue *self, const char *plugin, scheduler *deciding)
{
    *self = (queue){.scheduler = deciding, .default_threads = 1};
    snprintf(self->stats.plugin, sizeof self->stats.plugin, "%s", plugin);
}

static crossing *crossing_new(queue *into, account *payer)
{
    crossing *self = must(calloc(1, sizeof *self));
    for (job_priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        int kind = priority == PRIORITY_LOW ? SHARE_LOW : SHARE_REGULAR;
        lane *each = &self->lanes[priority];
        *each = (lane){.account = payer, .queue = into, .priority = priority};
        each->shares[AMONG_ACCOUNTS] = &payer->shares[kind];
        each->shares[WITHIN_ACCOUNT] = &self->within_account[priority];
        each->shares[WITHIN_QUEUE] = &self->within_queue[kind];
        TAILQ_INIT(&each->jobs);
        TAILQ_INIT(&each->paused);
    }
    LIST_INSERT_HEAD(&payer->crossings, self, in_account);
    LIST_INSERT_HEAD(&into->crossings, self, in_queue);
    return self;
}

static void crossing_destroy(crossing *self)
{
    for (job_priority priority = 0; priority < PRIORITY_COUNT; priority++)
        assert(!self->lanes[priority].is_waiting && self->within_account[priority].cores == 0);
    LIST_REMOVE(self, in_account);
    LIST_REMOVE(self, in_queue);
    free(self);
}

void queue_release(queue *self)
{
    for (crossing *each = LIST_FIRST(&self->crossings), *next; each; each = next) {
        next = LIST_NEXT(each, in_queue);
        crossing_destroy(each);
    }
}

void account_release(account *self)
{
    for (crossing *each = LIST_FIRST(&self->crossings), *next; each; each = next) {
        next = LIST_NEXT(each, in_account);
        crossing_destroy(each);
    }
}

lane *queue_lane(queue *self, account *payer, job_priority priority)
{
    crossing *found;
    LIST_FOREACH (found, &payer->crossings, in_account)
        if (found->lanes->queue == self)
            break;
    if (!found)
        return &crossing_new(self, payer)->lanes[priority];
    /* The plugins that the account no longer uses sink to the back. */
    LIST_REMOVE(found, in_account);
    LIST_INSERT_HEAD(&payer->crossings, found, in_account);
    return &found->lanes[priority];
}

void lane_update(lane *self)
{
    bool is_waiting = self->length > 0 || !TAILQ_EMPTY(&self->paused);
    if (is_waiting && !self->is_waiting)
        TAILQ_INSERT_TAIL(&self->queue->scheduler->waiting, self, in_scheduler);
    else if (!is_waiting && self->is_waiting)
        TAILQ_REMOVE(&self->queue->scheduler->waiting, self, in_scheduler);
    self->is_waiting = is_waiting;
}

static lane *count_in(job *waiting)
{
    lane *own = waiting->group->lane;
    waiting->state = JOB_WAITING;
    own->length++;
    own->queue->scheduler->waiting_queues += own->queue->waiting++ == 0;
    if (own->queue->owner)
        worklist_add(own->queue->owner);
    lane_update(own);
    return own;
}

void queue_push(job *added)
{
    lane *own = count_in(added);
    TAILQ_INSERT_TAIL(&own->jobs, added, in_lane);
}

/* Other workers may have put back older jobs. A chunk's jobs belong side by side, so the search
 * begins at the last one that was put back. */
void queue_put_back(job *unstarted)
{
    lane *own = count_in(unstarted);
    uint64_t number = job_number(unstarted);
    job *older = own->last_put_back;
    while (older && job_number(older) > number)
        older = TAILQ_PREV(older, job_list, in_lane);
    job *newer = older ? TAILQ_NEXT(older, in_lane) : TAILQ_FIRST(&own->jobs);
    while (newer && job_number(newer) < number)
        newer = TAILQ_NEXT(newer, in_lane);
    if (newer)
        TAILQ_INSERT_BEFORE(newer, unstarted, in_lane);
    else
        TAILQ_INSERT_TAIL(&own->jobs, unstarted, in_lane);
    own->last_put_back = unstarted;
}

void queue_remove(job *waiting)
{
    lane *own = waiting->group->lane;
    if (own->last_put_back == waiting)
        own->last_put_back = NULL;
    TAILQ_REMOVE(&own->jobs, waiting, in_lane);
    own->length--;
    own->queue->scheduler->waiting_queues -= --own->queue->waiting == 0;
    lane_update(own);
}

job *queue_any(const queue *self)
{
    const lane *each;
    TAILQ_FOREACH (each, &self->scheduler->waiting, in_scheduler)
        if (each->queue == self && each->length > 0)
            return TAILQ_FIRST(&each->jobs);
    return NULL;
}
