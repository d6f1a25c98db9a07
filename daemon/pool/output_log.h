/* Copies what a worker prints to the daemon's log, line by line, and to the log of its job. */
#pragma once

#include "base/log.h"
#include "base/loop.h"
#include "jobs/job.h"

typedef struct output_log {
    /* Set by the owner: whose output is in the pipe now, or NULL. */
    job *(*printing_job)(struct output_log *self);
    loop *loop;
    source pipe;
    char label[96];
    log_throttle throttle;
    size_t length;
    char line[800];
} output_log;

/* Takes over the reading end of a pipe, also when it fails. */
bool output_log_open(output_log *self, loop *events, int fd, const char *plugin, int pid);

/* Reads all that has been printed by now. */
void output_log_drain(output_log *self);

/* Logs what is left. */
void output_log_close(output_log *self);
