/* Takes waiting tasks to the wire, alone or in batches.
 *
 * A job is held for a batch only if its spec is quick and several more of its jobs are pending. No
 * timer is involved: a batch leaves when it is full, when any request leaves alone, and before the
 * client waits. So a caller who goes away leaves behind at most a moment's work. */
#pragma once

#include "routes.h"
#include "tasks.h"

enum { OPEN_BATCHES = 8 };

typedef struct sender {
    tasks *tasks;
    routes *routes;
    uint32_t max_batch;
    millis grace;
    task_list held[OPEN_BATCHES]; /* each is empty, or has jobs of one spec */
    bool may_hold;                /* if false, all of them are empty */
} sender;

void sender_init(sender *self, tasks *table, routes *ways, const settings *chosen);

/* Sends, holds or queues a new task. */
void sender_start(sender *self, task *job);

/* Sends or holds what has been waiting for a route, or for room on one. */
void sender_send_waiting(sender *self, millis now);

/* Ends a task that has found no route, and says why. */
void sender_give_up(sender *self, task *job);

/* Sends what is held. */
void sender_flush(sender *self, millis now);

/* Asks the daemon to end a job that it has, or with `whole_batch` all that left with it. Returns
 * false if no daemon has it. */
bool sender_cancel(task *job, bool whole_batch);
