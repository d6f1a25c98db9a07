/* Jobs that outlive their client and their daemon. docs/stored-jobs.md says what users can rely on.
 *
 *     detach.c, fetch.c, select.c ─▶ calls.c ──┐            the actor's thread
 *                                              ├─ round ─▶ sql/agenda.c ─▶ sql/sqlite.c
 *     scheduler ◀─▶ backlog.c ◀─▶ runner.c ────┘                        └▶ sql/postgresql.c
 *
 * This file sends the rounds (round.h), and keeps track of whether the database answers. */
#pragma once

#include "jobs/job_table.h"
#include "pool/pool_finder.h"

typedef struct store store;

/* Opens the store that the settings name. See store_actor_new for when that fails. */
store *store_new(const config *settings, loop *events, error_text *why);

/* Call it once czmq has been set up. */
void store_start(store *self, job_table *jobs, pool_finder pools);

/* For detach.h, fetch.h and select.h. */
struct calls *store_calls_of(store *self);

/* The rest do nothing with NULL, which stands for a daemon without a store. */

/* Call it before czmq shuts down, and once the workers are gone. */
void store_destroy(store *self);

/* Call it in each turn of the loop, after the scheduler has decided. Returns whether anything has
 * changed that calls for another decision. */
bool store_tend(store *self);

/* Claims no more jobs, and gives back those that have not started or that save checkpoints. */
void store_close(store *self);

/* Whether it has closed, and has recorded all that the database will take. */
bool store_is_done(const store *self);

/* Empty until the store has been reached. */
const char *store_id(const store *self);

/* Fills in `into` and returns it, or returns NULL. */
Puzzled__V1__StoreStats *store_stats(const store *self, Puzzled__V1__StoreStats *into);
