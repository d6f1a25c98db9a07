/* Stores jobs and fetches them, for the two parts about stores. */
#pragma once

#include "databases.h"
#include "zeromq.h"

typedef struct ticket {
    char text[80];
} ticket;

/* A daemon that is ready for jobs. `flag` may be NULL. */
server stored_start(const database *db, const char *flag);

/* A request to store a Lights Off job, with an idempotency key like the libraries'. */
packed pack_detach(uint64_t id, ProtobufCBinaryData board, const char *goal);
/* It waits for the job's end. */
packed pack_fetch(uint64_t id, const ticket *of);

/* Sends a request and frees it. */
void stored_send(server *to, packed request);
/* Takes one reply, and keeps its ticket at the place of its id. */
void stored_receive_ticket(server *from, ticket *tickets);

/* A stream of 5 x 5 boards, which all differ. */
typedef struct stream {
    size_t count;
    uint32_t first_board;
    packed *requests;
    ticket *tickets;
} stream;

stream stream_new(size_t count);
/* Stores them all, with 4,096 in flight. */
void stream_store(stream *self, server *to);
/* Fetches them all, exits unless every answer is right, and frees the stream. */
void stream_finish(stream *self, server *from);
