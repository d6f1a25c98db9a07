#include "probe.h"

#include <string.h>
#include <sys/param.h>
#include <zmq.h>

enum { MECHANISM_AT = 12 };

bool probe_start(probe *self, void *socket, const char *endpoint)
{
    static const char peer[] = "peer";
    static const unsigned char signature_and_version[] = {0xff, 0, 0, 0, 0, 0, 0, 0, 1, 0x7f, 3};
    self->size = 0;
    return zmq_setsockopt(socket, ZMQ_CONNECT_ROUTING_ID, peer, sizeof peer) == 0 &&
           zmq_connect(socket, endpoint) == 0 &&
           zmq_send(socket, peer, sizeof peer, ZMQ_SNDMORE | ZMQ_DONTWAIT) > 0 &&
           zmq_send(socket, signature_and_version, sizeof signature_and_version, ZMQ_DONTWAIT) > 0;
}

probe_finding probe_hear(probe *self, const void *bytes, size_t size)
{
    size_t taken = MIN(size, sizeof self->heard - self->size);
    memcpy(self->heard + self->size, bytes, taken);
    self->size += taken;
    if (self->size < sizeof self->heard)
        return PROBE_PENDING;
    if (memcmp(self->heard + MECHANISM_AT, "NULL", sizeof "NULL") == 0)
        return PROBE_OPEN_DAEMON;
    if (memcmp(self->heard + MECHANISM_AT, "CURVE", sizeof "CURVE") == 0)
        return PROBE_CURVE_DAEMON;
    return PROBE_NO_DAEMON;
}
