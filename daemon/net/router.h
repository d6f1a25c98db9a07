/* The ROUTER socket on which requests arrive and replies leave. Nothing here blocks. */
#pragma once

#include "base/config.h"
#include "jobs/outbox.h"
#include "net/keys.h"

typedef struct router router;

/* One message. Its bytes live until the next router_receive. */
typedef struct incoming {
    envelope envelope;
    bool is_envelope_cut; /* it was past the limits */
    bool is_authorized;
    const void *body;
    size_t size;
} incoming;

/* Binds and connects to the configured endpoints. Returns NULL on failure. */
router *router_new(const config *settings, loop *events, error_text *why);

/* Waits up to `linger` for the replies that libzmq still holds. */
void router_destroy(router *self, nanos linger);

/* False if there is no message now. */
bool router_receive(router *self, incoming *message);

/* Call this last before the loop sleeps, and do not sleep if it is true. libzmq's descriptor is
 * edge-triggered, and a send can swallow the edge. */
bool router_has_input(router *self);

transport router_transport(router *self);
void router_reload_keys(router *self);
