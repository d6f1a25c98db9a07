/* One plugin's queue and workers. The pool grows on demand, and switches to a new version of the
 * plugin once a worker has shown that it loads. */
#pragma once

#include "pool/worker.h"

typedef struct pool {
    const config *config;
    loop *loop;
    queue queue;
    plugin_stats stats;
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
    size_t held_jobs;
} pool_census;

void pool_init(pool *self, const char *name, const config *settings, loop *events);
/* Kills the workers. Jobs that it still has never end, so it has none unless the daemon exits. */
void pool_release(pool *self);

static inline const char *pool_name(const pool *self)
{
    return self->stats.plugin;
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

/* Acts on whatever has changed: hands out jobs, and starts, retires and buries workers. Call it
 * after each turn of the loop. */
void pool_tend(pool *self);

pool_census pool_count(const pool *self);
