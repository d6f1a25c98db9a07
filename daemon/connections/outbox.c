#include "connections/outbox.h"

#include "jobs/reply_packing.h"

#include <stdlib.h>

/* A smaller body is cheaper to copy than to lend, and the socket's limit of 1,000 messages for
 * each client bounds those copies. */
enum { LEND_FROM = 256, MALLOC_OVERHEAD = 16 };

typedef struct queued_reply {
    union {
        STAILQ_ENTRY(queued_reply) next; /* while it waits */
        outbox *lender;                  /* while the transport has it */
    };
    size_t body_size;
    uint16_t envelope_size;
    uint8_t kind;
    uint8_t bytes[]; /* the envelope, then the body */
} queued_reply;

static size_t weight(const queued_reply *self)
{
    return MALLOC_OVERHEAD + sizeof *self + self->envelope_size + self->body_size;
}

static void count_in(outbox *self, const queued_reply *added)
{
    self->waiting += weight(added);
    self->notices += added->kind == REPLY_NOTICE ? weight(added) : 0;
}

void outbox_init(outbox *self)
{
    *self = (outbox){0};
    STAILQ_INIT(&self->replies);
}

bool outbox_put(outbox *self, envelope to, const wire_reply *reply, wire_bytes more,
                reply_kind kind)
{
    size_t body_size = reply_size(reply) + more.size;
    queued_reply *packed = malloc(sizeof *packed + to.size + body_size);
    if (!packed)
        return false;
    packed->body_size = body_size;
    packed->envelope_size = (uint16_t)to.size;
    packed->kind = (uint8_t)kind;
    envelope_copy(to, packed->bytes);
    uint8_t *end = reply_pack(reply, packed->bytes + to.size);
    if (more.size > 0)
        memcpy(end, more.data, more.size);

    STAILQ_INSERT_TAIL(&self->replies, packed, next);
    count_in(self, packed);
    return true;
}

static queued_reply *take_first(outbox *self)
{
    queued_reply *first = STAILQ_FIRST(&self->replies);
    STAILQ_REMOVE_HEAD(&self->replies, next);
    self->waiting -= weight(first);
    self->notices -= first->kind == REPLY_NOTICE ? weight(first) : 0;
    return first;
}

static void put_first(outbox *self, queued_reply *first)
{
    STAILQ_INSERT_HEAD(&self->replies, first, next);
    count_in(self, first);
}

static void release(void *body, void *loan)
{
    (void)body;
    queued_reply *returned = loan;
    outbox *lender = returned->lender;
    size_t bytes = weight(returned);
    free(returned);
    lender->lent -= bytes; /* last, since it may be all that keeps the lender alive */
}

static send_outcome send_first(outbox *self, const transport *via, wire_bytes routing_id)
{
    queued_reply *first = take_first(self);
    outgoing message = {
        .routing_id = routing_id,
        .to = {first->bytes, first->envelope_size},
        .body = first->bytes + first->envelope_size,
        .size = first->body_size,
    };
    bool lending = first->body_size >= LEND_FROM;
    if (lending) {
        message.release = release;
        message.loan = first;
        first->lender = self;
        self->lent += weight(first);
    }

    send_outcome outcome = via->send(via->context, &message);
    if (outcome != SEND_DONE) {
        self->lent -= lending ? weight(first) : 0;
        put_first(self, first);
    } else if (!lending) {
        free(first);
    }
    return outcome;
}

send_outcome outbox_flush(outbox *self, const transport *via, wire_bytes routing_id,
                          size_t max_lent)
{
    send_outcome outcome = SEND_DONE;
    while (outcome == SEND_DONE && !STAILQ_EMPTY(&self->replies))
        outcome = self->lent > max_lent ? SEND_FULL : send_first(self, via, routing_id);
    return outcome;
}

size_t outbox_discard(outbox *self)
{
    size_t finals = 0;
    while (!STAILQ_EMPTY(&self->replies)) {
        queued_reply *first = take_first(self);
        finals += first->kind != REPLY_PROGRESS;
        free(first);
    }
    return finals;
}
