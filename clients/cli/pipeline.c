#include "pipeline.h"

#include "interrupt.h"
#include "meter.h"
#include "output_dir.h"
#include "report.h"
#include "solver_log.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    TICK_MS = 100,
    /* No job starts while this much waits to be reported, in jobs or in bytes. */
    RING_SIZE = MOST_IN_FLIGHT,
    MOST_HELD_BYTES = 128 << 20,
    WINDOW_BYTES = 16 << 20,
};

typedef struct pipeline pipeline;

/* A job, and what has become of it. */
typedef struct entry {
    pipeline *owner;
    job job;
    uint64_t id; /* while it is in flight */
    puzzled_client_reply *reply;
    double fraction;
    char *note;
} entry;

struct pipeline {
    session *daemon;
    const source *jobs;
    source_state input;
    entry *ring; /* has the jobs from `reported` up to `started` */
    uint64_t started;
    uint64_t reported;
    size_t in_flight;
    size_t held_bytes;

    /* The most jobs in flight is the larger of these. Only a stream has a window: its quick jobs
     * need thousands in flight to fill batches. */
    size_t workers; /* for the plugin of the latest job */
    size_t window;

    /* Once it has a status, no job starts, and this stands for the reply to each. */
    puzzled_client_reply skipped;
    bool is_told; /* people have been told why */
    bool cancelled;
    bool given_up; /* nothing more is reported */
    meter progress;
    exit_status worst;

    /* What has been shown of the job that is followed. */
    solver_log log;
    char *shown;
    size_t shown_size;
};

static entry *entry_at(const pipeline *self, uint64_t index)
{
    return &self->ring[index % RING_SIZE];
}

static void flush_output(pipeline *self)
{
    if (console_flush() != EXIT_OK) {
        self->given_up = true;
        self->worst = EXIT_TROUBLE;
    }
}

/* A fetched job goes by the file that it was submitted from. */
static void name_by(subject *about, const puzzled_client_reply *reply)
{
    if (about->request->ticket && reply && *reply->puzzle_name)
        about->puzzle_file = reply->puzzle_name;
}

static exit_status report_reply(const pipeline *self, const subject *about,
                                const puzzled_client_reply *reply)
{
    return self->jobs->output_dir
               ? output_dir_report(self->jobs->output_dir, about, reply, self->daemon->json)
               : report_job(about, reply, self->daemon->json);
}

/* While a job runs */

static void note_progress(puzzled_client *client, const puzzled_client_progress *progress)
{
    (void)client;
    entry *self = progress->user;
    free(self->note);
    self->note = allocated(strdup(progress->note));
    self->fraction = progress->fraction;
}

static void show_answer(puzzled_client *client, const puzzled_client_reply *answer)
{
    (void)client;
    const entry *running = answer->user;
    pipeline *self = running->owner;
    subject about = running->job.about;
    about.goes_on = true;
    name_by(&about, answer);
    meter_erase(&self->progress);
    report_reply(self, &about, answer);
    flush_output(self);
    self->shown =
        memcpy(allocated(realloc(self->shown, answer->size + 1)), answer->data, answer->size);
    self->shown_size = answer->size;
}

static void show_log(puzzled_client *client, const puzzled_client_log *piece)
{
    (void)client;
    pipeline *self = ((entry *)piece->user)->owner;
    meter_erase(&self->progress);
    solver_log_show(&self->log, piece);
}

/* Starting */

/* A stored job's timeout bounds only its running time as it is. */
static void leave_out_waiting(session *daemon, puzzled_client_request *request)
{
    if (request->run_timeout_ms || request->detach || !request->plugin)
        return;
    const Puzzled__V1__PluginInfo *plugin = session_plugin(daemon, request->plugin);
    request->run_timeout_ms = request->timeout_ms          ? request->timeout_ms
                              : plugin && plugin->settings ? plugin->settings->timeout_ms
                                                           : 0;
    request->timeout_ms = 0;
}

static void submit(pipeline *self, entry *next)
{
    puzzled_client_request *request = &next->job.request;
    if (self->jobs->count != 1) {
        self->workers = session_workers(self->daemon, request->plugin);
        leave_out_waiting(self->daemon, request);
    }
    /* Not sooner: until now there was nothing to cancel, and Ctrl-C could simply end it all. */
    if (interrupt_catch())
        self->progress = meter_start();
    request->user = next;
    request->on_progress = self->progress.enabled && !self->jobs->is_stream ? note_progress : NULL;
    request->on_answer = self->jobs->shows_answers ? show_answer : NULL;
    request->on_log = self->jobs->shows_log ? show_log : NULL;
    next->id = puzzled_client_submit(self->daemon->client, request);
    self->in_flight++;
}

