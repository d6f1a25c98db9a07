/* The daemon's record of one client's connection. It lasts from the first request until the
 * connection has closed and nothing is left of its jobs and replies. */
#pragma once

#include "base/table.h"
#include "connections/admission.h"
#include "connections/outbox.h"
#include "jobs/job_table.h"

typedef struct connections connections;

/* Who is at the other end of a connection. */
typedef struct peer {
    int fd;       /* the connection's descriptor */
    bool is_open; /* false if the connection closed before its request was read */
    bool is_admin;
    char name[256];     /* for people */
    char identity[256]; /* the same for all that may see each other's jobs */
} peer;

typedef struct connection {
    connections *all;
    peer peer;
    table_link by_routing_id, by_fd; /* while it is open */
    LIST_ENTRY(connection) in_all;
    TAILQ_ENTRY(connection) in_due;
    bool is_due; /* for a flush */

    account account;
    outbox outbox;
    usage held;

    bool is_blocked; /* the last flush left replies behind */
    bool has_read;   /* since that flush */
    timer retry;
    nanos retry_after;
    nanos stalled_since; /* or NEVER */

    wire_bytes routing_id;
} connection;

struct connections {
    timers *timers;
    transport transport;
    nanos max_stall;
    admission admission;

    table by_routing_id, by_fd;
    table submissions; /* see submission.h */
    LIST_HEAD(, connection) list;
    TAILQ_HEAD(, connection) due;
    uint64_t dropped_replies, stalled;
};

/* Where the replies to one request go. */
typedef struct caller {
    connection *connection;
    envelope envelope;
    uint64_t id;
} caller;

void connections_init(connections *self, timers *clock, transport via, size_t max_queue,
                      nanos max_stall);
/* Every job must have ended, and the transport must have released every reply. */
void connections_release(connections *self);

/* The open connection with this routing id, or NULL. */
connection *connections_find(connections *self, wire_bytes routing_id);
/* The record lasts until the next connections_flush at least. */
connection *connections_add(connections *self, wire_bytes routing_id, const peer *who);

/* The connection with this descriptor has closed. The next connections_flush stops its jobs. */
void connections_disconnect(connections *self, int fd);

/* Sends what has been put in outboxes, and deals with clients that have left or stalled. Returns
 * false if there was nothing to do. */
bool connections_flush(connections *self);

/* Those that have unfinished jobs or unsent replies. */
size_t connections_count_active(const connections *self);

/* admission_judge and admission_judge_inquiry, for this client. */
wire_status connection_judge(const connection *self, size_t size, error_text *why);
wire_status connection_judge_inquiry(const connection *self, error_text *why);

/* Counts bytes in or out of what the client's unfinished requests hold. Its record stays while it
 * holds any. */
void connection_hold(connection *self, size_t bytes);
void connection_let_go(connection *self, size_t bytes);

/* Queues a reply, whose id it fills in. `more` is further fields, already packed, or NO_MORE.
 *
 * A job's reply is always kept; if it is too large for memory, INTERNAL goes in its place. A notice
 * is dropped if the client has long since stopped reading, and progress if it is at all behind. */
void caller_reply(const caller *self, wire_reply *reply, wire_bytes more, reply_kind kind);

/* Copies a caller, for a reply that comes later, and holds `weight` bytes for it meanwhile. */
caller *caller_keep(const caller *self, size_t weight);
void caller_destroy(caller *kept);
