/* Every unfinished job. A job enters through ledger_admit and leaves through job_end, and so gets
 * exactly one final reply. */
#pragma once

#include "base/phrase.h"
#include "jobs/queue.h"

typedef struct ledger {
    clients clients;
    table by_id;
} ledger;

/* A request that wants to become a job. Everything in it is borrowed. */
typedef struct application {
    client *client;
    envelope envelope;
    uint64_t id;
    nanos timeout;
    const order_parts *parts;
} application;

void ledger_init(ledger *self, timers *clock, carrier via, size_t max_queue, nanos max_stall);
/* Every job must have ended. */
void ledger_release(ledger *self);

/* Puts a job in a queue and returns OK, or returns the status with which to refuse it. */
wire_status ledger_admit(ledger *self, const application *asked, queue *into, tally *counts,
                         phrase *why);

/* Stops the jobs that came with this envelope and id. Returns whether there were any. */
bool ledger_cancel(ledger *self, envelope from, uint64_t id);

void ledger_stop_all(ledger *self, wire_status status);

/* Ends a waiting job at once. One in a worker's batch is left for the worker's keeper to end. The
 * status is TIMEOUT, CANCELLED or SHUTTING_DOWN. */
void job_stop(job *self, wire_status status);

/* Sends the final reply, whose id it fills in, and frees the job. */
void job_end(job *self, wire_reply *reply);
void job_fail(job *self, wire_status status, const char *format, ...) PRINTF_LIKE(3);

/* Ends a job with its stop_status. `how` completes the message, as in "before it started". */
void job_end_stopped(job *self, const char *how);

/* Sends an IN_PROGRESS reply, unless the client is behind with its reading. */
void job_tell_progress(job *self, double fraction, const char *note);
