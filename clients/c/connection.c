#include "connection.h"

#include "request.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    REDIAL_MS = 100,
    REDIAL_REFUSED_MS = 1000,
    GREET_AGAIN_MS = 500, /* a broker may hand a greeting to a daemon that then dies */
    DIAL_TIMEOUT_MS = 3000,
    LINGER_MS = 100,
    KEEPALIVE_S = 10,
    /* In effect never. -1 would be, but it discards the unread replies when a connection drops. */
    LIBZMQ_REDIAL_MS = 1000 * 1000 * 1000,
    WATCHED_EVENTS = ZMQ_EVENT_CONNECTED | ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED |
                     ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                     ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL,
};

static bool set(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool configure(void *socket, const keys *curve)
{
    if (keys_present(curve) &&
        (zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, curve->server, KEY_LENGTH) != 0 ||
         zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, curve->public, KEY_LENGTH) != 0 ||
         zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, curve->secret, KEY_LENGTH) != 0))
        return false;
    int64_t largest_message = INT32_MAX; /* protobuf's limit */
    if (zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest_message, sizeof largest_message) != 0)
        return false;
    /* The window bounds both queues. With no limit of libzmq's, sends never block, and a broker
     * never sees a slow reader, whose replies it would drop. */
    return set(socket, ZMQ_SNDHWM, 0) && set(socket, ZMQ_RCVHWM, 0) &&
           set(socket, ZMQ_RECONNECT_IVL, LIBZMQ_REDIAL_MS) &&
           set(socket, ZMQ_CONNECT_TIMEOUT, DIAL_TIMEOUT_MS) && set(socket, ZMQ_TCP_KEEPALIVE, 1) &&
           set(socket, ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_S) &&
           set(socket, ZMQ_TCP_KEEPALIVE_INTVL, KEEPALIVE_S) &&
           set(socket, ZMQ_TCP_KEEPALIVE_CNT, 3);
}

static bool dial(connection *self)
{
    network *net = self->network;
    char monitor_address[48];
    snprintf(monitor_address, sizeof monitor_address, "inproc://monitor-%" PRIu64,
             net->monitors_made++);

    self->state = CONNECTION_DIALING;
    self->due = NEVER;
    self->socket = zmq_socket(net->context, self->probing ? ZMQ_STREAM : ZMQ_DEALER);
    self->monitor = zmq_socket(net->context, ZMQ_PAIR);
    /* IPv6 only for an [address]: libzmq would try nothing but a host name's IPv6 address. */
    return self->socket && self->monitor && configure(self->socket, net->keys) &&
           set(self->socket, ZMQ_IPV6, strchr(self->endpoint, '[') != NULL) &&
           zmq_socket_monitor(self->socket, monitor_address, WATCHED_EVENTS) == 0 &&
           zmq_connect(self->monitor, monitor_address) == 0 &&
           poller_watch(net->poller, self->monitor, &self->monitor_readable) &&
           poller_watch(net->poller, self->socket, &self->socket_readable) &&
           (self->probing ? probe_start(&self->inquiry, self->socket, self->endpoint)
                          : zmq_connect(self->socket, self->endpoint) == 0);
}

static bool fail_to_dial(const connection *self, failure *why)
{
    return fail(why, PUZZLED_STATUS_UNREACHABLE, "cannot connect to %s: %s", self->endpoint,
                zmq_strerror(errno));
}

bool connection_open(connection *self, network *net, const char *endpoint, failure *why)
{
    *self = (connection){.network = net, .endpoint = endpoint, .silent_since = NEVER};
    bool known = strncmp(endpoint, "tcp://", 6) == 0 || strncmp(endpoint, "ipc://", 6) == 0;
    if (known && dial(self))
        return true;
    if (known && errno != EINVAL)
        return fail_to_dial(self, why);
    return fail(why, PUZZLED_STATUS_BAD_REQUEST,
                "'%s' is not an endpoint: expected tcp://HOST:PORT or ipc://PATH", endpoint);
}

static void close_socket(connection *self, void **socket)
{
    if (!*socket)
        return;
    poller_forget(self->network->poller, *socket);
    zmq_close(*socket);
    *socket = NULL;
}

static void forget_plugins(connection *self)
{
    puzzled_client_reply_destroy(self->plugins);
    self->plugins = NULL;
    self->plugins_asked = false;
}

