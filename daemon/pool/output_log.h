/* Copies what a worker prints to the log, line by line. */
#pragma once

#include "base/log.h"
#include "base/loop.h"

typedef struct output_log {
    loop *loop;
    source pipe;
    char label[96];
    log_throttle throttle;
    size_t length;
    char line[800];
} output_log;

/* Takes over the reading end of a pipe, also when it fails. */
bool output_log_open(output_log *self, loop *events, int fd, const char *plugin, int pid);

/* Logs what is left. */
void output_log_close(output_log *self);
