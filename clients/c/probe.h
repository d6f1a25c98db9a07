/* Finds out whether the other end of an endpoint is a daemon, and whether it asks for keys.
 *
 * A daemon often hangs up on the wrong kind of handshake before it has said which kind it wants,
 * and a load balancer that has no daemon left hangs up in just the same way. So a probe sends the
 * start of a greeting of ZMTP, ZeroMQ's wire protocol, and reads the other end's. Without it, 297
 * of 300 handshakes with the wrong keys looked like a daemon that is restarting. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum probe_finding {
    PROBE_PENDING,
    PROBE_OPEN_DAEMON,
    PROBE_CURVE_DAEMON,
    PROBE_NO_DAEMON,
} probe_finding;

typedef struct probe {
    char heard[32]; /* a greeting up to the end of its mechanism's name */
    size_t size;
} probe;

/* Connects a new ZMQ_STREAM socket, and queues the start of the greeting. */
bool probe_start(probe *self, void *socket, const char *endpoint);

/* Takes the bytes that have come. */
probe_finding probe_hear(probe *self, const void *bytes, size_t size);