void connection_close(connection *self, millis now)
{
    forget_plugins(self);
    /* Before the rest, because an event for a closed monitor would block libzmq's thread. */
    if (self->socket)
        zmq_socket_monitor(self->socket, NULL, 0);
    close_socket(self, &self->socket);
    close_socket(self, &self->monitor);
    self->socket_readable = self->monitor_readable = false;
    self->event = 0;
    self->probing = false;
    if (self->state == CONNECTION_READY)
        self->due = now;
    else
        self->due = now + (self->refused ? REDIAL_REFUSED_MS : REDIAL_MS);
    self->state = CONNECTION_CLOSED;
}

void connection_linger(connection *self)
{
    set(self->socket, ZMQ_LINGER, LINGER_MS);
}

void connection_send(connection *self, zmq_msg_t *frame)
{
    int sent;
    do
        sent = zmq_msg_send(frame, self->socket, ZMQ_DONTWAIT);
    while (sent < 0 && errno == EINTR);
    /* Any other failure means that the connection has dropped, which the monitor will tell. */
    if (sent < 0)
        zmq_msg_close(frame);
    self->socket_readable = true;
}

static void greet(connection *self, millis now)
{
    self->state = CONNECTION_GREETING;
    self->due = now + GREET_AGAIN_MS;
    zmq_msg_t ping;
    if (request_encode_own(&ping, PUZZLED_CLIENT_PING))
        connection_send(self, &ping);
}

void connection_ask_plugins(connection *self)
{
    zmq_msg_t frame;
    if (!self->plugins_asked && request_encode_own(&frame, PUZZLED_CLIENT_LIST_PLUGINS)) {
        connection_send(self, &frame);
        self->plugins_asked = true;
    }
}

const Puzzled__V1__PluginSettings *connection_plugin_settings(const connection *self,
                                                              const char *plugin)
{
    if (!self->plugins)
        return NULL;
    const Puzzled__V1__ListPluginsReply *listing =
        reply_body(self->plugins, &puzzled__v1__list_plugins_reply__descriptor);
    for (size_t i = 0; i < listing->n_plugins; i++)
        if (strcmp(listing->plugins[i]->name, plugin) == 0)
            return listing->plugins[i]->settings;
    return NULL;
}

void connection_tick(connection *self, millis now)
{
    if (self->state != CONNECTION_READY)
        self->silent_since = earlier(self->silent_since, now);
    if (now < self->due)
        return;
    if (self->state == CONNECTION_GREETING) {
        greet(self, now);
        return;
    }
    self->refused = false;
    if (!dial(self)) {
        fail_to_dial(self, &self->trouble);
        connection_close(self, now);
    }
}

static void fail_to_authenticate(connection *self, const char *cause)
{
    fail(&self->trouble, PUZZLED_STATUS_UNAUTHORIZED, "authentication failed at %s: %s",
         self->endpoint, cause);
}

static void refuse(connection *self, const char *cause, millis now)
{
    fail_to_authenticate(self, cause);
    self->refused = true;
    connection_close(self, now);
}

static void hear_greeting(connection *self, const puzzled_client_reply *reply, millis now)
{
    const Puzzled__V1__PingReply *ping = reply_body(reply, &puzzled__v1__ping_reply__descriptor);
    if (reply->status == PUZZLED_STATUS_UNAUTHORIZED) {
        refuse(self, reply->message, now);
    } else if (ping && ping->limits) {
        self->daemon = daemon_info_of(ping);
        self->state = CONNECTION_READY;
        self->was_reached = true;
        self->silent_since = NEVER;
        self->trouble = (failure){0};
        self->due = NEVER;
    } else {
        fail(&self->trouble, PUZZLED_STATUS_UNREACHABLE, "the daemon at %s takes no requests: %s",
             self->endpoint, reply->message);
        connection_close(self, now);
    }
}

static void refuse_mechanism(connection *self, millis now)
{
    refuse(self,
           keys_present(self->network->keys) ? "this client has keys, and the daemon uses none"
                                             : "the daemon asks for keys, and this client has none",
           now);
}

