/* Short names for the parts of the wire protocol that the daemon uses everywhere. */
#pragma once

#include "puzzled/v1/puzzled.pb-c.h"

#include <stdbool.h>

typedef Puzzled__V1__Request wire_request;
typedef Puzzled__V1__Reply wire_reply;
typedef Puzzled__V1__Result wire_result;
typedef Puzzled__V1__Result__DetailsEntry wire_detail;
typedef Puzzled__V1__Status wire_status;
typedef Puzzled__V1__Progress wire_progress;
typedef Puzzled__V1__StopReason wire_stop_reason;
typedef Puzzled__V1__BatchItem wire_item;

#define STATUS(name) PUZZLED__V1__STATUS__STATUS_##name
#define CALL(name) PUZZLED__V1__REQUEST__CALL_##name
#define BODY(name) PUZZLED__V1__REPLY__BODY_##name
#define STOP_REASON(name) PUZZLED__V1__STOP_REASON__STOP_REASON_##name
#define JOB_STATE(name) PUZZLED__V1__JOB_STATE__JOB_STATE_##name

enum { STATUS_COUNT = STATUS(UNKNOWN_TICKET) + 1 };

/* "ok", "invalid_input" and so on. */
const char *status_name(wire_status status);

/* A reply without a body. It borrows the message, which must be valid UTF-8. */
wire_reply reply_saying(wire_status status, const char *message);

/* In the order in which they run, which is not that of their numbers on the wire. */
typedef enum { PRIORITY_HIGH, PRIORITY_NORMAL, PRIORITY_LOW, PRIORITY_COUNT } job_priority;

Puzzled__V1__Priority priority_to_wire(job_priority priority);
/* False for a value that this version does not know. */
bool priority_from_wire(Puzzled__V1__Priority value, job_priority *priority);
