/* The daemon's jobs and clients without sockets, processes or a real clock. A client is named by
 * one letter, which is also its descriptor. */
#pragma once

#include "connections/lone_job.h"

enum { STAGE_MAX_QUEUE = 400 * 1000, STAGE_MAX_SENT = 64 };
#define STAGE_MAX_STALL (60 * SECOND)

typedef struct sent_reply {
    char client;
    uint64_t id;
    wire_status status;
    outgoing message; /* its body is still there only if it was lent */
} sent_reply;

/* Criterion gives each test a process of its own. */
extern struct stage {
    timers clock;
    job_table jobs;
    connections connections;
    queue queue;
    run worker;
    timer wake;
    int wakes;

    send_outcome line[128]; /* what a send to each client comes to */
    sent_reply sent[STAGE_MAX_SENT];
    size_t sent_count;
} stage;

void stage_open(void);
void stage_close(void);

/* Connects the client if it is not connected. */
caller stage_caller(char client_name, uint64_t id);
wire_status stage_submit(char client_name, uint64_t id, size_t size, nanos timeout);

/* Hands the next job to an imaginary worker. NULL if none may start. */
job *stage_start(void);

/* Ends that job with OK and a reply of about `size` bytes. */
void stage_finish(job *done, size_t size);

/* Lets time pass in small steps, flushing replies as the daemon's loop does. */
void stage_pass(nanos span);

/* The clients read everything that has been lent to the socket. */
void stage_read_all(void);
