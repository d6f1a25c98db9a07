#include "net/router.h"

#include "base/alloc.h"
#include "base/amount.h"
#include "jobs/request.h"
#include "net/endpoint.h"
#include "net/identity.h"
#include "net/intake.h"
#include "net/links.h"
#include "net/zmtp2.h"

#include <czmq.h>

struct router {
    const config *config;
    loop *loop;
    zsock_t *owner;
    void *socket; /* raw messages cost a fifth of czmq's, and can be sent without blocking */
    source source, intake;
    keys *keys;
    links *links;
    connections *connections;
    ino_t *files; /* for each of config->binds: the socket file that was made, or 0 */

    zmq_msg_t routing_id, frame;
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

static void on_close(void *context, int fd)
{
    connections_disconnect(context, fd);
}

static void on_intake(source *intake)
{
    router *self = OWNER(intake, router, intake);
    if (intake_take_cuts() > 0)
        log_warning("cut off a peer whose message passed %s and had not ended (--max-request)",
                    format_bytes(config_max_message(self->config)).chars);
}

static bool attach(router *self, error_text *why)
{
    const config *settings = self->config;
    int bell = intake_open(config_max_message(settings));
    if (!loop_watch(self->loop, &self->intake, bell, on_intake))
        return refuse(why, "cannot watch the connections: %s", strerror(errno));
    close_listener listener = {on_close, self->connections};
    self->links = links_new(self->socket, &settings->connects, self->loop, listener, why);
    if (!self->links)
        return false;
    for (size_t i = 0; i < settings->binds.count; i++) {
        if (!endpoint_bind(self->socket, settings->binds.items[i], settings->ipc_mode, why))
            return false;
        self->files[i] = endpoint_inode(settings->binds.items[i]);
        char *bound = zsock_last_endpoint(self->owner);
        log_info("listening on %s", bound);
        zstr_free(&bound);
    }
    return loop_watch(self->loop, &self->source, zsock_fd(self->owner), NULL) ||
           refuse(why, "cannot watch the socket: %s", strerror(errno));
}

static router *open_router(const config *settings, loop *events, connections *connected,
                           error_text *why)
{
    zsys_handler_set(NULL); /* or czmq takes SIGINT and SIGTERM */
    zsys_init();
    zsys_set_logstream(stderr);

    router *self = NEW(router, .config = settings, .loop = events, .connections = connected,
                       .owner = must(zsock_new(ZMQ_ROUTER)));
    self->socket = zsock_resolve(self->owner);
    self->files = must(calloc(settings->binds.count + 1, sizeof *self->files));
    zmq_msg_init(&self->routing_id);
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

/* NOLINTBEGIN(bugprone-signal-handler): the signal comes from abort, in this thread */
static void explain_abort(int signal_number)
{
    (void)signal_number;
    log_error("cannot start ZeroMQ: it lacks a descriptor, a thread or memory; see ulimit -a");
    log_drain();
    _exit(EXIT_FAILURE);
}
/* NOLINTEND(bugprone-signal-handler) */

/* libzmq and czmq abort when they cannot have a thread or a descriptor for a new socket, and errno
 * is lost by then. */
router *router_new(const config *settings, loop *events, connections *connected, error_text *why)
{
    sighandler_t usual = signal(SIGABRT, explain_abort);
    router *self = open_router(settings, events, connected, why);
    signal(SIGABRT, usual);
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
    intake_stop();
    loop_forget(self->loop, &self->source);
    links_destroy(self->links);
    zmq_msg_close(&self->routing_id);
    zmq_msg_close(&self->frame);
    zsock_set_linger(self->owner, (int)(linger / MILLISECOND));
    zsock_destroy(&self->owner);
    keys_destroy(self->keys);
    zsys_shutdown();
    loop_drop(self->loop, &self->intake);
    free(self);
}

bool router_has_input(router *self)
{
    bool has_input = zsock_events(self->owner) & ZMQ_POLLIN;
    if (!has_input)
        intake_drained();
    return has_input;
}

/* Only the first frame can be refused, so nothing is ever half sent. */
static send_outcome send_reply(void *context, const outgoing *message)
{
    router *self = context;
    const int more = ZMQ_SNDMORE | ZMQ_DONTWAIT;
    if (zmq_send(self->socket, message->routing_id.data, message->routing_id.size, more) < 0)
        return errno == EHOSTUNREACH ? SEND_GONE : SEND_FULL;
    for (envelope rest = message->to; rest.size > 0;) {
        wire_bytes frame = envelope_pop(&rest);
        zmq_send(self->socket, frame.data, frame.size, more);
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

static wire_bytes bytes_of(zmq_msg_t *frame)
{
    return (wire_bytes){zmq_msg_data(frame), zmq_msg_size(frame)};
}

/* The rest of a message is there once its first frame is. This leaves the body in `frame`. */
static void read_frames(router *self, incoming *message)
{
    zmq_msg_t *frame = &self->frame;
    for (size_t frames = 1, bytes = 0;
         zmq_msg_recv(frame, self->socket, ZMQ_DONTWAIT) >= 0 && zmq_msg_more(frame); frames++) {
        bytes += zmq_msg_size(frame);
        message->is_envelope_cut = frames > ENVELOPE_MAX_FRAMES || bytes > ENVELOPE_MAX_BYTES;
        if (!message->is_envelope_cut)
            message->envelope =
                envelope_append(self->envelope, message->envelope.size, bytes_of(frame));
    }
    message->body = bytes_of(frame);
}

static void name_by_key(const router *self, peer *who, const char *key_name)
{
    snprintf(who->name, sizeof who->name, "%s", key_name);
    snprintf(who->identity, sizeof who->identity, "%s", key_name);
    who->is_admin = string_list_has(&self->config->admins, key_name);
}

/* A peer may choose its routing id, so the id alone does not say that it is the same peer. */
static connection *find_client(router *self, wire_bytes routing_id, int fd, const char *key_name)
{
    connection *known = connections_find(self->connections, routing_id);
    if (known && known->peer.fd == fd)
        return known;

    peer who = {.fd = fd, .is_open = links_is_open(self->links, fd)};
    if (key_name)
        name_by_key(self, &who, key_name);
    else
        identify(&who, zmq_msg_gets(&self->frame, "Peer-Address"));
    return connections_add(self->connections, routing_id, &who);
}

/* For a peer that can have no record. So this reply is tried only once. */
static void refuse_peer(router *self, const incoming *message, const char *reason)
{
    request asked;
    request_peek(&asked, message->body);
    wire_reply reply = reply_saying(STATUS(BAD_REQUEST), reason);
    reply.id = asked.id;
    uint8_t packed[128];
    send_reply(self, &(outgoing){.routing_id = bytes_of(&self->routing_id),
                                 .to = message->envelope,
                                 .body = packed,
                                 .size = puzzled__v1__reply__pack(&reply, packed)});
}

receipt router_receive(router *self, incoming *message)
{
    if (zmq_msg_recv(&self->routing_id, self->socket, ZMQ_DONTWAIT) < 0)
        return RECEIVED_NOTHING;
    *message = (incoming){0};
    read_frames(self, message);
    int fd = zmq_msg_get(&self->frame, ZMQ_SRCFD);
    if (fd < 0)
        fd = zmtp2_descriptor(zmq_msg_data(&self->routing_id), zmq_msg_size(&self->routing_id));
    intake_taken(fd);
    if (fd < 0 || zmq_msg_size(&self->routing_id) > ROUTING_ID_MAX) {
        refuse_peer(self, message,
                    fd < 0 ? "this connection's ZMTP is too old; use ZeroMQ 3.2 or later"
                           : "the routing id has more than 255 bytes");
        return RECEIVED_AND_REFUSED;
    }
    const char *key_name =
        self->keys ? keys_name(self->keys, zmq_msg_gets(&self->frame, "User-Id")) : NULL;
    message->is_authorized = !self->keys || key_name;
    message->connection = find_client(self, bytes_of(&self->routing_id), fd, key_name);
    /* Its key may have been put back, or its file renamed. */
    if (key_name && strcmp(key_name, message->connection->peer.identity) != 0)
        name_by_key(self, &message->connection->peer, key_name);
    return RECEIVED;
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
