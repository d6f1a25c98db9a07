#include "net/links.h"

#include "base/alloc.h"
#include "net/descriptors.h"
#include "net/endpoint.h"

#include <czmq.h>
#include <sys/param.h>

#define ADDRESS "inproc://monitor"
#define FIRST_PAUSE (100 * MILLISECOND)
#define LAST_PAUSE (3200 * MILLISECOND)

/* After a protocol error, such as an oversized frame or the wrong mechanism, libzmq never dials
 * again. So whenever a broker's connection ends, the daemon hangs up and dials for itself. */
typedef struct broker {
    links *links;
    const char *endpoint;
    bool has_shaken_hands; /* on this connection */
    nanos pause;
    timer redial;
} broker;

struct links {
    void *socket, *events;
    loop *loop;
    source source;
    close_listener listener;
    bool *is_open; /* by descriptor */
    size_t capacity;
    size_t broker_count;
    broker brokers[];
};

static void set_open(links *self, size_t fd, bool is_open)
{
    if (fd >= self->capacity) {
        self->is_open = must(reallocarray(self->is_open, 2 * fd + 1, sizeof(bool)));
        memset(self->is_open + self->capacity, 0, (2 * fd + 1 - self->capacity) * sizeof(bool));
        self->capacity = 2 * fd + 1;
    }
    self->is_open[fd] = is_open;
}

static void dial_later(broker *self)
{
    timers *clock = &self->links->loop->timers;
    self->pause = self->pause ? MIN(2 * self->pause, LAST_PAUSE) : FIRST_PAUSE;
    timers_set(clock, &self->redial, clock->now + self->pause);
}

static void on_redial(timer *redial)
{
    broker *self = OWNER(redial, broker, redial);
    error_text why;
    if (!endpoint_connect(self->links->socket, self->endpoint, &why)) {
        log_warning("%s", why.chars);
        dial_later(self);
    }
}

static void follow_broker(broker *self, uint16_t event)
{
    if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        log_info("connected to %s", self->endpoint);
        self->has_shaken_hands = true;
        self->pause = 0;
    } else if (event == ZMQ_EVENT_DISCONNECTED && !self->redial.place) {
        zmq_disconnect(self->links->socket, self->endpoint);
        dial_later(self);
        log_warning("lost the connection to %s: %s; dialling again in %g s", self->endpoint,
                    self->has_shaken_hands
                        ? "the broker closed it, or sent a frame past the limit (--max-request)"
                        : "the handshake failed; both sides need keys, or neither",
                    in_seconds(self->pause));
        self->has_shaken_hands = false;
    }
}

/* An event is two frames: its kind and a value, and then the endpoint. */
static bool take_event(links *self)
{
    struct __attribute__((packed)) {
        uint16_t kind;
        uint32_t fd;
    } event;
    char endpoint[512] = "";
    if (zmq_recv(self->events, &event, sizeof event, ZMQ_DONTWAIT) < 0)
        return errno == EINTR;
    zmq_recv(self->events, endpoint, sizeof endpoint - 1, ZMQ_DONTWAIT);

    if (event.kind != ZMQ_EVENT_HANDSHAKE_SUCCEEDED && event.fd <= INT_MAX)
        set_open(self, event.fd, event.kind != ZMQ_EVENT_DISCONNECTED);
    if (event.kind == ZMQ_EVENT_CONNECTED)
        descriptors_forget((int)event.fd);
    if (event.kind == ZMQ_EVENT_DISCONNECTED && event.fd <= INT_MAX)
        self->listener.on_close(self->listener.context, (int)event.fd);
    for (size_t i = 0; i < self->broker_count; i++)
        if (strcmp(self->brokers[i].endpoint, endpoint) == 0)
            follow_broker(&self->brokers[i], event.kind);
    return true;
}

static void catch_up(source *ready)
{
    while (take_event(OWNER(ready, links, source)))
        continue;
}

bool links_is_open(links *self, int fd)
{
    catch_up(&self->source);
    return (size_t)fd < self->capacity && self->is_open[fd];
}

static bool listen_for_events(links *self, void *context)
{
    /* Without a bound, since a monitor that is full freezes libzmq's I/O thread. */
    int unbounded = 0, fd;
    size_t size = sizeof fd;
    return (self->events = zmq_socket(context, ZMQ_PAIR)) &&
           zmq_setsockopt(self->events, ZMQ_RCVHWM, &unbounded, sizeof unbounded) == 0 &&
           zmq_socket_monitor(self->socket, ADDRESS,
                              ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_CONNECTED | ZMQ_EVENT_DISCONNECTED |
                                  ZMQ_EVENT_HANDSHAKE_SUCCEEDED) == 0 &&
           zmq_connect(self->events, ADDRESS) == 0 &&
           zmq_getsockopt(self->events, ZMQ_FD, &fd, &size) == 0 &&
           loop_watch(self->loop, &self->source, fd, catch_up);
}

links *links_new(void *socket, const string_list *brokers, loop *events, close_listener listener,
                 error_text *why)
{
    links *self = must(calloc(1, sizeof *self + brokers->count * sizeof(broker)));
    *self = (links){.socket = socket, .loop = events, .listener = listener};
    bool is_ready = listen_for_events(self, zsys_init()) ||
                    refuse(why, "cannot watch the connections: %s", zmq_strerror(errno));
    for (size_t i = 0; is_ready && i < brokers->count; i++) {
        self->brokers[self->broker_count++] =
            (broker){.links = self, .endpoint = brokers->items[i], .redial.fire = on_redial};
        if ((is_ready = endpoint_connect(socket, brokers->items[i], why)))
            log_info("connecting to %s", brokers->items[i]);
    }
    if (!is_ready) {
        links_destroy(self);
        return NULL;
    }
    catch_up(&self->source);
    return self;
}

void links_destroy(links *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->broker_count; i++)
        timers_cancel(&self->loop->timers, &self->brokers[i].redial);
    loop_forget(self->loop, &self->source);
    zmq_socket_monitor(self->socket, NULL, 0);
    if (self->events)
        zmq_close(self->events);
    free(self->is_open);
    free(self);
}
