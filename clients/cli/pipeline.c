#include "pipeline.h"

#include "interrupt.h"
#include "meter.h"
#include "output_dir.h"
#include "pace.h"
#include "report.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

enum {
    TICK_MS = 100,
    /* No job starts while this much waits to be reported, in jobs or in bytes. */
    RING_SIZE = MOST_IN_FLIGHT,
    MOST_HELD_BYTES = 128 << 20,
};

/* A job, and what has become of it. */
typedef struct entry {
    job job;
    uint64_t id; /* while it is in flight */
    puzzled_client_reply *reply;
    uint64_t index;
    bool is_done;
    bool is_rerun;
    bool is_recalled; /* cancelled, to be sent again */
    STAILQ_ENTRY(entry) next_rerun;
    double fraction;
    char *note;
} entry;

typedef struct pipeline {
    session *daemon;
    const source *jobs;
    source_state input;
    entry *ring; /* has the jobs from `reported` up to `started` */
    uint64_t started;
    uint64_t reported;
    size_t in_flight;
    size_t held_bytes;

    pace pace;
    size_t workers;      /* for the plugin of the latest job */
    uint32_t timeout_ms; /* of the latest job */
    uint64_t jam_end;    /* the jobs before this one may have queued behind slow ones */
    uint64_t recall_end; /* the jobs before this one have had their recall */
    STAILQ_HEAD(, entry) reruns;

    /* Once it has a status, no job starts, and this stands for the reply to each. */
    puzzled_client_reply skipped;
    bool is_told; /* people have been told why */
    bool cancelled;
    bool given_up; /* nothing more is reported */
    meter progress;
    exit_status worst;
} pipeline;

static entry *entry_at(const pipeline *self, uint64_t index)
{
    return &self->ring[index % RING_SIZE];
}

static size_t input_size(const entry *self)
{
    return self->job.request.puzzle_size + self->job.request.answer_size;
}

static void note_progress(puzzled_client *client, const puzzled_client_progress *progress)
{
    (void)client;
    entry *self = progress->user;
    free(self->note);
    self->note = allocated(strdup(progress->note));
    self->fraction = progress->fraction;
}

/* Starting */

static void submit(pipeline *self, entry *next)
{
    /* Not sooner: until now there was nothing to cancel, and Ctrl-C could simply end it all. */
    if (interrupt_catch())
        self->progress = meter_start();
    puzzled_client_request *request = &next->job.request;
    request->user = next;
    /* Without a meter too: by it a 1.0 daemon notices that puzzlectl was killed. */
    request->on_progress = self->jobs->is_stream ? NULL : note_progress;
    next->id = puzzled_client_submit(self->daemon->client, request);
    self->in_flight++;
    self->timeout_ms = request->timeout_ms;
    if (self->jobs->count != 1)
        self->workers = session_workers(self->daemon, request->plugin);
}

static void start_next(pipeline *self)
{
    entry *next = entry_at(self, self->started);
    *next = (entry){.index = self->started, .fraction = -1};
    next->job.about.request = &next->job.request;
    size_t max_bytes = self->skipped.status ? 0 : self->daemon->request_bytes;
    self->input = self->jobs->next(self->jobs->state, &next->job, max_bytes);
    if (self->input != SOURCE_READY)
        return;
    self->started++;
    self->held_bytes += input_size(next);
    next->is_done = next->job.refusal || self->skipped.status;
    if (!next->is_done)
        submit(self, next);
}

static bool may_start(const pipeline *self)
{
    size_t depth = self->jobs->is_stream ? pace_depth(&self->pace, self->workers, self->timeout_ms)
                                         : self->workers;
    return self->input == SOURCE_READY && self->in_flight < depth &&
           self->started - self->reported < RING_SIZE && self->held_bytes < MOST_HELD_BYTES &&
           STAILQ_EMPTY(&self->reruns);
}

static bool may_rerun(const pipeline *self)
{
    return !STAILQ_EMPTY(&self->reruns) &&
           self->in_flight < (self->held_bytes < MOST_HELD_BYTES ? self->workers : 1);
}

static entry *take_rerun(pipeline *self)
{
    entry *first = STAILQ_FIRST(&self->reruns);
    STAILQ_REMOVE_HEAD(&self->reruns, next_rerun);
    return first;
}

