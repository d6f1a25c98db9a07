#include "jobs/queue.h"

#include "base/alloc.h"

/* It exists only while it has jobs. */
typedef struct lane {
    queue *queue;
    TAILQ_HEAD(, job) jobs;
    TAILQ_ENTRY(lane) turn;
    LIST_ENTRY(lane) of_client;
} lane;

void queue_init(queue *self)
{
    TAILQ_INIT(&self->turns);
    self->length = 0;
}

static lane *lane_for(queue *self, client *owner)
{
    lane *found;
    LIST_FOREACH (found, &owner->lanes, of_client)
        if (found->queue == self)
            return found;
    found = NEW(lane, .queue = self);
    TAILQ_INIT(&found->jobs);
    TAILQ_INSERT_TAIL(&self->turns, found, turn);
    LIST_INSERT_HEAD(&owner->lanes, found, of_client);
    return found;
}

static lane *enter(queue *self, job *waiting)
{
    self->length++;
    waiting->state = JOB_WAITING;
    return waiting->lane = lane_for(self, waiting->client);
}

void queue_push(queue *self, job *added)
{
    lane *own = enter(self, added);
    TAILQ_INSERT_TAIL(&own->jobs, added, in_lane);
}

void queue_put_back(queue *self, job *popped)
{
    lane *own = enter(self, popped);
    TAILQ_INSERT_HEAD(&own->jobs, popped, in_lane);
    TAILQ_REMOVE(&self->turns, own, turn);
    TAILQ_INSERT_HEAD(&self->turns, own, turn);
}

job *queue_peek(const queue *self)
{
    const lane *each;
    TAILQ_FOREACH (each, &self->turns, turn)
        if (!client_is_paused(TAILQ_FIRST(&each->jobs)->client))
            return TAILQ_FIRST(&each->jobs);
    return NULL;
}

job *queue_any(const queue *self)
{
    return self->length > 0 ? TAILQ_FIRST(&TAILQ_FIRST(&self->turns)->jobs) : NULL;
}

void queue_remove(job *waiting)
{
    lane *own = waiting->lane;
    waiting->lane = NULL;
    own->queue->length--;
    TAILQ_REMOVE(&own->jobs, waiting, in_lane);
    if (TAILQ_EMPTY(&own->jobs)) {
        TAILQ_REMOVE(&own->queue->turns, own, turn);
        LIST_REMOVE(own, of_client);
        free(own);
    }
}

void queue_pop(queue *self, job *first)
{
    TAILQ_REMOVE(&self->turns, first->lane, turn);
    TAILQ_INSERT_TAIL(&self->turns, first->lane, turn);
    queue_remove(first);
    first->state = JOB_HANDED;
}
