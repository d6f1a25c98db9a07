/* The store's lanes that have jobs waiting or held here, and how many to claim from each.
 *
 * A claimed job is out of every other daemon's reach, so a daemon claims one for each free core.
 * There are two exceptions. Quick jobs are fetched ahead, about 20 ms of them, or the workers would
 * wait for the database after each. And when no core is free, a lane that has less than its share
 * claims one job all the same. That job competes in the scheduler like any client's, so neither
 * connected clients nor other stored jobs can keep a lane waiting for ever. */
#pragma once

#include "registry/registry.h"
#include "store/round.h"

typedef struct stored_lane {
    TAILQ_ENTRY(stored_lane) link;
    table_link by_name;
    lane_name name;
    lane_parts parts;
    struct stored_account *payer;

    nanos waiting_since; /* when the store was first seen to have jobs in it, or NEVER */
    uint64_t seen_in;    /* the last survey that found any */
    nanos next_claim;    /* not before then */
    size_t held;
    /* How many may be fetched ahead. It grows by one with each job that ends, so a lane must keep
     * showing that its jobs are quick. */
    size_t window;
    nanos pace; /* how long its jobs have lately taken; 0 if none has ended */
} stored_lane;

typedef struct lanes {
    const scheduler *scheduler;
    const registry *plugins;
    nanos head_start; /* that daemons with a free core get */

    TAILQ_HEAD(, stored_lane) all; /* the one that was served longest ago first */
    table by_name, accounts;
    uint64_t surveys;
    timer wake;
} lanes;

void lanes_init(lanes *self, const scheduler *deciding, const registry *plugins, bool is_shared);
/* No lane may have a job left. */
void lanes_release(lanes *self);

/* Takes a round's survey. */
void lanes_update(lanes *self, const name_list *waiting);

/* Adds the claims that are due now to a round. */
void lanes_plan(lanes *self, store_round *round);

/* Claims nothing from the lane for so long. */
void lanes_back_off(lanes *self, stored_lane *which, nanos pause);

/* The pool that would run the lane's jobs now, or NULL. */
pool *lanes_pool(const lanes *self, const stored_lane *which);

account *lane_account(const stored_lane *self);

/* Notes that one of the lane's jobs has ended, after running for so long. */
void lane_note_end(stored_lane *self, nanos duration);
