/* Requests as they go on the wire. Each function initialises `frame` only if it returns true. */
#pragma once

#include "failure.h"

#include <zmq.h>

/* The id of the library's own pings and cancels. No job has it. */
enum { OWN_REQUEST_ID = 1 };

/* Refuses what no daemon would take. */
bool request_encode(zmq_msg_t *frame, uint64_t id, const puzzled_client_request *request,
                    failure *why);

/* The job in `original`, with another timeout. */
bool request_encode_again(zmq_msg_t *frame, zmq_msg_t *original, uint32_t timeout_ms);

bool request_encode_cancel(zmq_msg_t *frame, uint64_t job_id);
bool request_encode_greeting(zmq_msg_t *frame);

/* Whether a plugin runs it, so that it has a timeout and can be cancelled. */
static inline bool kind_is_job(puzzled_client_kind kind)
{
    return kind == PUZZLED_CLIENT_SOLVE || kind == PUZZLED_CLIENT_CHECK ||
           kind == PUZZLED_CLIENT_GENERATE;
}
