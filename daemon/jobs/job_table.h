/* Every unfinished job. A job enters through job_table_admit and leaves through job_end, and so
 * gets exactly one final reply. */
#pragma once

#include "base/error_text.h"
#include "jobs/queue.h"

typedef struct job_table {
    clients clients;
    table by_id;
} job_table;

/* A request that wants to become a job. Everything in it is borrowed. */
typedef struct job_spec {
    client *client;
    envelope envelope;
    uint64_t id;
    nanos timeout;
    const job_input *parts;
} job_spec;

void job_table_init(job_table *self, timers *clock, transport via, size_t max_queue,
                    nanos max_stall);
/* Every job must have ended. */
void job_table_release(job_table *self);

/* Puts a job in a queue and returns OK, or returns the status with which to refuse it. */
wire_status job_table_admit(job_table *self, const job_spec *asked, queue *into,
                            plugin_stats *counts, error_text *why);

/* Stops the jobs that came with this envelope and id. Returns whether there were any. */
bool job_table_cancel(job_table *self, envelope from, uint64_t id);

void job_table_stop_all(job_table *self, wire_status status);
