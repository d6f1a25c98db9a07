/* One plugin's waiting jobs. Each client has a lane of its own, and the lanes take turns. */
#pragma once

#include "jobs/job.h"

typedef struct queue {
    TAILQ_HEAD(, lane) turns;
    size_t length;
} queue;

void queue_init(queue *self);
void queue_push(queue *self, job *added);

/* The job whose turn it is, passing over paused clients; or NULL. */
job *queue_peek(const queue *self);

/* Any job, paused or not; or NULL. */
job *queue_any(const queue *self);

/* Takes out the job that queue_peek gave, and moves on to the next client. */
void queue_pop(queue *self, job *first);

/* Undoes queue_pop. Put several back in reverse order. */
void queue_put_back(queue *self, job *popped);

/* Takes a waiting job out of its queue, without using its client's turn. */
void queue_remove(job *waiting);
