#include "poller.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <zmq.h>

enum { EVENTS_AT_ONCE = 64 };

static bool add(poller *self, int fd, bool *maybe_readable)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = maybe_readable};
    return epoll_ctl(self->fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

static int fd_of(void *socket)
{
    int fd = -1;
    size_t size = sizeof fd;
    zmq_getsockopt(socket, ZMQ_FD, &fd, &size);
    return fd;
}

bool poller_open(poller *self)
{
    self->fd = epoll_create1(EPOLL_CLOEXEC);
    self->alarm_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    self->alarm = NEVER;
    return self->fd >= 0 && self->alarm_fd >= 0 && add(self, self->alarm_fd, NULL);
}

void poller_close(poller *self)
{
    if (self->alarm_fd >= 0)
        close(self->alarm_fd);
    if (self->fd >= 0)
        close(self->fd);
}

bool poller_watch(poller *self, void *socket, bool *maybe_readable)
{
    *maybe_readable = true;
    return add(self, fd_of(socket), maybe_readable);
}

void poller_forget(poller *self, void *socket)
{
    epoll_ctl(self->fd, EPOLL_CTL_DEL, fd_of(socket), NULL);
}

void poller_set_alarm(poller *self, millis when)
{
    if (when == self->alarm)
        return;
    self->alarm = when;
    struct itimerspec setting = {0};
    if (when != NEVER) /* the extra nanosecond, because a time of zero disarms */
        setting.it_value = (struct timespec){when / 1000, when % 1000 * 1000000 + 1};
    timerfd_settime(self->alarm_fd, TFD_TIMER_ABSTIME, &setting, NULL);
}

bool poller_wait(poller *self, millis span)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int wait_ms = span < 0 ? 0 : (int)earlier(span, INT_MAX);
    int count = epoll_wait(self->fd, events, EVENTS_AT_ONCE, wait_ms);
    for (int i = 0; i < count; i++) {
        bool *maybe_readable = events[i].data.ptr;
        if (maybe_readable)
            *maybe_readable = true;
    }
    return count >= 0;
}