static void hear_finding(connection *self, probe_finding finding, millis now)
{
    if (finding == PROBE_PENDING)
        return;
    bool has_keys = keys_present(self->network->keys);
    if (finding == (has_keys ? PROBE_OPEN_DAEMON : PROBE_CURVE_DAEMON)) {
        refuse_mechanism(self, now);
        return;
    }
    /* A wrong server key is likely, but not certain: the daemon may just have been restarted. */
    if (finding == PROBE_CURVE_DAEMON)
        fail_to_authenticate(self, "it hung up during the handshake; is the server key its own?");
    else
        fail(&self->trouble, PUZZLED_STATUS_UNREACHABLE,
             "%s accepts connections, but no daemon answers there", self->endpoint);
    connection_close(self, now);
}

static void hear_hang_up(connection *self, millis now)
{
    if (self->probing) {
        hear_finding(self, PROBE_NO_DAEMON, now);
    } else if (self->state == CONNECTION_SHAKING_HANDS) {
        connection_close(self, now);
        self->probing = true;
        self->due = now;
    } else {
        fail(&self->trouble, PUZZLED_STATUS_UNREACHABLE, "the connection to %s dropped",
             self->endpoint);
        connection_close(self, now);
    }
}

static void hear_event(connection *self, uint16_t event, millis now)
{
    switch (event) {
    case ZMQ_EVENT_CONNECTED:
        self->state = CONNECTION_SHAKING_HANDS;
        break;
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
        greet(self, now);
        break;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
        refuse(self, "the daemon does not know this client's key", now);
        break;
    case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
        refuse_mechanism(self, now);
        break;
    case ZMQ_EVENT_CONNECT_RETRIED:
        fail(&self->trouble, PUZZLED_STATUS_UNREACHABLE, "no daemon is listening on %s",
             self->endpoint);
        connection_close(self, now);
        break;
    default:
        hear_hang_up(self, now);
    }
}

/* Initialises `frame` with the next one, or else notes that there is none. */
static bool next_frame(void *socket, bool *maybe_readable, zmq_msg_t *frame)
{
    zmq_msg_init(frame);
    while (*maybe_readable && zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) < 0)
        *maybe_readable = errno == EINTR;
    return *maybe_readable;
}

static void hear_own_reply(connection *self, const reply_head *head, millis now)
{
    puzzled_client_reply *reply = reply_decode(head);
    if (reply && self->state == CONNECTION_GREETING) {
        hear_greeting(self, reply, now);
    } else if (reply && reply_body(reply, &puzzled__v1__list_plugins_reply__descriptor)) {
        forget_plugins(self);
        self->plugins = reply;
        return;
    } else if (reply && reply->status != PUZZLED_STATUS_OK) {
        self->plugins_asked = false;
    }
    puzzled_client_reply_destroy(reply);
}

/* Returns true for a reply to a caller's request. */
static bool hear_frame(connection *self, zmq_msg_t *frame, reply_head *head, millis now)
{
    const uint8_t *data = zmq_msg_data(frame);
    size_t size = zmq_msg_size(frame);
    if (self->probing) {
        hear_finding(self, probe_hear(&self->inquiry, data, size), now);
        return false;
    }
    if (!reply_peek(head, (wire_bytes){data, size}))
        return false;
    if (head->id == OWN_REQUEST_ID)
        hear_own_reply(self, head, now);
    return head->id != OWN_REQUEST_ID;
}

static bool next_reply(connection *self, zmq_msg_t *frame, reply_head *head, millis now)
{
    while (next_frame(self->socket, &self->socket_readable, frame)) {
        if (!zmq_msg_more(frame) && hear_frame(self, frame, head, now))
            return true;
        zmq_msg_close(frame);
    }
    return false;
}

/* An event is two frames, and the first starts with its number. Returns 0 if there is none. */
static uint16_t next_event(connection *self)
{
    uint16_t event = 0;
    zmq_msg_t frame;
    while (event == 0 && next_frame(self->monitor, &self->monitor_readable, &frame)) {
        if (zmq_msg_more(&frame) && zmq_msg_size(&frame) >= sizeof event)
            memcpy(&event, zmq_msg_data(&frame), sizeof event);
        zmq_msg_close(&frame);
    }
    return event;
}

bool connection_receive(connection *self, zmq_msg_t *frame, reply_head *head, millis now)
{
    for (;;) {
        if (self->event == 0) {
            self->event = next_event(self);
            /* Replies that came before an event are heard before it. */
            self->socket_readable |= self->event != 0;
        }
        bool received = next_reply(self, frame, head, now);
        if (received || self->event == 0)
            return received;
        uint16_t event = self->event;
        self->event = 0;
        hear_event(self, event, now);
    }
}
