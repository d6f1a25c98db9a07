/* One plugin's queue and workers. The pool grows on demand, and switches to a new version of the
 * plugin once a worker has shown that it loads. */
#pragma once

#include "jobs/scheduler.h"
#include "pool/worker.h"

typedef struct pool {
    const config *config;
    loop *loop;
    queue queue;
    TAILQ_HEAD(, worker) workers;

    version *current;   /* what runs new chunks, or NULL */
    version *candidate; /* what is being tried, or NULL */
    error_text refusal; /* why the last candidate did not become current, or empty */
    bool is_withdrawn;  /* `current` only finishes the jobs that it has */

    unsigned failed_starts; /* in a row */
    bool may_be_bad_luck;   /* the last of them was a kill from outside */
    error_text start_failure;
    timer back_off;
} pool;

typedef struct pool_census {
    size_t starting, idle, busy, all;
    size_t finishing; /* of the busy ones: those that have no job left */
    size_t held_jobs;
} pool_census;

void pool_init(pool *self, const char *name, const config *settings, loop *events,
               scheduler *deciding);
/* Kills the workers. It must have no job left. */
void pool_release(pool *self);

static inline const char *pool_name(const pool *self)
{
    return self->queue.stats.plugin;
}

/* Tries a version, and takes over the caller's reference. It replaces any other candidate. With
 * NULL, it only drops that one. */
void pool_try(pool *self, version *candidate);

/* Takes no more jobs, and lets the workers go when those that it has are done. */
void pool_withdraw(pool *self);

/* The version that clients are told of, or NULL. */
const version *pool_serving(const pool *self);

/* Jobs may also wait for a plugin's first version, while that is being tried. */
bool pool_takes_jobs(const pool *self);

/* Those of the version that a new job would run on. The pool must take jobs. */
const plugin_limits *pool_limits(const pool *self);

/* Acts on whatever has changed: switches versions, and removes workers that are outdated or dead.
 * Call it after each turn of the loop, before the scheduler decides. */
void pool_tend(pool *self);

/* For the scheduler's decisions: gives an idle worker a chunk, or sees to it that so many workers
 * are on their way. */
void pool_start(pool *self, lane *from);
void pool_grow(pool *self, size_t wanted);

pool_census pool_count(const pool *self);
