#include "jobs/ending.h"

#include "base/log.h"
#include "jobs/queue.h"

#include <inttypes.h>
#include <stdlib.h>

void job_stop(job *self, wire_status status)
{
    if (self->state == JOB_STOPPING)
        return;
    self->stop_status = status;
    if (self->state == JOB_WAITING) {
        job_end_stopped(self, "before it started");
        return;
    }
    self->state = JOB_STOPPING;
    timers *clock = self->client->all->timers;
    timers_set(clock, self->wake_holder, clock->now);
}

static log_level level_for(wire_status status)
{
    switch (status) {
    case STATUS(OK):
    case STATUS(UNSOLVABLE):
    case STATUS(WRONG_ANSWER):
        return LOG_LEVEL_DEBUG;
    case STATUS(OUT_OF_MEMORY):
    case STATUS(PLUGIN_FAILED):
    case STATUS(INTERNAL):
        return LOG_LEVEL_WARNING;
    default:
        return LOG_LEVEL_INFO;
    }
}

void job_end(job *self, wire_reply *reply)
{
    clients *all = self->client->all;
    reply->id = self->id;
    if (self->is_unwanted)
        all->dropped_replies++;
    else
        client_reply(self->client, self->envelope, reply);

    self->stats->jobs[reply->status]++;
    log_level level = level_for(reply->status);
    if (log_shows(level))
        log_write(level, "%s: job %" PRIu64 ": %s%s%s", self->stats->plugin, self->id,
                  status_name(reply->status), *reply->message ? ": " : "", reply->message);

    if (self->state == JOB_WAITING)
        queue_remove(self);
    timers_cancel(all->timers, &self->deadline);
    table_remove(self->index, &self->by_id);
    LIST_REMOVE(self, of_client);
    client_let_go(self->client, self->size);
    free(self);
}

void job_fail(job *self, wire_status status, const char *format, ...)
{
    error_text message;
    va_list args;
    va_start(args, format);
    error_text_vset(&message, format, args);
    va_end(args);
    utf8_mend(message.chars, strlen(message.chars));
    wire_reply reply = reply_saying(status, message.chars);
    job_end(self, &reply);
}

void job_end_stopped(job *self, const char *how)
{
    wire_status status = self->stop_status;
    if (status == STATUS(TIMEOUT))
        job_fail(self, status, "the job passed its deadline of %g s %s", in_seconds(self->timeout),
                 how);
    else if (status == STATUS(SHUTTING_DOWN))
        job_fail(self, status, "the daemon is stopping, and ended the job %s", how);
    else if (self->is_unwanted)
        job_fail(self, status, "its client left or stopped reading %s", how);
    else
        job_fail(self, status, "the job was cancelled %s", how);
}

void job_tell_progress(job *self, double fraction, const char *note)
{
    if (self->is_unwanted || self->client->is_blocked)
        return;
    Puzzled__V1__Progress progress = PUZZLED__V1__PROGRESS__INIT;
    progress.fraction = fraction;
    progress.note = (char *)note;
    progress.elapsed_us = (uint64_t)(self->client->all->timers->now - self->arrival) / MICROSECOND;

    wire_reply reply = reply_saying(STATUS(IN_PROGRESS), "");
    reply.id = self->id;
    reply.body_case = BODY(PROGRESS);
    reply.progress = &progress;
    client_reply(self->client, self->envelope, &reply);
}
