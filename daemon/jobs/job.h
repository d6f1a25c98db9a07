/* A job, from its admission to its final reply.
 *
 *     job_table_admit ──▶ WAITING ──queue_pop──▶ HANDED ──job_stop──▶ STOPPING
 *                        │  ▲                  │  │                   │
 *                        │  └─queue_put_back───┘  │                   │
 *                        └──────────────────▶ job_end ◀───────────────┘
 *
 * job_table.h begins it, and ending.h stops and ends it. */
#pragma once

#include "channel/job_record.h"
#include "jobs/clients.h"
#include "jobs/plugin_stats.h"

typedef enum {
    JOB_WAITING,  /* in its plugin's queue */
    JOB_HANDED,   /* in a worker's chunk, perhaps running */
    JOB_STOPPING, /* the same, but it is to end with `stop_status` unless it has an answer */
} job_state;

typedef struct job {
    job_state state;
    wire_status stop_status;
    bool is_unwanted; /* its client has left, or stalled */

    client *client;
    plugin_stats *stats;
    uint64_t id;
    envelope envelope;
    job_record *record;
    size_t size; /* of all that it holds */

    nanos arrival, timeout;
    timer deadline;
    timer *wake_holder; /* unless it waits: makes the worker's keeper look at its chunk */

    table *index; /* the job_table's */
    table_link by_id;
    LIST_ENTRY(job) of_client;
    TAILQ_ENTRY(job) in_lane;
    struct lane *lane; /* while it waits */
} job;
