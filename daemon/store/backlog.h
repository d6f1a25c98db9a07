/* The jobs that wait in the database, as offers to the scheduler (jobs/offers.h).
 *
 * A claimed job is out of every other daemon's reach, so a daemon claims only what its scheduler
 * would start now. Quick jobs are also fetched ahead, about 20 ms of them, or the workers would
 * wait for the database after each. */
#pragma once

#include "base/table.h"
#include "pool/pool_finder.h"
#include "store/round.h"

/* The stored jobs of one of the scheduler's lanes. */
typedef struct backlog {
    TAILQ_ENTRY(backlog) link;
    table_link by_name;
    lane_name name;
    lane_parts parts;
    struct stored_account *payer;
    size_t held; /* of its jobs, by this daemon */

    nanos waiting_since; /* when the store was first seen to have jobs in it, or NEVER */
    uint64_t seen_in;    /* the last survey that found any */
    nanos next_claim;    /* not before then */
    nanos pause;         /* after the last claim, if that brought nothing */

    /* How many may be fetched ahead. It grows by one with each job that ends, so a lane must keep
     * showing that its jobs are quick. */
    size_t window;
    nanos pace; /* how long its jobs have lately taken; 0 if none has ended */
} backlog;

typedef struct backlogs {
    const config *config;
    scheduler *scheduler;
    pool_finder pools;

    TAILQ_HEAD(, backlog) all; /* the one that was served longest ago first */
    table by_name, accounts;
    size_t count;
    uint64_t surveys;
    timer wake;
} backlogs;

void backlogs_init(backlogs *self, const config *settings, scheduler *deciding, pool_finder pools);
/* None may have a job left. */
void backlogs_release(backlogs *self);

/* Takes a round's survey. */
void backlogs_update(backlogs *self, const name_list *waiting);

/* Adds the claims that are due now to a round. */
void backlogs_add_claims(backlogs *self, store_round *round);

/* Notes whether a claim has brought a job that could run. If not, the next one has to wait. */
void backlogs_note_claim(backlogs *self, backlog *which, bool was_of_use);

/* The pool that would run a plugin's jobs now, or NULL. */
pool *backlogs_pool(const backlogs *self, const char *plugin);

/* The most that a job may need, to be run by that pool. */
job_needs backlogs_limits(const backlogs *self, const pool *takers);

account *backlog_account(const backlog *self);

/* Notes that one of its jobs has ended, after running for so long. */
void backlog_note_end(backlog *self, nanos duration);
