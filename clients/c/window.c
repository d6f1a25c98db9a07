#include "window.h"

#include <stdlib.h>

bool window_open(window *self, size_t capacity)
{
    *self = (window){.tickets = calloc(capacity, sizeof(ticket)), .capacity = capacity};
    TAILQ_INIT(&self->free);
    return self->tickets != NULL;
}

void window_close(window *self)
{
    for (size_t i = 0; i < self->touched; i++) {
        puzzled_client_reply_destroy(self->tickets[i].reply);
        zmq_msg_close(&self->tickets[i].frame);
    }
    free(self->tickets);
}

ticket *window_take(window *self)
{
    ticket *taken = TAILQ_FIRST(&self->free);
    if (taken)
        ticket_move(taken, TICKET_FREE, NULL);
    else
        taken = &self->tickets[self->touched++];
    /* An id names its ticket's place, so that a reply finds it without a search. */
    size_t place = (size_t)(taken - self->tickets);
    *taken = (ticket){.id = ++self->serial * self->capacity + place, .due = NEVER};
    zmq_msg_init(&taken->frame);
    return taken;
}

void window_release(window *self, ticket *job)
{
    job->reply = NULL;
    ticket_move(job, TICKET_FREE, &self->free);
}

ticket *window_find(window *self, uint64_t id)
{
    ticket *found = &self->tickets[id % self->capacity];
    bool live = found->state != TICKET_FREE && found->state != TICKET_DONE;
    return live && found->id == id ? found : NULL;
}

void ticket_move(ticket *self, ticket_state state, ticket_list *list)
{
    if (self->list)
        TAILQ_REMOVE(self->list, self, siblings);
    if (list)
        TAILQ_INSERT_TAIL(list, self, siblings);
    self->list = list;
    self->state = state;
}
