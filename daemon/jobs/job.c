#include "jobs/job.h"

#include "jobs/job_table.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    wire_status status;
    wire_stop_reason reason;
    const char *words;
} endings[] = {
    [STOP_DEADLINE] = {STATUS(TIMEOUT), STOP_REASON(DEADLINE), "the job passed its deadline"},
    [STOP_RUN_TIMEOUT] = {STATUS(TIMEOUT), STOP_REASON(RUN_TIMEOUT),
                          "the job used up its run timeout"},
    [STOP_CANCEL] = {STATUS(CANCELLED), STOP_REASON(CANCEL), "the job was cancelled"},
    [STOP_KILL] = {STATUS(CANCELLED), STOP_REASON(CANCEL), "the job was killed"},
    [STOP_ABANDONED] = {STATUS(CANCELLED), STOP_REASON(CANCEL),
                        "its client left or stopped reading"},
    [STOP_SHUTDOWN] = {STATUS(SHUTTING_DOWN), STOP_REASON(SHUTDOWN),
                       "the daemon is stopping, and ended the job"},
    [STOP_REASSIGNED] = {STATUS(CANCELLED), STOP_REASON(CANCEL),
                         "the store gave the job to another daemon"},
};

static nanos now(const job *self)
{
    return self->group->table->scheduler.clock->now;
}

bool job_stop(job *self, stop_cause cause)
{
    if (self->state == JOB_ENDED || self->stop != STOP_NONE)
        return false;
    self->stop = cause;
    if (self->state == JOB_WAITING)
        job_end_stopped(self, "before it started");
    else
        timers_set(self->group->table->scheduler.clock, self->run->wake, now(self));
    return true;
}

void job_group_stop(job_group *self, stop_cause cause)
{
    self->is_abandoned |= cause == STOP_ABANDONED;
    /* The group may be gone once its last unfinished job has been stopped. */
    job *each = self->jobs;
    for (uint32_t left = self->unfinished; left > 0; each++) {
        left -= each->state != JOB_ENDED;
        job_stop(each, cause);
    }
}

static stop_cause cause_to_tell(const job *self)
{
    bool is_deadline = self->stop == STOP_RUN_TIMEOUT && self->group->run_timeout_is_deadline;
    return is_deadline ? STOP_DEADLINE : self->stop;
}

wire_stop_reason job_stop_reason(const job *self)
{
    return endings[cause_to_tell(self)].reason;
}

static bool has_started(const job *self)
{
    return self->state == JOB_HANDED && self->run->job == self;
}

nanos job_run_time(const job *self)
{
    return has_started(self) ? run_job_time(self->run, now(self)) : 0;
}

bool job_progress(const job *self, wire_progress *progress)
{
    if (!has_started(self) || !self->run->progress)
        return false;
    puzzled__v1__progress__init(progress);
    progress->fraction = self->run->progress->fraction;
    progress->steps = self->run->progress->steps;
    progress->lower_bound = self->run->progress->lower_bound;
    progress->note = (char *)self->run->progress->words.chars;
    progress->elapsed_us = (uint64_t)(now(self) - self->group->arrival) / MICROSECOND;
    return true;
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

static void log_end(const job *self, const wire_reply *reply, log_level level)
{
    const job_group *group = self->group;
    /* Each level has its own throttle, so that a flood of bad puzzles does not hide a crash. */
    if (level != LOG_LEVEL_DEBUG &&
        !log_throttle_allows(&group->table->failures[level], now(self), "failed jobs"))
        return;
    const char *plugin = group->lane->queue->stats.plugin, *status = status_name(reply->status);
    uint64_t run_us = reply->body_case == BODY(RESULT) ? reply->result->solve_us
                                                       : (uint64_t)job_run_time(self) / MICROSECOND;
    const log_field fields[] = {
        {"plugin", .text = plugin, .is_in_message = true},
        {"job", .number = (int64_t)job_number(self), .is_in_message = true},
        {"status", .text = status, .is_in_message = true},
        {"client", .text = group->client},
        {"tag", .text = group->tag},
        {"age_ms", .number = (now(self) - group->arrival) / MILLISECOND},
        {"run_ms", .number = (int64_t)(run_us / 1000)},
    };
    log_write_fields(level, fields, sizeof fields / sizeof *fields, "%s: job %" PRIu64 ": %s%s%s",
                     plugin, job_number(self), status, *reply->message ? ": " : "", reply->message);
}

void job_withdraw(job *self)
{
    job_group *group = self->group;
    if (self->state == JOB_WAITING)
        queue_remove(self);
    else if (self->run->job == self)
        self->run->job = NULL;
    self->state = JOB_ENDED;
    group->table->unfinished--;
    if (--group->unfinished == 0)
        job_table_remove(group->table, group);
}

void job_end(job *self, wire_reply *reply)
{
    job_group *group = self->group;
    group->lane->queue->stats.jobs[reply->status]++;
    log_level level = level_for(reply->status);
    if (log_shows(level))
        log_end(self, reply, level);
    job_withdraw(self);
    group->owner->on_end(self, reply);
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

static void time_out(job *self, const char *words, const char *how)
{
    const job_group *group = self->group;
    bool is_deadline = self->stop == STOP_DEADLINE;
    error_text message;
    error_text_set(&message, "%s of %g s %s", words,
                   in_seconds(is_deadline ? group->timeout : group->run_timeout), how);
    wire_reply reply = reply_saying(STATUS(TIMEOUT), message.chars);
    nanos ran = job_run_time(self);
    reply.queue_us = is_deadline ? (uint64_t)(now(self) - group->arrival - ran) / MICROSECOND : 0;
    reply.solve_us = (uint64_t)ran / MICROSECOND;
    job_end(self, &reply);
}

void job_end_stopped(job *self, const char *how)
{
    wire_status status = endings[self->stop].status;
    const char *words = endings[cause_to_tell(self)].words;
    if (status == STATUS(TIMEOUT))
        time_out(self, words, how);
    else
        job_fail(self, status, "%s %s", words, how);
}
