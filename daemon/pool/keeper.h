/* A keeper is the daemon's side of one worker process. It never waits for the process, and it sees
 * to it that every job that it takes either ends or goes back.
 *
 *     STARTING ──▶ IDLE ◀──▶ BUSY        from any of them:  LEAVING ──▶ GONE
 *
 * Every event puts its owner on a worklist, and the owner reads `state` between turns of the loop.
 */
#pragma once

#include "base/config.h"
#include "base/loop.h"
#include "base/worklist.h"
#include "pool/chunk.h"
#include "pool/surroundings.h"
#include "pool/version.h"

typedef enum {
    WORKER_STARTING,
    WORKER_IDLE,
    WORKER_BUSY,
    WORKER_LEAVING,
    WORKER_GONE
} worker_state;

typedef enum {
    ENDED_BY_PLUGIN,
    ENDED_FROM_OUTSIDE, /* by a signal that the daemon did not send */
    ENDED_IN_SHORTAGE,  /* while it was starting */
} worker_end;

typedef struct keeper {
    worker_state state;
    version *version;
    TAILQ_ENTRY(keeper) in_pool;

    bool is_long_idle; /* it has been IDLE for --worker-idle */
    bool was_retired;  /* it ended because it was not needed */
    /* Once it is GONE, and unless it was retired: what happened. */
    worker_end cause;
    error_text failure;

    const config *config;
    loop *loop;
    work_item *owner;
    pid_t pid;
    source end;
    timer timer; /* what it means depends on the state */
    nanos load_time_left;
    chunk chunk;
    surroundings surroundings;
} keeper;

/* Returns NULL, with errno set, if no process could be started. */
keeper *keeper_start(const config *settings, loop *events, work_item *owner, version *plugin,
                     error_text *why);

/* Kills the process if it is still there. It must have no job left. */
void keeper_destroy(keeper *self);

/* Gives an IDLE worker a chunk from a lane that has jobs. */
void keeper_feed(keeper *self, lane *from);

/* Stop and continue a BUSY worker's process, and all that it has started. */
void keeper_pause(keeper *self);
void keeper_resume(keeper *self);

/* Sends away a worker that is STARTING or IDLE. */
void keeper_retire(keeper *self);
