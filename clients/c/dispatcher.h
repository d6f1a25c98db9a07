/* Takes each request to its one reply: it joins the sender, the receiver and the tasks' timers.
 * Nothing here blocks. */
#pragma once

#include "receiver.h"
#include "sender.h"

typedef struct dispatcher {
    millis grace;
    tasks tasks;
    routes routes;
    sender sender;
    retry retry;
    receiver receiver;
} dispatcher;

/* Call dispatcher_close even if this fails. */
bool dispatcher_open(dispatcher *self, puzzled_client *owner, const settings *chosen,
                     poller *events, failure *why);
void dispatcher_close(dispatcher *self);

/* The window must have room. One more than its size is there for an awaited request. */
task *dispatcher_start(dispatcher *self, const puzzled_client_request *request, bool awaited);

/* Sends the jobs that are held for a batch. */
void dispatcher_flush(dispatcher *self);

bool dispatcher_cancel(dispatcher *self, uint64_t id, millis now);

/* Reads the sockets that may be readable, and does all that is due. */
void dispatcher_work(dispatcher *self, millis now);

/* When there is work to do, unless a socket has some before. 0 for at once. */
millis dispatcher_due(const dispatcher *self);