static void skip_the_rest(pipeline *self, puzzled_client_status status, const char *message)
{
    if (!self->skipped.status)
        self->skipped = (puzzled_client_reply){.status = status, .message = message};
    while (!STAILQ_EMPTY(&self->reruns))
        take_rerun(self)->is_done = true;
    /* Only JSON promises a record for each job of a stream. */
    if (self->jobs->is_stream && (self->cancelled || !self->daemon->json) &&
        self->input != SOURCE_ENDED) {
        self->input = SOURCE_ENDED;
        self->worst = worse(self->worst, exit_status_of(status));
    }
}

static void cancel_all(pipeline *self)
{
    self->cancelled = true;
    for (uint64_t i = self->reported; i < self->started; i++)
        puzzled_client_cancel(self->daemon->client, entry_at(self, i)->id);
    skip_the_rest(self, PUZZLED_STATUS_CANCELLED, "");
}

/* Receiving */

/* Where a stream turns from quick jobs to slow ones, many slow ones are in flight before the first
 * has ended, and they spend their deadlines behind each other. Sent one by one, each would have had
 * its whole time. So one that waited for a tenth as long as it ran, or more, is run once more. A
 * TIMEOUT from a 1.0 daemon has no times, and counts as that of a job that never started. */
static bool deserves_rerun(pipeline *self, const entry *ended)
{
    const puzzled_client_reply *reply = ended->reply;
    bool met_deadline =
        reply->status == PUZZLED_STATUS_TIMEOUT ||
        (reply->stopped_early && reply->stop_reason <= PUZZLED_STOP_REASON_DEADLINE);
    if (!met_deadline || !self->jobs->is_stream || ended->is_rerun || self->skipped.status)
        return false;
    if (self->in_flight >= self->workers)
        self->jam_end = self->started;
    return ended->index < self->jam_end && reply->queue_us >= reply->solve_us / 10;
}

static void drop_reply(pipeline *self, entry *ended)
{
    self->held_bytes -= ended->reply ? ended->reply->size : 0;
    puzzled_client_reply_destroy(ended->reply);
}

/* A job that is run again may end with less than it had the first time. */
static void keep_better(pipeline *self, entry *ended, puzzled_client_reply *reply)
{
    const puzzled_client_reply *first = ended->reply;
    if (first && has_result(first) &&
        (!has_result(reply) || (reply->stopped_early && reply->steps > first->steps))) {
        puzzled_client_reply_destroy(reply);
        return;
    }
    drop_reply(self, ended);
    ended->reply = reply;
    self->held_bytes += reply->size;
}

/* Where small answers give way to large ones, thousands of jobs are in flight already, and nothing
 * else would keep all their answers from coming. Those that are next for a worker stay. */
static void recall_if_too_large(pipeline *self, const puzzled_client_reply *latest)
{
    double each = MIN((double)latest->size, self->pace.mean_bytes);
    if (each * (double)self->in_flight <= MOST_HELD_BYTES || self->recall_end == self->started)
        return;
    self->recall_end = self->started;
    size_t ahead = 0;
    for (uint64_t i = self->reported; i < self->started; i++) {
        entry *next = entry_at(self, i);
        if (next->id && ++ahead > self->workers)
            next->is_recalled |= puzzled_client_cancel(self->daemon->client, next->id);
    }
}

/* Returns true if the reply is only the end of a recall. */
static bool take_recall(pipeline *self, entry *ended, puzzled_client_reply *reply)
{
    bool was_recalled =
        ended->is_recalled && (reply->status == PUZZLED_STATUS_CANCELLED || reply->stopped_early);
    ended->is_recalled = false;
    if (!was_recalled || self->skipped.status)
        return false;
    puzzled_client_reply_destroy(reply);
    STAILQ_INSERT_TAIL(&self->reruns, ended, next_rerun);
    return true;
}

static void take_reply(pipeline *self, puzzled_client_reply *reply)
{
    entry *ended = reply->user;
    ended->id = 0;
    self->in_flight--;
    if (take_recall(self, ended, reply))
        return;
    pace_note(&self->pace, reply, input_size(ended));
    recall_if_too_large(self, reply);
    /* Each of the rest would wait a second for a daemon in its turn. */
    if (reply->status == PUZZLED_STATUS_UNREACHABLE && !ended->job.request.ticket)
        skip_the_rest(self, reply->status, "not sent, since no daemon answers");
    keep_better(self, ended, reply);
    if (deserves_rerun(self, ended)) {
        ended->is_rerun = true;
        STAILQ_INSERT_TAIL(&self->reruns, ended, next_rerun);
    } else {
        ended->is_done = true;
    }
}

