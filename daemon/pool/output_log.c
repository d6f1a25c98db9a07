#include "pool/output_log.h"

#include "jobs/news.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool end_line(output_log *self)
{
    bool allowed = log_throttle_allows(&self->throttle, self->loop->timers.now, self->label);
    if (allowed)
        log_info("%s: %.*s", self->label, (int)self->length, self->line);
    self->length = 0;
    return allowed;
}

/* Stops at the first line that the throttle holds back, so that a flood costs little. */
static void take(output_log *self, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] != '\n')
            self->line[self->length++] = (char)(bytes[i] ? bytes[i] : '?');
        if ((bytes[i] == '\n' || self->length == sizeof self->line) && !end_line(self))
            return;
    }
}

static void on_ready(source *pipe)
{
    output_log *self = OWNER(pipe, output_log, pipe);
    char bytes[64 * 1024]; /* all that a pipe holds */
    job *printing = self->printing_job(self);
    ssize_t size = read(pipe->fd, bytes, sizeof bytes);
    if (size > 0) {
        if (printing)
            job_add_log(printing, bytes, (size_t)size);
        take(self, bytes, (size_t)size);
    } else if (size == 0 || errno != EAGAIN) {
        loop_drop(self->loop, pipe);
    }
}

void output_log_drain(output_log *self)
{
    if (self->pipe.watched)
        on_ready(&self->pipe);
}

bool output_log_open(output_log *self, loop *events, int fd, const char *plugin, int pid)
{
    self->loop = events;
    snprintf(self->label, sizeof self->label, "%s[%d]", plugin, pid);
    if (fcntl(fd, F_SETFL, O_NONBLOCK) == 0 && loop_watch(events, &self->pipe, fd, on_ready))
        return true;
    close(fd);
    return false;
}

void output_log_close(output_log *self)
{
    output_log_drain(self);
    if (self->length > 0)
        end_line(self);
    loop_drop(self->loop, &self->pipe);
}
