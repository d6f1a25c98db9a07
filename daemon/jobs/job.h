/* A job, from its admission to its final reply.
 *
 *     ledger_admit ──▶ WAITING ──queue_pop──▶ HANDED ──job_stop──▶ STOPPING
 *                        │  ▲                  │  │                   │
 *                        │  └─queue_put_back───┘  │                   │
 *                        └──────────────────▶ job_end ◀───────────────┘
 *
 * ledger.h begins it, and ending.h stops and ends it. */
#pragma once

#include "channel/order.h"
#include "jobs/clients.h"
#include "jobs/tally.h"

typedef enum {
    JOB_WAITING,  /* in its plugin's queue */
    JOB_HANDED,   /* in a worker's batch, perhaps running */
    JOB_STOPPING, /* the same, but it is to end with `stop_status` unless it has an answer */
} job_state;

typedef struct job {
    job_state state;
    wire_status stop_status;
    bool is_unwanted; /* its client has left, or stalled */

    client *client;
    tally *tally;
    uint64_t id;
    envelope envelope;
    order *order;
    size_t size; /* of all that it holds */

    nanos arrival, timeout;
    timer deadline;
    timer *wake_holder; /* unless it waits: makes the worker's keeper look at its batch */

    table *index; /* the ledger's */
    table_link by_id;
    LIST_ENTRY(job) of_client;
    TAILQ_ENTRY(job) in_lane;
    struct lane *lane; /* while it waits */
} job;
