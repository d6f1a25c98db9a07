/* The replies that one client has yet to get. A ROUTER socket would drop those for a slow client,
 * and counts messages where the daemon must count bytes. */
#pragma once

#include "connections/envelope.h"
#include "jobs/wire.h"

#include <stdatomic.h>
#include <sys/queue.h>

typedef enum { SEND_DONE, SEND_FULL, SEND_GONE } send_outcome;

typedef struct outgoing {
    wire_bytes routing_id;
    envelope to;
    void *body;
    size_t size;
    /* If NULL, the transport copies the body. Otherwise, once it has taken the body, it calls
     * release(body, loan) when it is done with it, on any thread. */
    void (*release)(void *body, void *loan);
    void *loan;
} outgoing;

/* Takes replies to clients, without blocking. */
typedef struct transport {
    send_outcome (*send)(void *context, const outgoing *message);
    void *context;
} transport;

/* A notice is a reply to anything but an admitted job. */
typedef enum { REPLY_PROGRESS, REPLY_OF_JOB, REPLY_NOTICE } reply_kind;

typedef struct outbox {
    STAILQ_HEAD(, queued_reply) replies;
    size_t waiting;      /* bytes */
    size_t notices;      /* their part of those */
    _Atomic size_t lent; /* bytes that the transport still holds; the outbox must outlive them */
} outbox;

void outbox_init(outbox *self);

#define NO_MORE ((wire_bytes){0})

/* Packs a reply, and appends `more` to it. False if there is no memory for that. */
bool outbox_put(outbox *self, envelope to, const wire_reply *reply, wire_bytes more,
                reply_kind kind);

/* Sends replies in order, until the transport refuses one or holds `max_lent` bytes. */
send_outcome outbox_flush(outbox *self, const transport *via, wire_bytes routing_id,
                          size_t max_lent);

/* Throws away what has not been sent. Returns how many final replies that was. */
size_t outbox_discard(outbox *self);
