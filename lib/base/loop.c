#include "base/loop.h"

#include <limits.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { MAX_EVENTS = 64 };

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

static int await_events(loop *self, struct epoll_event events[MAX_EVENTS])
{
    nanos due = timers_next(&self->timers), now = clock_now();
    int count = 0;
    if (poller_begin(&self->poller, now) && self->may_poll && due > now)
        while ((count = epoll_wait(self->epoll_fd, events, MAX_EVENTS, 0)) == 0 &&
               poller_yield(&self->poller))
            continue;
    return count ? count : epoll_wait(self->epoll_fd, events, MAX_EVENTS, milliseconds_until(due));
}

void loop_wait(loop *self, bool may_sleep)
{
    struct epoll_event events[MAX_EVENTS];
    int count =
        may_sleep ? await_events(self, events) : epoll_wait(self->epoll_fd, events, MAX_EVENTS, 0);

    self->timers.now = clock_now();
    if (may_sleep)
        poller_end(&self->poller, self->timers.now);
    for (int i = 0; i < count; i++) {
        source *which = events[i].data.ptr;
        if (which->watched && which->ready)
            which->ready(which);
    }
    timers_advance(&self->timers, self->timers.now);
}
