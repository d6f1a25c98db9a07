#include "callbacks.h"

#include "reply.h"

#include <sys/param.h>

static void report_progress(puzzled_client *owner, const task *job,
                            const Puzzled__V1__Progress *report)
{
    puzzled_client_progress progress = {.id = job->id,
                                        .user = job->user,
                                        .fraction = report->fraction,
                                        .note = report->note,
                                        .elapsed_us = report->elapsed_us,
                                        .steps = report->steps,
                                        .lower_bound = report->lower_bound};
    job->spec->request.on_progress(owner, &progress);
}

/* Each fetch, and a job's final reply, has the log's last part, much of which has come before. */
static void report_log(puzzled_client *owner, task *job, const puzzled_client_reply *reply)
{
    bool began_anew = reply->log_end < job->log_end;
    uint64_t unseen = reply->log_end - (began_anew ? 0 : job->log_end);
    size_t size = MIN(unseen, reply->log_size);
    job->log_end = reply->log_end;
    puzzled_client_log log = {.id = job->id,
                              .user = job->user,
                              .data = reply->log + reply->log_size - size,
                              .size = size,
                              .missed = unseen - size};
    if (size > 0)
        job->spec->request.on_log(owner, &log);
}

/* A job that is sent again starts over. A stored one counts its answers through all its runs. */
static bool is_better(task *job, const puzzled_client_reply *answer,
                      const Puzzled__V1__JobInfo *stored)
{
    if (!stored)
        return !job->reply || !reply_is_worse(answer, job->reply);
    bool is_seen = stored->answer_count == job->answer_count;
    job->answer_count = stored->answer_count;
    return !is_seen;
}

void callbacks_report(puzzled_client *owner, task *job, puzzled_client_reply *reply)
{
    const puzzled_client_request *request = &job->spec->request;
    const Puzzled__V1__JobInfo *stored = reply_body(reply, &puzzled__v1__job_info__descriptor);
    const Puzzled__V1__Progress *progress =
        stored ? stored->progress : reply_body(reply, &puzzled__v1__progress__descriptor);
    reply_address(reply, job->id, job->user, job->sends);
    if (request->on_log && reply->log_size > 0)
        report_log(owner, job, reply);
    if (request->on_answer && reply->best && is_better(job, reply->best, stored))
        request->on_answer(owner, reply->best);
    if (request->on_progress && progress)
        report_progress(owner, job, progress);
}
