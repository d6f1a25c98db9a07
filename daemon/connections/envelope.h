/* The frames between a request's routing id and its body. They lead its replies back through REQ
 * sockets and proxies. A plain DEALER sends none. */
#pragma once

#include "wire/wire_field.h"

#include <string.h>

/* ZeroMQ holds a routing id to 255 bytes when it is set, but not when it is received. */
enum { ROUTING_ID_MAX = 255, ENVELOPE_MAX_FRAMES = 32, ENVELOPE_MAX_BYTES = 4096 };
enum { ENVELOPE_MAX_SIZE = ENVELOPE_MAX_BYTES + 2 * ENVELOPE_MAX_FRAMES };

/* Borrowed bytes: each frame after its 16-bit size. */
typedef wire_bytes envelope;

/* Appends a frame to the `size` bytes in `storage`, and returns the longer envelope. */
static inline envelope envelope_append(uint8_t *storage, size_t size, wire_bytes frame)
{
    uint16_t prefix = (uint16_t)frame.size;
    memcpy(mempcpy(storage + size, &prefix, sizeof prefix), frame.data, frame.size);
    return (envelope){storage, size + sizeof prefix + frame.size};
}

/* Takes the first frame off an envelope that is not empty. */
static inline wire_bytes envelope_pop(envelope *self)
{
    uint16_t size;
    memcpy(&size, self->data, sizeof size);
    wire_bytes frame = {self->data + sizeof size, size};
    *self = (envelope){frame.data + size, self->size - sizeof size - size};
    return frame;
}

static inline envelope envelope_copy(envelope from, void *storage)
{
    return (envelope){from.size > 0 ? memcpy(storage, from.data, from.size) : storage, from.size};
}

static inline bool bytes_equal(wire_bytes a, wire_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
