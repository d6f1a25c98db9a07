#include "store/actor.h"

#include "base/alloc.h"
#include "store/sql/agenda.h"

#include <czmq.h>
#include <sodium.h>
#include <sys/eventfd.h>

struct store_actor {
    session session;
    int interrupt_fd;
    zactor_t *thread;
    bool is_busy; /* the loop's own note that a round is out */
};

static void send_pointer(void *pipe, store_round *round)
{
    while (zmq_send(zsock_resolve(pipe), &round, sizeof(void *), 0) < 0 && errno == EINTR)
        continue;
}

/* False for anything else, which can only be czmq's "$TERM", and if nothing has come. */
static bool receive_pointer(void *pipe, store_round **round)
{
    return zmq_recv(zsock_resolve(pipe), round, sizeof(void *), ZMQ_DONTWAIT) == sizeof(void *);
}

/* Returns whether the loop has sent something. A negative descriptor is not watched. */
static bool wait_for_loop(zsock_t *pipe, int news_fd)
{
    zmq_pollitem_t items[] = {{.socket = zsock_resolve(pipe), .events = ZMQ_POLLIN},
                              {.fd = news_fd, .events = ZMQ_POLLIN}};
    return zmq_poll(items, news_fd < 0 ? 1 : 2, -1) > 0 && items[0].revents;
}

static void serve(zsock_t *pipe, void *context)
{
    session *own = context;
    zsock_signal(pipe, 0);
    for (bool is_listening = false;;) {
        if (is_listening && session_listen(own)) {
            send_pointer(pipe, NULL);
            is_listening = false;
        }
        if (!wait_for_loop(pipe, is_listening ? database_news_fd(own->db) : -1))
            continue;
        store_round *round;
        if (!receive_pointer(pipe, &round))
            return;
        agenda_run(own, round);
        is_listening = round->is_connected;
        send_pointer(pipe, round);
    }
}

store_actor *store_actor_new(const config *settings, char store_id[STORE_ID_SIZE], error_text *why)
{
    int interrupt_fd = sodium_init() < 0 ? -1 : eventfd(0, EFD_CLOEXEC);
    if (interrupt_fd < 0) {
        error_text_set(why, "%s", strerror(errno));
        return NULL;
    }
    store_actor *self = NEW(store_actor, .interrupt_fd = interrupt_fd);
    session_init(&self->session, settings, interrupt_fd);
    if (session_connect(&self->session, why)) {
        memcpy(store_id, self->session.store_id, STORE_ID_SIZE);
    } else if (database_is_unusable(self->session.db)) {
        store_actor_destroy(self);
        return NULL;
    }
    return self;
}

int store_actor_start(store_actor *self)
{
    self->thread = must(zactor_new(serve, &self->session));
    return zsock_fd(self->thread);
}

void store_actor_destroy(store_actor *self)
{
    if (self->is_busy)
        eventfd_write(self->interrupt_fd, 1);
    zactor_destroy(&self->thread);
    agenda_leave(&self->session);
    session_release(&self->session);
    close(self->interrupt_fd);
    free(self);
}

void store_actor_send(store_actor *self, store_round *round)
{
    self->is_busy = true;
    send_pointer(self->thread, round);
}

bool store_actor_has_input(store_actor *self)
{
    return zsock_events(self->thread) & ZMQ_POLLIN;
}

bool store_actor_receive(store_actor *self, store_round **round)
{
    if (!store_actor_has_input(self) || !receive_pointer(self->thread, round))
        return false;
    self->is_busy &= *round == NULL;
    return true;
}
