#include "connection.h"

#include "reply.h"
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
           poller_watch(net->poller, self->monitor, &self->monitor_stirred) &&
           poller_watch(net->poller, self->socket, &self->socket_stirred) &&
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
    *self = (connection){.network = net, .endpoint = endpoint};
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

void connection_close(connection *self, millis now)
{
    /* First, because an event for a closed monitor would block libzmq's thread. */
    if (self->socket)
        zmq_socket_monitor(self->socket, NULL, 0);
    close_socket(self, &self->socket);
    close_socket(self, &self->monitor);
    self->socket_stirred = self->monitor_stirred = false;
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
    zmq_msg_t copy;
    zmq_msg_init(&copy);
    zmq_msg_copy(&copy, frame);
    int sent;
    do
        sent = zmq_msg_send(&copy, self->socket, ZMQ_DONTWAIT);
    while (sent < 0 && errno == EINTR);
    /* Any other failure means that the connection has dropped, which the monitor will tell. */
    if (sent < 0)
        zmq_msg_close(&copy);
    self->socket_stirred = true;
}

static void greet(connection *self, millis now)
{
    self->state = CONNECTION_GREETING;
    self->due = now + GREET_AGAIN_MS;
    zmq_msg_t ping;
    if (request_encode_greeting(&ping)) {
        connection_send(self, &ping);
        zmq_msg_close(&ping);
    }
}

void connection_tick(connection *self, millis now)
{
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

static void hear_greeting(connection *self, const Puzzled__V1__Reply *reply, millis now)
{
    if (self->state != CONNECTION_GREETING)
        return;
    if (reply->status == PUZZLED__V1__STATUS__STATUS_UNAUTHORIZED) {
        refuse(self, reply->message, now);
    } else if (reply->body_case == PUZZLED__V1__REPLY__BODY_PING && reply->ping->limits) {
        self->max_request_bytes = reply->ping->limits->max_request_bytes;
        self->default_timeout_ms = reply->ping->limits->default_timeout_ms;
        self->state = CONNECTION_READY;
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

/* Initialises `frame` with the next one, or else calms the socket. */
static bool next_frame(void *socket, bool *stirred, zmq_msg_t *frame)
{
    zmq_msg_init(frame);
    while (*stirred && zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) < 0)
        *stirred = errno == EINTR;
    return *stirred;
}

static puzzled_client_reply *hear_frame(connection *self, zmq_msg_t *frame, millis now)
{
    if (!self->probing)
        return reply_decode(zmq_msg_data(frame), zmq_msg_size(frame));
    hear_finding(self, probe_hear(&self->inquiry, zmq_msg_data(frame), zmq_msg_size(frame)), now);
    return NULL;
}

static puzzled_client_reply *next_reply(connection *self, millis now)
{
    zmq_msg_t frame;
    while (next_frame(self->socket, &self->socket_stirred, &frame)) {
        puzzled_client_reply *reply = zmq_msg_more(&frame) ? NULL : hear_frame(self, &frame, now);
        zmq_msg_close(&frame);
        if (reply && reply->id != OWN_REQUEST_ID)
            return reply;
        if (reply)
            hear_greeting(self, reply_message(reply), now);
        puzzled_client_reply_destroy(reply);
    }
    return NULL;
}

/* An event is two frames, and the first starts with its number. Returns 0 if there is none. */
static uint16_t next_event(connection *self)
{
    uint16_t event = 0;
    zmq_msg_t frame;
    while (event == 0 && next_frame(self->monitor, &self->monitor_stirred, &frame)) {
        if (zmq_msg_more(&frame))
            memcpy(&event, zmq_msg_data(&frame), sizeof event);
        zmq_msg_close(&frame);
    }
    return event;
}

puzzled_client_reply *connection_receive(connection *self, millis now)
{
    for (;;) {
        if (self->event == 0) {
            self->event = next_event(self);
            /* Replies that came before an event are heard before it. */
            self->socket_stirred |= self->event != 0;
        }
        puzzled_client_reply *reply = next_reply(self, now);
        if (reply || self->event == 0)
            return reply;
        uint16_t event = self->event;
        self->event = 0;
        hear_event(self, event, now);
    }
}
