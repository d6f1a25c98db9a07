#include "jobs/wire.h"

#include <ctype.h>
#include <string.h>

const char *status_name(wire_status status)
{
    static char names[STATUS_COUNT][32];
    char *name = names[status];
    if (!*name) {
        const ProtobufCEnumValue *value =
            protobuf_c_enum_descriptor_get_value(&puzzled__v1__status__descriptor, (int)status);
        for (const char *at = value->name + strlen("STATUS_"); *at; at++)
            *name++ = (char)tolower(*at);
    }
    return names[status];
}

wire_reply reply_saying(wire_status status, const char *message)
{
    wire_reply reply = PUZZLED__V1__REPLY__INIT;
    reply.status = status;
    reply.message = (char *)message;
    return reply;
}
