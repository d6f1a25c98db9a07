/* Unpacks protobuf messages that cannot be trusted. protobuf-c alone can take 64 times a message's
 * size in memory, checks no string, and reads only half of a message field that occurs twice. */
#pragma once

#include <protobuf-c/protobuf-c.h>

/* The memory that a message lives in. It starts as zero. */
typedef struct unpacker {
    struct unpacker_block *blocks;
    char fault[200]; /* after a failure: what is wrong, for people */
} unpacker;

typedef struct unpack_limits {
    size_t fields; /* at all depths; a packed field counts once */
    size_t memory; /* allow for the content, and for about 100 bytes a field */
} unpack_limits;

typedef enum {
    UNPACKED,
    UNPACK_GARBLED,   /* it is not such a message at all */
    UNPACK_REFUSED,   /* an unknown field, a message field twice, or a string that is not text */
    UNPACK_TOO_LARGE, /* it is past a limit */
    UNPACK_NO_MEMORY,
} unpack_verdict;

/* The message lives until the next call on this unpacker. No type may hold itself. */
unpack_verdict unpack(unpacker *self, const ProtobufCMessageDescriptor *type, const void *bytes,
                      size_t size, unpack_limits limits, ProtobufCMessage **message);

/* Both end the message's life. unpacker_clear keeps a little memory for the next one. */
void unpacker_clear(unpacker *self);
void unpacker_release(unpacker *self);
