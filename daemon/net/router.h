/* The ROUTER socket on which requests arrive and replies leave. Nothing here blocks. */
#pragma once

#include "base/config.h"
#include "connections/connection.h"
#include "net/keys.h"

typedef struct router router;

/* One message. Its bytes live until the next router_receive. */
typedef struct incoming {
    connection *connection;
    envelope envelope;
    bool is_envelope_cut; /* it was past the limits */
    bool is_authorized;
    wire_bytes body;
} incoming;

typedef enum { RECEIVED, RECEIVED_NOTHING, RECEIVED_AND_REFUSED } receipt;

/* Binds and connects to the configured endpoints. It adds a client to `connected` at its first
 * message, and says when it has left. Returns NULL on failure. */
router *router_new(const config *settings, loop *events, connections *connected, error_text *why);

/* Waits up to `linger` for the replies that libzmq still holds. */
void router_destroy(router *self, nanos linger);

receipt router_receive(router *self, incoming *message);

/* Call this last before the loop sleeps, and do not sleep if it is true. libzmq's descriptor is
 * edge-triggered, and a send can swallow the edge. */
bool router_has_input(router *self);

transport router_transport(router *self);
void router_reload_keys(router *self);
