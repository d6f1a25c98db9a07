#include "base/loop.h"

#include <limits.h>
#include <sys/epoll.h>
#include <unistd.h>

bool loop_open(loop *self)
{
    *self = (loop){.epoll_fd = epoll_create1(EPOLL_CLOEXEC), .timers.now = clock_now()};
    return self->epoll_fd >= 0;
}

void loop_close(loop *self)
{
    close(self->epoll_fd);
    timers_release(&self->timers);
}

bool loop_watch(loop *self, source *which, int fd, void (*ready)(source *))
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = which};
    bool watched = fd >= 0 && epoll_ctl(self->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0;
    *which = (source){.ready = ready, .fd = fd, .watched = watched};
    return watched;
}

void loop_forget(loop *self, source *which)
{
    if (which->watched)
        epoll_ctl(self->epoll_fd, EPOLL_CTL_DEL, which->fd, NULL);
    which->watched = false;
}

void loop_drop(loop *self, source *which)
{
    if (!which->watched)
        return;
    loop_forget(self, which);
    close(which->fd);
    which->fd = -1; /* or a late write would reach whatever gets that number next */
}

static int milliseconds_until(nanos due)
{
    if (due == NEVER)
        return -1;
    nanos wait = (due - clock_now() + MILLISECOND - 1) / MILLISECOND;
    return wait < 0 ? 0 : wait > INT_MAX ? INT_MAX : (int)wait;
}

void loop_wait(loop *self, bool may_sleep)
{
    struct epoll_event events[64];
    int timeout = may_sleep ? milliseconds_until(timers_next(&self->timers)) : 0;
    int count = epoll_wait(self->epoll_fd, events, sizeof events / sizeof *events, timeout);

    self->timers.now = clock_now();
    for (int i = 0; i < count; i++) {
        source *which = events[i].data.ptr;
        if (which->watched && which->ready)
            which->ready(which);
    }
    timers_advance(&self->timers, self->timers.now);
}
