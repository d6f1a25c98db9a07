/* Steps through the fields of a serialized protobuf message, without decoding or copying it.
 * It is all inline, because a batch has a dozen fields for each item. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct wire_bytes {
    const uint8_t *data;
    size_t size;
} wire_bytes;

typedef struct wire_field {
    uint32_t number;
    uint64_t value;     /* of a varint; otherwise 0 */
    double real;        /* of a double; otherwise 0 */
    wire_bytes content; /* of a string, bytes or a message; otherwise empty */
} wire_field;

static inline bool wire_take_varint(wire_bytes *rest, uint64_t *value)
{
    if (rest->size > 0 && *rest->data < 0x80) { /* as nearly all are */
        *value = *rest->data++;
        rest->size--;
        return true;
    }
    *value = 0;
    for (unsigned shift = 0; shift < 64 && rest->size > 0; shift += 7) {
        uint8_t byte = *rest->data++;
        rest->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static inline bool wire_take_bytes(wire_bytes *rest, uint64_t size, wire_bytes *taken)
{
    if (size > rest->size)
        return false;
    *taken = (wire_bytes){rest->data, size};
    *rest = (wire_bytes){rest->data + size, rest->size - size};
    return true;
}

static inline bool wire_take_double(wire_bytes *rest, double *real)
{
    wire_bytes taken;
    uint64_t bits;
    if (!wire_take_bytes(rest, sizeof bits, &taken))
        return false;
    memcpy(&bits, taken.data, sizeof bits);
    bits = le64toh(bits);
    memcpy(real, &bits, sizeof bits);
    return true;
}

/* Takes the first field off `rest`. Returns false if that does not begin with a whole field. */
__attribute__((always_inline)) static inline bool wire_field_next(wire_bytes *rest,
                                                                  wire_field *field)
{
    uint64_t key, size;
    wire_bytes skipped;
    if (!wire_take_varint(rest, &key) || key > UINT32_MAX || key >> 3 == 0)
        return false;
    *field = (wire_field){.number = (uint32_t)key >> 3};
    switch (key & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return wire_take_varint(rest, &field->value);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return wire_take_varint(rest, &size) && wire_take_bytes(rest, size, &field->content);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        return wire_take_double(rest, &field->real);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        return wire_take_bytes(rest, 4, &skipped);
    default:
        return false;
    }
}
