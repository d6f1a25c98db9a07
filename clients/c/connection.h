/* The socket for one endpoint, and what is known of the daemon behind it.
 *
 *     CLOSED -> DIALING -> SHAKING_HANDS -> GREETING -> READY, and from any of them to CLOSED
 *
 * Each try has a new socket. So nothing that was queued for a dead daemon reaches the next one,
 * and it does not matter that libzmq never reconnects after a refused handshake. */
#pragma once

#include "daemon_info.h"
#include "keys.h"
#include "poller.h"
#include "probe.h"
#include "reply.h"

#include <zmq.h>

typedef enum connection_state {
    CONNECTION_CLOSED,
    CONNECTION_DIALING,
    CONNECTION_SHAKING_HANDS,
    CONNECTION_GREETING, /* a ping asks for the daemon's limits */
    CONNECTION_READY,
} connection_state;

/* What all connections of a client share. */
typedef struct network {
    void *context;
    poller *poller;
    const keys *keys;
    uint64_t monitors_made;
} network;

typedef struct connection {
    network *network;
    const char *endpoint;
    connection_state state;
    millis due; /* of the next try or greeting */

    void *socket;
    void *monitor;
    bool socket_readable;
    bool monitor_readable;
    uint16_t event; /* read from the monitor, and not yet acted on */

    bool probing; /* this try only finds out why the last one was hung up on */
    probe inquiry;
    bool refused;    /* the last try failed for certain to authenticate */
    failure trouble; /* why the last try failed; its status is 0 if it did not */

    bool was_reached;    /* it has been READY */
    millis silent_since; /* when it was first needed and not READY, or NEVER */

    /* While READY. */
    daemon_info daemon;
    puzzled_client_reply *plugins; /* the latest answer to connection_ask_plugins, or NULL */
    bool plugins_asked;            /* and a later one is on its way */
} connection;

/* Starts the first try, and fails for a malformed endpoint. */
bool connection_open(connection *self, network *net, const char *endpoint, failure *why);

/* Drops the socket. connection_tick tries again after a pause. */
void connection_close(connection *self, millis now);

/* Gives what is queued a moment to get out once the socket is dropped. */
void connection_linger(connection *self);

/* Call it while a daemon is needed. It starts the next try, or repeats the greeting, when due. */
void connection_tick(connection *self, millis now);

/* Queues the frame without blocking, and closes it. */
void connection_send(connection *self, zmq_msg_t *frame);

/* Gives the next reply to a caller's request, as a frame to close and its head. Call it until it
 * returns false: only after the last reply does it notice a dropped connection, and turn CLOSED. */
bool connection_receive(connection *self, zmq_msg_t *frame, reply_head *head, millis now);

/* Asks the daemon for its plugins' settings. */
void connection_ask_plugins(connection *self);

/* A plugin's settings as the daemon last gave them, or NULL. */
const Puzzled__V1__PluginSettings *connection_plugin_settings(const connection *self,
                                                              const char *plugin);

static inline bool connection_maybe_readable(const connection *self)
{
    return self->socket_readable || self->monitor_readable;
}
