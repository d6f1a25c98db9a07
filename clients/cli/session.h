/* A client for the daemons that the command line names, or for a private one. */
#pragma once

#include "private_daemon.h"
#include "puzzled/v1/puzzled.pb-c.h"

typedef struct session {
    puzzled_client *client;
    private_daemon local;
    bool json;
    size_t daemon_count;
} session;

/* What a command should stay within. */
typedef struct capacity {
    size_t request_bytes;
    size_t workers; /* of all daemons together */
} capacity;

/* Complains if it fails. Call session_close either way. */
exit_status session_open(session *self, const arguments *args);
void session_close(session *self);

/* Makes a call that is not a job, and returns the message of that type in its reply, to be freed
 * with protobuf_c_message_free_unpacked. Or reports the failure, sets *status and returns NULL. */
void *session_ask(session *self, puzzled_client_kind kind, const ProtobufCMessageDescriptor *type,
                  exit_status *status);

/* Pings. Returns NULL after filling in the capacity, or else the reply that says why not. */
puzzled_client_reply *session_measure(session *self, capacity *room);

/* A job for the plugin that the first operand names, with all that the flags say. */
puzzled_client_request job_request(puzzled_client_kind kind, const arguments *args);
