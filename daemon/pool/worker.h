/* The daemon's keeper of one worker process. It never waits for the process, and it sees to it that
 * every job that it takes from the queue either ends or goes back.
 *
 *     STARTING ──▶ IDLE ◀──▶ BUSY        from any of them:  LEAVING ──▶ GONE
 *
 * Its owner reads `state` between turns of the loop. */
#pragma once

#include "base/config.h"
#include "base/loop.h"
#include "pool/chunk.h"
#include "pool/output_log.h"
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

    bool has_worked;        /* it has started a job */
    bool was_retired;       /* it ended because it was not needed */
    bool killed_externally; /* SIGKILL came from outside the daemon */
    error_text failure;     /* once GONE and unless retired: what happened */

    const config *config;
    loop *loop;
    pid_t pid;
    source end, doorbell;
    output_log output;
    timer timer; /* what it means depends on the state */
    chunk chunk;
    nanos offered_at, kill_at, progress_at;
} worker;

/* Returns NULL if no process could be started. */
worker *worker_start(const config *settings, loop *events, version *plugin, queue *jobs,
                     error_text *why);

/* Kills the process if it is still there. The jobs of a BUSY worker never end. */
void worker_destroy(worker *self);

/* Gives an IDLE worker a chunk. The queue must have a job to give. */
void worker_feed(worker *self);

/* Sends away a worker that is STARTING or IDLE. */
void worker_retire(worker *self);
