#include "connections/lone_job.h"

/* A client with this much unread is sent no news. When it has caught up it gets the newest, so a
 * job that publishes faster than its client reads takes no more memory for that. */
#define BEHIND_FROM ((size_t)256 << 10)
#define RETRY_AFTER (10 * MILLISECOND)

/* A job whose client wants its answers or its log. */
typedef struct followed_job {
    submission base;
    bool want_answers;
    uint64_t answers_sent, log_sent;
    timer retry;
} followed_job;

static timers *clock_of(const followed_job *self)
{
    return self->base.caller.connection->all->timers;
}

static void send_news(followed_job *self)
{
    const job *running = self->base.group.jobs;
    const connection *to = self->base.caller.connection;
    wire_reply reply = reply_saying(STATUS(IN_PROGRESS), "");
    if (self->want_answers && running->work->answer_count > self->answers_sent)
        reply.best = (wire_result *)job_best(running);
    reply.log = job_log_since(running, self->log_sent);
    reply.log_end = reply.log.len > 0 ? running->work->log_end : 0;
    if (!reply.best && reply.log.len == 0)
        return;
    if (to->is_blocked || to->outbox.waiting + to->outbox.lent >= BEHIND_FROM) {
        if (!self->retry.place)
            timers_set(clock_of(self), &self->retry, clock_of(self)->now + RETRY_AFTER);
        return;
    }
    self->answers_sent = running->work->answer_count;
    self->log_sent = running->work->log_end;
    submission_tell(&self->base, &reply);
}

static void on_retry(timer *retry)
{
    send_news(OWNER(retry, followed_job, retry));
}

static void on_news(job *running)
{
    send_news(OWNER(running->group, followed_job, base.group));
}

static void on_progress(job *running, wire_progress *progress)
{
    submission_tell_progress(OWNER(running->group, submission, group), progress);
}

static void on_end(job *ended, wire_reply *reply)
{
    submission *self = OWNER(ended->group, submission, group);
    submission_reply(self, reply, NO_MORE);
    submission_destroy(self);
}

static void on_followed_end(job *ended, wire_reply *reply)
{
    followed_job *self = OWNER(ended->group, followed_job, base.group);
    timers_cancel(clock_of(self), &self->retry);
    on_end(ended, reply);
}

wire_status submit_job(job_table *into, const caller *from, const job_spec *spec, error_text *why)
{
    static const job_owner plain = {.on_progress = on_progress, .on_end = on_end};
    static const job_owner following = {.on_progress = on_progress,
                                        .on_end = on_followed_end,
                                        .on_answer = on_news,
                                        .on_log = on_news};
    wire_status status;
    if (!spec->want_answers && !spec->input.want_log) {
        submission_new(into, from, spec, &plain, sizeof(submission), &status, why);
        return status;
    }
    followed_job *self =
        (followed_job *)submission_new(into, from, spec, &following, sizeof *self, &status, why);
    if (self) {
        self->want_answers = spec->want_answers;
        self->retry.fire = on_retry;
    }
    return status;
}
