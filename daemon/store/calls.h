/* Clients' calls to the store, from their arrival until a round has answered them. */
#pragma once

#include "connections/connection.h"
#include "store/runner.h"

typedef struct calls {
    const config *config;
    timers *clock;
    runner *runner;
    char store_id[STORE_ID_SIZE]; /* empty until the store has been reached */

    /* OK, or the status with which every call is refused for now. */
    wire_status refusal;
    error_text reason;
    nanos next_full_warning;

    store_calls queued[CALL_KINDS];
    store_calls parked; /* fetches that wait for their job's end */
    table parked_by_row;
} calls;

/* How a kind of call is answered. */
typedef struct call_type {
    call_kind kind;
    /* Acts on what the actor found. Returns false if it keeps the call, instead of replying. */
    bool (*finish)(calls *all, store_call *done);
    /* For a call that the store cannot serve. If it is NULL, the reply is a plain refusal. */
    void (*fail)(calls *all, store_call *failed, wire_status status, const char *why);
} call_type;

void calls_init(calls *self, const config *settings, timers *clock, runner *running);
void calls_release(calls *self);

/* A call whose first `head_size` bytes are zero, and whose other `more` bytes begin at `*at`. They
 * all count against the client. Returns NULL, with a status, if it has no room for them. */
void *call_new(const call_type *type, const caller *from, const char *only_identity,
               size_t head_size, size_t more, char **at, wire_status *refusal, error_text *why);
void call_destroy(store_call *self);

/* Queues a reply without a body. */
void call_reply(const store_call *self, wire_status status, const char *format, ...) PRINTF_LIKE(3);

/* Takes a call for the next round, or refuses it. */
void calls_queue(calls *self, store_call *added);

/* Moves queued calls into a round. Returns whether there were any. */
bool calls_add_to(calls *self, store_round *round);
void calls_take(calls *self, store_round *round);

/* Refuses the queued calls and all that come, until `refusal` is OK again. Those of a round that is
 * still out, unless that is NULL, get their refusal now too. Theirs is always BUSY, since they may
 * still take effect, and a client takes SHUTTING_DOWN as leave to store its job elsewhere. */
void calls_refuse(calls *self, store_round *out, wire_status status, const char *why);
