/* The body of a reply that is no job's result: decoded by protobuf-c, with its gist as details. */
#pragma once

#include "puzzled/v1/puzzled.pb-c.h"

#include <puzzled/client.h>

typedef struct call_body {
    ProtobufCMessage *message;
    puzzled_client_pair *details;
    size_t detail_count;
    const char **tickets;
    size_t ticket_count;
    puzzled_client_pair *refused;
    size_t refused_count;
    char number[32]; /* the text of a detail */
} call_body;

/* Returns NULL if the bytes are malformed, or would take too much memory. */
call_body *call_body_new(Puzzled__V1__Reply__BodyCase body_case, const uint8_t *bytes, size_t size);
void call_body_destroy(call_body *self);
