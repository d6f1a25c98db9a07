/* One plugin's queue and workers. The pool grows on demand, and switches to a new version of the
 * plugin once a worker has shown that it loads. */
#pragma once

#include "jobs/scheduler.h"
#include "pool/keeper.h"

/* The loading of a candidate by one worker. If that fails for a cause that may pass, such as a
 * shortage or a kill from outside, it is tried again after a pause. */
typedef struct trial {
    bool is_running;
    unsigned failures;
    error_text failure; /* the last one */
    timer pause;
} trial;

typedef struct pool {
    const config *config;
    loop *loop;
    queue queue;
    TAILQ_HEAD(, keeper) workers;
    size_t races; /* that are under way; see race.h */

    version *current;   /* what runs new chunks, or NULL */
    version *candidate; /* what is being tried, or NULL */
    trial trial;
    error_text refusal; /* why the last candidate did not become current, or empty */
    bool is_withdrawn;  /* `current` only finishes the jobs that it has */

    unsigned failed_starts; /* in a row */
    bool may_be_bad_luck;   /* the last of them had a cause that may pass */
    error_text start_failure;
    timer back_off;

    bool lacked_resources; /* for the last worker that it tried to start */
    bool wants_room;       /* and jobs needed that worker; the owner clears this */
} pool;

typedef struct pool_census {
    size_t starting, idle, busy, all;
    size_t current;   /* of the serving version, and not leaving */
    size_t finishing; /* of the busy ones: those that have no job left */
    size_t held_jobs;
} pool_census;

/* When a job or a worker gives the pool something to do, it puts `owner` on its list. */
void pool_init(pool *self, const char *name, const config *settings, loop *events,
               scheduler *deciding, work_item *owner);
/* Kills the workers. It must have no job left. */
void pool_release(pool *self);
/* For a daemon that exits at once. Jobs that the pool has never end. */
void pool_kill_workers(const pool *self);

static inline const char *pool_name(const pool *self)
{
    return self->queue.stats.plugin;
}

/* Makes a version the candidate, and takes over the caller's reference. It replaces any other
 * candidate. With NULL, it only drops that one. A version that has served needs no trial. */
void pool_try(pool *self, version *candidate);

/* The owner says when a trial may begin, so that it can bound how many run at once. */
bool pool_awaits_trial(const pool *self);
void pool_begin_trial(pool *self);

/* Takes no more jobs, and lets the workers go when those that it has are done. */
void pool_withdraw(pool *self);

/* The version that clients are told of, or NULL. */
const version *pool_serving(const pool *self);

/* Jobs may also wait for a plugin's first version, while that is being tried. */
bool pool_takes_jobs(const pool *self);

/* Whether it has no worker, and is pausing because they keep failing to start. Meanwhile the jobs
 * that come to it fail at once. */
bool pool_cannot_start(const pool *self);

/* Those of the version that a new job would run on. The pool must take jobs. */
const plugin_limits *pool_limits(const pool *self);

/* Acts on whatever has changed: switches versions, and removes workers that are outdated or dead.
 * Call it after each turn of the loop, before the scheduler decides, until the pool is at rest. */
void pool_tend(pool *self);
/* Fails the waiting jobs if there is neither a version nor a candidate for them. */
void pool_fail_stranded_jobs(pool *self);
/* Whether it has no job, trial or pause under way, and every worker is idle. */
bool pool_is_at_rest(const pool *self);

/* For the scheduler's decisions: gives an idle worker a chunk, or sees to it that so many workers
 * are on their way. */
void pool_start(pool *self, lane *from);
void pool_grow(pool *self, size_t wanted);

/* Retires one idle worker that is neither warm nor about to get a job, if there is one. With
 * `only_unused`, it must never have had a job. */
bool pool_spare_worker(pool *self, bool only_unused);

/* Whether it has no worker, and cannot start one because the machine is short of something. */
bool pool_is_starved(const pool *self);

pool_census pool_count(const pool *self);
