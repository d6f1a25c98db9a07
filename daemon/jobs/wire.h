/* Short names for the parts of the wire protocol that the daemon uses everywhere. */
#pragma once

#include "puzzled/v1/puzzled.pb-c.h"

typedef Puzzled__V1__Request wire_request;
typedef Puzzled__V1__Reply wire_reply;
typedef Puzzled__V1__Status wire_status;

#define STATUS(name) PUZZLED__V1__STATUS__STATUS_##name
#define CALL(name) PUZZLED__V1__REQUEST__CALL_##name
#define BODY(name) PUZZLED__V1__REPLY__BODY_##name

enum { STATUS_COUNT = STATUS(UNKNOWN_TICKET) + 1 };

/* "ok", "invalid_input" and so on. */
const char *status_name(wire_status status);

/* A reply without a body. It borrows the message, which must be valid UTF-8. */
wire_reply reply_saying(wire_status status, const char *message);
