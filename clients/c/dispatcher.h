/* Takes each request to its one reply.
 *
 *     WAITING -> SENT -> DONE
 *        ^        |
 *        `- PAUSED <- refused or lost
 *
 * Nothing here blocks. */
#pragma once

#include "routes.h"

typedef struct dispatcher {
    puzzled_client *owner; /* only handed to callbacks */
    const settings *settings;
    window window;
    routes routes;
    ticket_list waiting;
    ticket_list done; /* but for awaited ones */
    size_t unfinished;
    millis next_due;             /* no ticket runs out before then */
    uint32_t default_timeout_ms; /* that of the daemon last sent to */
    unsigned jitter;
} dispatcher;

/* Call dispatcher_close even if this fails. */
bool dispatcher_open(dispatcher *self, puzzled_client *owner, const settings *chosen,
                     poller *events, failure *why);
void dispatcher_close(dispatcher *self);

/* The window must have room. One more than its size is there for an awaited request. */
ticket *dispatcher_start(dispatcher *self, const puzzled_client_request *request, bool awaited,
                         millis now);

bool dispatcher_cancel(dispatcher *self, uint64_t id, millis now);

/* Reads the stirred sockets, and does all that is due. */
void dispatcher_work(dispatcher *self, millis now);

/* When there is work to do, unless a socket stirs before. 0 for at once. */
millis dispatcher_due(const dispatcher *self);

/* Frees a ticket that is DONE, and returns its reply, or NULL for lack of memory. */
puzzled_client_reply *dispatcher_collect(dispatcher *self, ticket *job);
