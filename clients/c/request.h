/* Requests as they go on the wire. Each function initialises `frame` only if it returns true, and
 * returns false only for lack of memory. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <puzzled/client.h>

#include <zmq.h>

/* The id of the library's own calls. No caller's request has it. */
enum { OWN_REQUEST_ID = 1 };

/* The inputs of a batch. Only the arrays that its kind uses are read. */
typedef struct batch_inputs {
    size_t count;
    ProtobufCBinaryData *puzzles;
    ProtobufCBinaryData *answers;
    uint64_t *seeds;
    const char **names; /* of the puzzles */
    bool has_names;     /* if false, all are empty */
} batch_inputs;

/* What a fetch has already handed to its callbacks. */
typedef struct already_seen {
    uint64_t answer_count;
    uint64_t log_end;
} already_seen;

/* The request is a spec's, so that it is valid and no string in it is NULL. */
bool request_encode(zmq_msg_t *frame, uint64_t id, const puzzled_client_request *request,
                    already_seen seen);
bool request_encode_batch(zmq_msg_t *frame, uint64_t id, const puzzled_client_request *shared,
                          const batch_inputs *inputs);

/* `item` is the one item of a batch to end, or NULL for the whole request. */
bool request_encode_cancel(zmq_msg_t *frame, uint64_t id, const uint32_t *item);

/* A call of the library's own that takes no arguments. */
bool request_encode_own(zmq_msg_t *frame, puzzled_client_kind kind);
