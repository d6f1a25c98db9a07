#include "common/wire_field.h"

#include <protobuf-c/protobuf-c.h>

static bool take_varint(wire_bytes *rest, uint64_t *value)
{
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

static bool take_bytes(wire_bytes *rest, uint64_t size, wire_bytes *taken)
{
    if (size > rest->size)
        return false;
    *taken = (wire_bytes){rest->data, size};
    *rest = (wire_bytes){rest->data + size, rest->size - size};
    return true;
}

bool wire_field_next(wire_bytes *rest, wire_field *field)
{
    uint64_t key, size;
    wire_bytes skipped;
    if (!take_varint(rest, &key) || key > UINT32_MAX || key >> 3 == 0)
        return false;
    *field = (wire_field){.number = (uint32_t)key >> 3};
    switch (key & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return take_varint(rest, &field->value);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return take_varint(rest, &size) && take_bytes(rest, size, &field->content);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        return take_bytes(rest, 8, &skipped);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        return take_bytes(rest, 4, &skipped);
    default:
        return false;
    }
}
