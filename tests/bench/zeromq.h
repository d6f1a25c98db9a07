/* puzzled and the bare ROUTER echo, each behind the same DEALER over loopback TCP. */
#pragma once

#include "load.h"
#include "puzzled/v1/puzzled.pb-c.h"

#include <sys/types.h>
#include <zmq.h>

enum { ENDPOINT_SIZE = 32 };

typedef struct server {
    pid_t pid;
    void *context, *dealer;
    char endpoint[ENDPOINT_SIZE];
} server;

server server_start_echo(void);
/* With its default flags, but for `workers` unless that is NULL. */
server server_start_puzzled(const char *workers);
/* With up to 8 words of flags, which end with NULL. */
server server_start_with(const char *const flags[]);
void server_stop(server *self);

void server_run(server *self, load *jobs);

/* A request that has been packed, so that packing is off the clock. */
typedef ProtobufCBinaryData packed;

packed pack_request(uint64_t id, Puzzled__V1__Request__CallCase kind, void *call);
packed pack_solve(uint64_t id, const char *plugin, ProtobufCBinaryData puzzle, const char *goal);

void server_send(server *self, packed request);
void server_receive_frame(server *self, zmq_msg_t *frame);
/* Exits unless the status is OK. Free it with puzzled__v1__reply__free_unpacked. */
Puzzled__V1__Reply *server_receive(server *self);

/* Sends a request and waits for the reply, and returns the time that took. `reply` may be NULL, as
 * it must for the echo. */
double server_round_trip(server *self, packed request, Puzzled__V1__Reply **reply);

/* The caller frees the puzzle's data. */
ProtobufCBinaryData server_generate(server *self, const char *plugin, const char *format,
                                    const char *key, const char *value, uint64_t seed);

/* Exits unless the plugin's check accepts the answer. */
void server_check(server *self, const char *plugin, ProtobufCBinaryData puzzle,
                  const Puzzled__V1__Result *answer);
