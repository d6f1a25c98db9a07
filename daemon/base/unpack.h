/* Unpacks protobuf messages that cannot be trusted. protobuf-c alone can take 64 times a message's
 * size in memory, and checks no string. */
#pragma once

#include "base/error_text.h"

#include <protobuf-c/protobuf-c.h>

typedef struct unpacker unpacker;

typedef enum {
    UNPACKED,
    UNPACK_GARBLED,  /* it is not such a message at all */
    UNPACK_TOO_MANY, /* it has more fields than any honest one */
    UNPACK_REFUSED,  /* it has an unknown field, or a string that is not text */
} unpack_verdict;

unpacker *unpacker_new(void);
void unpacker_destroy(unpacker *self);

/* Takes memory in proportion to `size`. The message lives until the next call or unpacker_clear. */
unpack_verdict unpack(unpacker *self, const ProtobufCMessageDescriptor *type, const void *bytes,
                      size_t size, ProtobufCMessage **message, error_text *why);
void unpacker_clear(unpacker *self);
