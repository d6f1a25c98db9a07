/* Waits for descriptors and timers. */
#pragma once

#include "base/poller.h"
#include "base/timers.h"

/* A descriptor that is being watched for input. It is embedded in whatever it serves, which must
 * not be freed from inside loop_wait. */
typedef struct source {
    void (*ready)(struct source *self); /* NULL if waking the loop is enough */
    int fd;
    bool watched;
} source;

typedef struct loop {
    int epoll_fd;
    timers timers;
    bool may_poll; /* set by its owner, while a core is free; see poller.h */
    poller poller;
} loop;

/* These two return false with errno set. For an `fd` of -1, errno stays as it is. */
bool loop_open(loop *self);
bool loop_watch(loop *self, source *which, int fd, void (*ready)(source *));

void loop_close(loop *self);

/* Both stop watching a descriptor, and loop_drop also closes it. Nothing happens if it is not
 * watched. */
void loop_forget(loop *self, source *which);
void loop_drop(loop *self, source *which);

/* Handles what is ready or due. With `may_sleep`, it first waits until something is. */
void loop_wait(loop *self, bool may_sleep);
