/* Steps through the fields of a serialized protobuf message, without decoding or copying it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct wire_bytes {
    const uint8_t *data;
    size_t size;
} wire_bytes;

typedef struct wire_field {
    uint32_t number;
    uint64_t value;     /* of a varint; otherwise 0 */
    wire_bytes content; /* of a string, bytes or a message; otherwise empty */
} wire_field;

/* Takes the first field off `rest`. Returns false if that does not begin with a whole field. */
bool wire_field_next(wire_bytes *rest, wire_field *field);
