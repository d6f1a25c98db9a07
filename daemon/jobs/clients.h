/* The connections that have unfinished jobs or unsent replies. A ROUTER socket does not tell when a
 * client comes or goes, so a record lasts only while it holds something, and a client is found to
 * have left when a reply cannot reach it. */
#pragma once

#include "base/table.h"
#include "base/timers.h"
#include "jobs/admission.h"
#include "jobs/outbox.h"

typedef struct clients clients;

typedef struct client {
    clients *all;
    table_link by_routing_id;
    LIST_ENTRY(client) in_all;
    TAILQ_ENTRY(client) in_due;
    bool is_due; /* for a flush */

    LIST_HEAD(, job) jobs;
    LIST_HEAD(, lane) lanes;
    outbox outbox;
    usage held;

    bool is_blocked; /* the last flush left replies behind */
    bool has_read;   /* since that flush */
    timer retry;
    nanos retry_after;
    nanos stalled_since; /* or NEVER */

    size_t routing_id_size;
    uint8_t routing_id[];
} client;

struct clients {
    timers *timers;
    transport transport;
    nanos max_stall;
    admission admission;
    /* Called for a client that has left or stalled, to end its jobs. */
    void (*cancel_client_jobs)(client *which);

    table by_routing_id;
    LIST_HEAD(, client) list;
    TAILQ_HEAD(, client) due;
    uint64_t dropped_replies, stalled;
};

/* The caller has set the first five fields, and left the rest zero. */
void clients_init(clients *self);
/* The transport must have released every reply by now. */
void clients_release(clients *self);

/* Finds or makes the record. It lasts until the next clients_flush at least. */
client *clients_get(clients *self, envelope from);

/* Sends what has been put in outboxes, and forgets clients that hold nothing. Returns false if
 * there was nothing to do. */
bool clients_flush(clients *self);

size_t clients_count_active(const clients *self);

/* Counts a job's bytes in or out. */
void client_hold(client *self, size_t bytes);
void client_let_go(client *self, size_t bytes);

bool client_is_paused(const client *self);

/* Queues a job's reply, whatever the client holds. If it is too large for memory, INTERNAL goes in
 * its place. */
void client_reply(client *self, envelope to, const wire_reply *reply);

/* Queues the reply to a request that was not admitted as a job, unless the client has long since
 * stopped reading. */
void client_reply_if_reading(client *self, envelope to, const wire_reply *reply);
