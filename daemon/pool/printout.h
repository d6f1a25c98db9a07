/* Copies what a worker prints to the log, line by line. */
#pragma once

#include "base/log.h"
#include "base/loop.h"

typedef struct printout {
    loop *loop;
    source pipe;
    char label[96];
    log_throttle throttle;
    size_t length;
    char line[800];
} printout;

/* Takes over the reading end of a pipe, also when it fails. */
bool printout_open(printout *self, loop *events, int fd, const char *plugin, int pid);

/* Logs what is left. */
void printout_close(printout *self);