static void show_progress(pipeline *self)
{
    if (self->reported == self->started || !self->progress.enabled)
        return;
    const entry *first = entry_at(self, self->reported);
    uint64_t count = self->jobs->count;
    char label[256];
    int used = count == 1 ? 0
               : count == 0
                   ? sprintf(label, "(%" PRIu64 ") ", self->reported + 1)
                   : sprintf(label, "(%" PRIu64 " of %" PRIu64 ") ", self->reported + 1, count);
    const job *shown = &first->job;
    snprintf(label + used, sizeof label - (size_t)used, "%s",
             shown->about.puzzle_file ? shown->about.puzzle_file
             : shown->request.ticket  ? shown->request.ticket
                                      : shown->request.plugin);
    meter_draw(&self->progress, label, first->fraction,
               self->cancelled ? "cancelling"
               : first->note   ? first->note
                               : "");
}

static void flush_output(pipeline *self)
{
    if (console_flush() != EXIT_OK) {
        self->given_up = true;
        self->worst = EXIT_TROUBLE;
    }
}

/* Takes a reply, or else waits a moment for one or for more input. */
static void await_news(pipeline *self)
{
    puzzled_client *client = self->daemon->client;
    puzzled_client_reply *reply = puzzled_client_receive(client, 0);
    if (!reply) {
        flush_output(self);
        show_progress(self);
        if (self->input != SOURCE_WAITING) {
            reply = puzzled_client_receive(client, TICK_MS);
        } else {
            struct pollfd both[] = {{self->jobs->fd, POLLIN}, {puzzled_client_fd(client), POLLIN}};
            if (poll(both, 2, TICK_MS) > 0 && both[0].revents)
                self->input = SOURCE_READY;
        }
    }
    if (reply)
        take_reply(self, reply);
}

/* Reporting */

static exit_status report_entry(const pipeline *self, const entry *done)
{
    const subject *about = &done->job.about;
    bool json = self->daemon->json;
    if (!done->reply && !done->job.refusal && self->is_told && !json)
        return exit_status_of(self->skipped.status);
    if (!json && !self->jobs->output_dir && self->jobs->count > 1)
        report_heading(about);
    if (done->job.refusal)
        return report_refusal(about, done->job.refusal, done->job.complaint, json);
    if (done->reply && self->jobs->output_dir)
        return output_dir_report(self->jobs->output_dir, about, done->reply, json);
    return report_job(about, done->reply ? done->reply : &self->skipped, json);
}

static void forget(pipeline *self, entry *done)
{
    self->held_bytes -= input_size(done);
    drop_reply(self, done);
    free(done->note);
    for (size_t i = 0; i < sizeof done->job.memory / sizeof(void *); i++)
        free(done->job.memory[i]);
}

static void report_finished(pipeline *self)
{
    for (; self->reported < self->started && !self->given_up; self->reported++) {
        entry *first = entry_at(self, self->reported);
        if (!first->is_done)
            return;
        meter_erase(&self->progress);
        exit_status status = report_entry(self, first);
        self->worst = worse(self->worst, status);
        /* A stream that people read has one request, whose mistake would come a million times. */
        self->given_up = self->jobs->is_stream && !self->daemon->json && status == EXIT_USAGE;
        if (!self->jobs->is_stream || ferror_unlocked(stdout))
            flush_output(self);
        forget(self, first);
    }
}

exit_status pipeline_run(session *daemon, const source *jobs)
{
    pipeline self = {.daemon = daemon, .jobs = jobs, .workers = 1};
    STAILQ_INIT(&self.reruns);
    /* Without a daemon, people are told once, and JSON has its line for each job. */
    puzzled_client_reply *no_daemon = session_measure(daemon);
    if (no_daemon) {
        self.worst = report_failure(no_daemon->status, no_daemon->message, false);
        self.is_told = true;
        skip_the_rest(&self, no_daemon->status, no_daemon->message);
    }

    self.ring = allocated(calloc(RING_SIZE, sizeof(entry)));
    while (!self.given_up && (self.input != SOURCE_ENDED || self.reported < self.started)) {
        if (interrupt_has_come() && !self.cancelled)
            cancel_all(&self);
        else if (may_rerun(&self))
            submit(&self, take_rerun(&self));
        else if (may_start(&self))
            start_next(&self);
        else
            await_news(&self);
        report_finished(&self);
    }
    for (uint64_t i = self.reported; i < self.started; i++)
        forget(&self, entry_at(&self, i));
    free(self.ring);
    puzzled_client_reply_destroy(no_daemon);
    return self.worst;
}
