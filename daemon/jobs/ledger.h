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