static bool is_followed(const pipeline *self)
{
    return self->jobs->shows_answers || self->jobs->shows_log;
}

static void show_heading(const pipeline *self, const entry *next)
{
    const source *jobs = self->jobs;
    if (!self->daemon->json && !jobs->output_dir && !jobs->report && jobs->count > 1)
        report_heading(&next->job.about);
}

static void start_next(pipeline *self)
{
    entry *next = entry_at(self, self->started);
    *next = (entry){.owner = self, .fraction = -1};
    next->job.about.request = &next->job.request;
    size_t max_bytes = self->skipped.status ? 0 : self->daemon->request_bytes;
    self->input = self->jobs->next(self->jobs->state, &next->job, max_bytes);
    if (self->input != SOURCE_READY)
        return;
    self->started++;
    self->held_bytes += job_input_size(&next->job);
    if (is_followed(self))
        show_heading(self, next);
    if (!next->job.refusal && !self->skipped.status)
        submit(self, next);
}

static bool may_start(const pipeline *self)
{
    return self->input == SOURCE_READY && self->in_flight < MAX(self->workers, self->window) &&
           self->started - self->reported < (is_followed(self) ? 1 : RING_SIZE) &&
           self->held_bytes < MOST_HELD_BYTES;
}

static void skip_the_rest(pipeline *self, puzzled_client_status status, const char *message)
{
    if (!self->skipped.status)
        self->skipped = bare_reply(status, message);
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

static void take_reply(pipeline *self, puzzled_client_reply *reply)
{
    entry *ended = reply->user;
    ended->id = 0;
    ended->reply = reply;
    self->in_flight--;
    self->held_bytes += reply->size;
    /* The window opens by one with each reply, as far as jobs of that size fit. */
    if (self->jobs->is_stream)
        self->window =
            MIN(self->window + 1, WINDOW_BYTES / (job_input_size(&ended->job) + reply->size + 1));
    /* Each of the rest would wait a second for a daemon in its turn. */
    if (reply->status == PUZZLED_STATUS_UNREACHABLE && !ended->job.request.ticket)
        skip_the_rest(self, reply->status, "not sent, since no daemon answers");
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
    const subject *about = &first->job.about;
    snprintf(label + used, sizeof label - (size_t)used, "%s",
             about->puzzle_file       ? about->puzzle_file
             : about->request->ticket ? about->request->ticket
                                      : about->request->plugin);
    double ended = (double)(self->started - self->in_flight);
    meter_draw(&self->progress, label,
               count > 1 ? (ended + fmax(0, fmin(first->fraction, 1))) / (double)count
                         : first->fraction,
               self->cancelled ? "cancelling"
               : first->note   ? first->note
                               : "");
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

static bool has_been_shown(const pipeline *self, const entry *done)
{
    const puzzled_client_reply *answer = answer_in(&done->job.about, done->reply);
    return answer && answer->size == self->shown_size &&
           memcmp(answer->data, self->shown, answer->size) == 0;
}

static exit_status report_entry(const pipeline *self, entry *done)
{
    subject *about = &done->job.about;
    bool json = self->daemon->json;
    if (self->jobs->report)
        return self->jobs->report(self->jobs->state, &done->job, done->reply);
    if (!done->reply && !done->job.refusal && self->is_told && !json)
        return exit_status_of(self->skipped.status);
    name_by(about, done->reply);
    if (!is_followed(self))
        show_heading(self, done);
    if (done->job.refusal)
        return report_refusal(about, done->job.refusal, done->job.complaint, json);
    if (!done->reply)
        return report_job(about, &self->skipped, json);
    about->is_shown = self->shown && has_been_shown(self, done);
    return report_reply(self, about, done->reply);
}

static void forget(pipeline *self, entry *done)
{
    self->held_bytes -= job_input_size(&done->job) + (done->reply ? done->reply->size : 0);
    puzzled_client_reply_destroy(done->reply);
    free(done->note);
    job_close(&done->job);
    free(self->shown);
    self->shown = NULL;
}

static void report_finished(pipeline *self)
{
    for (; self->reported < self->started && !self->given_up; self->reported++) {
        entry *first = entry_at(self, self->reported);
        if (first->id)
            return;
        meter_erase(&self->progress);
        solver_log_finish(&self->log);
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
