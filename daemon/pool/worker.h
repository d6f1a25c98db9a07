/* The daemon's keeper of one worker process. It never waits for the process, and it sees to it that
 * every job that it takes from the queue either ends or goes back.
 *
 *     STARTING ──▶ IDLE ◀──▶ BUSY        from any of them:  LEAVING ──▶ GONE
 *
 * Its owner reads `state` between turns of the loop. */
#pragma once

#include "base/config.h"
#include "base/loop.h"
#include "pool/batch.h"
#include "pool/printout.h"
#include "pool/version.h"

typedef enum {
    WORKER_STARTING,
    WORKER_IDLE,
    WORKER_BUSY,
    WORKER_LEAVING,
    WORKER_GONE
} worker_state;

typedef struct worker {
    worker_state state;
    version *version;
    TAILQ_ENTRY(worker) in_pool;

    bool has_worked;  /* it has started a job */
    bool was_retired; /* it ended because it was not needed */
    bool was_shot;    /* SIGKILL came from outside the daemon */
    phrase failure;   /* once GONE and unless retired: what happened */

    const config *config;
    loop *loop;
    pid_t pid;
    source end, doorbell;
    printout printout;
    timer timer; /* what it means depends on the state */
    batch batch;
    nanos offered_at, kill_at, progress_at;
} worker;

/* Returns NULL if no process could be started. */
worker *worker_start(const config *settings, loop *events, version *plugin, queue *jobs,
                     phrase *why);

/* Kills the process if it is still there. The jobs of a BUSY worker never end. */
void worker_destroy(worker *self);

/* Gives an IDLE worker a batch. The queue must have a job to give. */
void worker_feed(worker *self);

/* Sends away a worker that is STARTING or IDLE. */
void worker_retire(worker *self);
