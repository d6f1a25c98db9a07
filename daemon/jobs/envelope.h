/* The frames before a request, which lead its replies back. The first is the routing id of the
 * client's connection. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* What a client may send. The routing id, of up to 255 bytes, comes on top. */
enum { ENVELOPE_MAX_FRAMES = 32, ENVELOPE_MAX_BYTES = 4096 };
enum { ENVELOPE_MAX_SIZE = 255 + ENVELOPE_MAX_BYTES + 2 * (1 + ENVELOPE_MAX_FRAMES) };

/* Borrowed bytes: each frame after its 16-bit size. */
typedef struct envelope {
    const uint8_t *bytes;
    size_t size;
} envelope;

typedef struct envelope_frame {
    const uint8_t *bytes;
    size_t size;
} envelope_frame;

/* Appends a frame to the `size` bytes in `storage`, and returns the longer envelope. */
static inline envelope envelope_append(uint8_t *storage, size_t size, envelope_frame frame)
{
    uint16_t prefix = (uint16_t)frame.size;
    memcpy(mempcpy(storage + size, &prefix, sizeof prefix), frame.bytes, frame.size);
    return (envelope){storage, size + sizeof prefix + frame.size};
}

/* Takes the first frame off an envelope that is not empty. */
static inline envelope_frame envelope_pop(envelope *self)
{
    uint16_t size;
    memcpy(&size, self->bytes, sizeof size);
    envelope_frame frame = {self->bytes + sizeof size, size};
    *self = (envelope){frame.bytes + size, self->size - sizeof size - size};
    return frame;
}

static inline envelope envelope_copy(envelope from, void *storage)
{
    return (envelope){memcpy(storage, from.bytes, from.size), from.size};
}

static inline bool envelope_equals(envelope a, envelope b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}
