/* The requests that a client holds, from submit until their reply is handed over. */
#pragma once

#include "millis.h"

#include <puzzled/client.h>

#include <sys/queue.h>
#include <zmq.h>

typedef enum ticket_state {
    TICKET_FREE,
    TICKET_WAITING, /* for a connection */
    TICKET_SENT,
    TICKET_PAUSED, /* before it is sent again */
    TICKET_DONE,
} ticket_state;

typedef TAILQ_HEAD(ticket_list, ticket) ticket_list;

/* One request. */
typedef struct ticket {
    TAILQ_ENTRY(ticket) siblings;
    ticket_list *list; /* the one that it is on, or NULL */
    ticket_state state;
    millis due; /* when its state runs out */

    uint64_t id; /* later requests have higher ones, and every attempt has the same */
    zmq_msg_t frame;
    uint32_t timeout_ms; /* as in the frame */
    bool has_own_timeout;
    bool is_job;
    bool awaited; /* by a blocking call, so that receive does not see it */
    bool cancelled;
    void (*on_progress)(puzzled_client *client, const puzzled_client_progress *progress);
    void *user;

    struct route *route; /* where it was last sent */
    uint32_t sends;
    uint32_t setbacks; /* the sends that count against the limit on attempts */
    millis waited;     /* in this state, for a connection */

    puzzled_client_reply *reply; /* once DONE; NULL for lack of memory */
} ticket;

typedef struct window {
    ticket *tickets;
    size_t capacity;
    size_t touched; /* the tickets from here on have never been used */
    ticket_list free;
    uint64_t serial;
} window;

bool window_open(window *self, size_t capacity);
void window_close(window *self);

/* A blank ticket with a new id above 1 and an empty frame. There must be room. */
ticket *window_take(window *self);
void window_release(window *self, ticket *job);

/* The ticket with this id, unless it is done. */
ticket *window_find(window *self, uint64_t id);

/* Changes the state, and moves the ticket to the end of a list, or off its list for NULL. */
void ticket_move(ticket *self, ticket_state state, ticket_list *list);
