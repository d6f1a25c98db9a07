#include "batch.h"

#include "input.h"
#include "meter.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { TICK_MS = 100, MOST_IN_FLIGHT = 256 /* the client's window */ };

/* What has become of one job. */
typedef struct entry {
    uint64_t id;                 /* 0 if it was never submitted */
    puzzled_client_reply *reply; /* from the client */
    int read_error;              /* or else, why a file could not be read */
    const char *unread_file;
    double fraction;
    char *note;
} entry;

typedef struct batch {
    session *daemon;
    capacity room;
    const subject *jobs;
    entry *entries;
    size_t count;
    size_t started;
    size_t reported;
    bool catching; /* Ctrl-C */
    bool cancelled;
    bool cannot_write;
    puzzled_client_reply skipped; /* stands for the reply to each job that is never started */
    meter progress;
    exit_status worst;
} batch;

static volatile sig_atomic_t interrupted;

static void interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

static void catch_one_interrupt(void)
{
    struct sigaction before;
    sigaction(SIGINT, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(
            SIGINT,
            &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART},
            NULL);
}

static void note_progress(puzzled_client *client, const puzzled_client_progress *progress)
{
    (void)client;
    entry *self = progress->user;
    free(self->note);
    self->note = allocated(strdup(progress->note));
    self->fraction = progress->fraction;
}

static bool read_file(const batch *self, entry *job, const char *path, input *contents)
{
    job->unread_file = path;
    job->read_error = path ? input_read(contents, path, self->room.request_bytes) : 0;
    return job->read_error == 0;
}

static void start_next(batch *self)
{
    const subject *job = &self->jobs[self->started];
    entry *state = &self->entries[self->started++];
    input puzzle = {0};
    input answer = {0};
    state->fraction = -1;
    if (read_file(self, state, job->puzzle_file, &puzzle) &&
        read_file(self, state, job->answer_file, &answer)) {
        puzzled_client_request request = *job->request;
        request.puzzle = puzzle.data;
        request.puzzle_size = puzzle.size;
        request.answer = answer.data;
        request.answer_size = answer.size;
        /* Without a meter too: by it a daemon notices that puzzlectl was killed. */
        request.on_progress = note_progress;
        request.user = state;
        /* Not sooner: until now there was nothing to cancel, and Ctrl-C could simply end it all. */
        if (!self->catching) {
            self->catching = true;
            self->progress = meter_start();
            catch_one_interrupt();
        }
        state->id = puzzled_client_submit(self->daemon->client, &request);
    }
    free(puzzle.data);
    free(answer.data);
}

/* A deadline includes the time in the daemon's queue, so no more jobs go than can run. */
static bool has_room(const batch *self)
{
    size_t in_flight = puzzled_client_pending(self->daemon->client);
    return in_flight < self->room.workers && in_flight < MOST_IN_FLIGHT;
}

static void skip_the_rest(batch *self, puzzled_client_status status, const char *message)
{
    if (self->started < self->count)
        self->skipped = (puzzled_client_reply){.status = status, .message = message};
    self->started = self->count;
}

static void cancel_all(batch *self)
{
    self->cancelled = true;
    for (size_t i = self->reported; i < self->started; i++)
        puzzled_client_cancel(self->daemon->client, self->entries[i].id);
    skip_the_rest(self, PUZZLED_STATUS_CANCELLED, "");
}

static exit_status report_entry(const batch *self, const subject *job, const entry *state)
{
    bool json = self->daemon->json;
    if (state->reply)
        return report_job(job, state->reply, json);
    if (state->read_error)
        return report_unread(job, state->unread_file, state->read_error, json);
    return report_job(job, &self->skipped, json);
}

static void forget(entry *state)
{
    puzzled_client_reply_destroy(state->reply);
    free(state->note);
}

static void report_finished(batch *self)
{
    for (; self->reported < self->started && !self->cannot_write; self->reported++) {
        entry *state = &self->entries[self->reported];
        if (state->id && !state->reply)
            return;
        meter_erase(&self->progress);
        exit_status status = report_entry(self, &self->jobs[self->reported], state);
        self->worst = status > self->worst ? status : self->worst;
        self->cannot_write = console_flush() != EXIT_OK;
        forget(state);
    }
}

static void show_progress(batch *self)
{
    const subject *job = &self->jobs[self->reported];
    const entry *state = &self->entries[self->reported];
    char label[256];
    const char *name = job->puzzle_file ? job->puzzle_file : job->request->plugin;
    if (self->count > 1)
        snprintf(label, sizeof label, "(%zu of %zu) %s", self->reported + 1, self->count, name);
    else
        snprintf(label, sizeof label, "%s", name);
    meter_draw(&self->progress, label, state->fraction,
               self->cancelled ? "cancelling"
               : state->note   ? state->note
                               : "");
}

static void await_reply(batch *self)
{
    show_progress(self);
    puzzled_client_reply *reply = puzzled_client_receive(self->daemon->client, TICK_MS);
    if (!reply)
        return;
    ((entry *)reply->user)->reply = reply;
    /* Each of them would wait a second for a daemon in its turn. */
    if (reply->status == PUZZLED_STATUS_UNREACHABLE)
        skip_the_rest(self, reply->status, "not sent, since no daemon answers");
}

/* Without a daemon, people are told once, and JSON has its line for each job. */
static exit_status report_no_daemon(const batch *self, puzzled_client_reply *reply)
{
    for (size_t i = 0; self->daemon->json && i < self->count; i++)
        report_job(&self->jobs[i], reply, true);
    exit_status status = report_failure(reply->status, reply->message, false);
    puzzled_client_reply_destroy(reply);
    return status;
}

exit_status batch_run(session *daemon, const subject *jobs, size_t count)
{
    batch self = {.daemon = daemon, .jobs = jobs, .count = count};
    puzzled_client_reply *failure = session_measure(daemon, &self.room);
    if (failure)
        return report_no_daemon(&self, failure);

    self.entries = allocated(calloc(count, sizeof(entry)));
    while (self.reported < count && !self.cannot_write) {
        if (interrupted && !self.cancelled)
            cancel_all(&self);
        else if (self.started < count && has_room(&self))
            start_next(&self);
        else
            await_reply(&self);
        report_finished(&self);
    }
    for (size_t i = self.reported; i < self.started; i++)
        forget(&self.entries[i]);
    free(self.entries);
    return self.cannot_write ? EXIT_TROUBLE : self.worst;
}
