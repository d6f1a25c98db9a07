#include "net/router.h"

#include "base/alloc.h"
#include "net/endpoint.h"

#include <czmq.h>

struct router {
    const config *config;
    loop *loop;
    zsock_t *owner;
    void *socket; /* raw messages cost a fifth of czmq's, and can be sent without blocking */
    source source;
    keys *keys;
    ino_t *files; /* for each of config->binds: the socket file that was made, or 0 */

    zmq_msg_t frame;
    uint8_t envelope[ENVELOPE_MAX_SIZE];
};

static void set_options(router *self)
{
    zsock_t *socket = self->owner;
    int64_t max_frame = (int64_t)config_max_frame(self->config);
    zmq_setsockopt(self->socket, ZMQ_MAXMSGSIZE, &max_frame, sizeof max_frame);
    zsock_set_router_mandatory(socket, 1); /* or replies to a slow client vanish */
    zsock_set_backlog(socket, SOMAXCONN);
    /* Not ZMQ_HEARTBEAT, which kills healthy connections under backpressure. */
    zsock_set_tcp_keepalive(socket, 1);
    zsock_set_tcp_keepalive_idle(socket, 60);
    zsock_set_tcp_keepalive_intvl(socket, 10);
}

static bool attach(router *self, error_text *why)
{
    const config *settings = self->config;
    for (size_t i = 0; i < settings->binds.count; i++) {
        if (!endpoint_bind(self->socket, settings->binds.items[i], settings->ipc_mode, why))
            return false;
        self->files[i] = endpoint_inode(settings->binds.items[i]);
        char *bound = zsock_last_endpoint(self->owner);
        log_info("listening on %s", bound);
        zstr_free(&bound);
    }
    for (size_t i = 0; i < settings->connects.count; i++) {
        if (!endpoint_connect(self->socket, settings->connects.items[i], why))
            return false;
        log_info("connecting to %s", settings->connects.items[i]);
    }
    return loop_watch(self->loop, &self->source, zsock_fd(self->owner), NULL) ||
           refuse(why, "cannot watch the socket: %s", strerror(errno));
}

router *router_new(const config *settings, loop *events, error_text *why)
{
    zsys_handler_set(NULL); /* or czmq takes SIGINT and SIGTERM */
    zsys_init();
    zsys_set_logstream(stderr);

    router *self =
        NEW(router, .config = settings, .loop = events, .owner = must(zsock_new(ZMQ_ROUTER)));
    self->socket = zsock_resolve(self->owner);
    self->files = must(calloc(settings->binds.count + 1, sizeof *self->files));
    zmq_msg_init(&self->frame);
    set_options(self);
    if (settings->key_file)
        self->keys =
            keys_new(self->socket, settings->key_file, settings->authorized_keys, events, why);
    if ((settings->key_file && !self->keys) || !attach(self, why)) {
        router_destroy(self, 0);
        return NULL;
    }
    return self;
}

/* By now a path may lead to the socket of the daemon that takes over. */
static void remove_own_files(router *self)
{
    const string_list *binds = &self->config->binds;
    for (size_t i = 0; i < binds->count; i++)
        if (self->files[i] && self->files[i] == endpoint_inode(binds->items[i]))
            unlink(endpoint_file(binds->items[i]));
    free(self->files);
}

void router_destroy(router *self, nanos linger)
{
    remove_own_files(self);
    loop_forget(self->loop, &self->source);
    zmq_msg_close(&self->frame);
    zsock_set_linger(self->owner, (int)(linger / MILLISECOND));
    zsock_destroy(&self->owner);
    keys_destroy(self->keys);
    zsys_shutdown();
    free(self);
}

bool router_has_input(router *self)
{
    return zsock_events(self->owner) & ZMQ_POLLIN;
}

bool router_receive(router *self, incoming *message)
{
    zmq_msg_t *frame = &self->frame;
    if (zmq_msg_recv(frame, self->socket, ZMQ_DONTWAIT) < 0)
        return false;

    /* The first frame is the routing id, and the rest of a message is there once that is. */
    *message = (incoming){0};
    for (size_t frames = 0, bytes = 0; zmq_msg_more(frame); frames++) {
        envelope_frame next = {zmq_msg_data(frame), zmq_msg_size(frame)};
        bytes += frames > 0 ? next.size : 0;
        message->is_envelope_cut = frames > ENVELOPE_MAX_FRAMES || bytes > ENVELOPE_MAX_BYTES;
        if (!message->is_envelope_cut)
            message->envelope = envelope_append(self->envelope, message->envelope.size, next);
        zmq_msg_recv(frame, self->socket, ZMQ_DONTWAIT);
    }
    message->body = zmq_msg_data(frame);
    message->size = zmq_msg_size(frame);
    message->is_authorized = !self->keys || keys_name(self->keys, zmq_msg_gets(frame, "User-Id"));
    return true;
}

/* Only the first frame can be refused, so nothing is ever half sent. */
static send_outcome send_reply(void *context, const outgoing *message)
{
    router *self = context;
    for (envelope rest = message->to; rest.size > 0;) {
        envelope_frame frame = envelope_pop(&rest);
        if (zmq_send(self->socket, frame.bytes, frame.size, ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0)
            return errno == EHOSTUNREACH ? SEND_GONE : SEND_FULL;
    }
    if (!message->release) {
        zmq_send(self->socket, message->body, message->size, ZMQ_DONTWAIT);
        return SEND_DONE;
    }
    zmq_msg_t body;
    if (zmq_msg_init_data(&body, message->body, message->size, message->release, message->loan) !=
        0)
        must(NULL);
    if (zmq_msg_send(&body, self->socket, ZMQ_DONTWAIT) < 0)
        zmq_msg_close(&body);
    return SEND_DONE;
}

transport router_transport(router *self)
{
    return (transport){send_reply, self};
}

void router_reload_keys(router *self)
{
    if (self->keys)
        keys_reload(self->keys);
}
