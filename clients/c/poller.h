/* One descriptor for all of a client's sockets and timers. */
#pragma once

#include "millis.h"

#include <stdbool.h>

typedef struct poller {
    int fd; /* readable while a watched socket may be readable or the alarm has rung */
    int alarm_fd;
    millis alarm;
} poller;

/* Call poller_close even if this fails. */
bool poller_open(poller *self);
void poller_close(poller *self);

/* poller_wait sets *maybe_readable when the ZeroMQ socket may have something to read. ZeroMQ
 * signals only edges, and a send can swallow one: read until EAGAIN once it is set, and after a
 * send. */
bool poller_watch(poller *self, void *socket, bool *maybe_readable);
void poller_forget(poller *self, void *socket);

/* Replaces the alarm, and silences it if it has rung. 0 rings at once. */
void poller_set_alarm(poller *self, millis when);

/* Waits for a socket, the alarm or the end of the span. Returns false if a signal came. */
bool poller_wait(poller *self, millis span);
