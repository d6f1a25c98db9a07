/* One descriptor for all of a client's sockets and timers. */
#pragma once

#include "millis.h"

#include <stdbool.h>

typedef struct poller {
    int fd; /* readable while a watched socket is stirred or the alarm has rung */
    int alarm_fd;
    millis alarm;
} poller;

/* Call poller_close even if this fails. */
bool poller_open(poller *self);
void poller_close(poller *self);

/* poller_wait sets *stirred when the ZeroMQ socket may have something to read. ZeroMQ signals only
 * edges, and a send can swallow one: read until EAGAIN after a stir, and after a send. */
bool poller_watch(poller *self, void *socket, bool *stirred);
void poller_forget(poller *self, void *socket);

/* Replaces the alarm, and silences it if it has rung. 0 rings at once. */
void poller_set_alarm(poller *self, millis when);

/* Waits for a stir, the alarm or the end of the span. Returns false if a signal came. */
bool poller_wait(poller *self, millis span);
