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

static const Puzzled__V1__Priority priorities[PRIORITY_COUNT] = {
    [PRIORITY_HIGH] = PUZZLED__V1__PRIORITY__PRIORITY_HIGH,
    [PRIORITY_NORMAL] = PUZZLED__V1__PRIORITY__PRIORITY_NORMAL,
    [PRIORITY_LOW] = PUZZLED__V1__PRIORITY__PRIORITY_LOW,
};

Puzzled__V1__Priority priority_to_wire(job_priority priority)
{
    return priorities[priority];
}

bool priority_from_wire(Puzzled__V1__Priority value, job_priority *priority)
{
    for (*priority = 0; *priority < PRIORITY_COUNT; ++*priority)
        if (priorities[*priority] == value)
            return true;
    return false;
}
