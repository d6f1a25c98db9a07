/* The public functions, and all waiting. */
#include "dispatcher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* After a rest this long, a client looks at its connections before it trusts them. */
enum { REST_MS = 10 };

struct puzzled_client {
    settings settings;
    poller poller;
    dispatcher dispatcher;
    size_t pending;
    millis last_turn;
    bool in_event_loop;
};

puzzled_client *puzzled_client_new(const puzzled_client_config *config, char *error,
                                   size_t error_size)
{
    failure why;
    puzzled_client *self = calloc(1, sizeof *self);
    if (!self || !poller_open(&self->poller))
        fail(&why, PUZZLED_STATUS_INTERNAL, "cannot make a client: %s", strerror(errno));
    else if (settings_read(&self->settings, config, &why) &&
             dispatcher_open(&self->dispatcher, self, &self->settings, &self->poller, &why))
        return self;
    snprintf(error, error_size, "%s", why.message);
    puzzled_client_destroy(self);
    return NULL;
}

void puzzled_client_destroy(puzzled_client *self)
{
    if (!self)
        return;
    dispatcher_close(&self->dispatcher);
    poller_close(&self->poller);
    settings_close(&self->settings);
    free(self);
}

static bool has_reply(const puzzled_client *self)
{
    return self->dispatcher.tasks.done.count > 0;
}

/* Keeps the promise of puzzled_client_fd, for whatever ZeroMQ's own descriptors do not show. */
static void alert_event_loop(puzzled_client *self)
{
    if (self->in_event_loop)
        poller_set_alarm(&self->poller, has_reply(self) ? 0 : dispatcher_due(&self->dispatcher));
}

/* Waits for something to do, at most until `limit`, and does it. False if a signal came. */
static bool turn(puzzled_client *self, millis limit)
{
    dispatcher_flush(&self->dispatcher);
    millis until = earlier(limit, dispatcher_due(&self->dispatcher));
    poller_set_alarm(&self->poller, NEVER);
    bool undisturbed = poller_wait(&self->poller, until - millis_now());
    self->last_turn = millis_now();
    dispatcher_work(&self->dispatcher, self->last_turn);
    return undisturbed;
}

static task *start(puzzled_client *self, const puzzled_client_request *request, bool awaited)
{
    if (self->dispatcher.tasks.unfinished == 0 && millis_now() - self->last_turn > REST_MS)
        turn(self, 0);
    return dispatcher_start(&self->dispatcher, request, awaited);
}

static puzzled_client_reply *hand_over(puzzled_client *self, task *done, int error)
{
    puzzled_client_reply *reply = done ? tasks_collect(&self->dispatcher.tasks, done) : NULL;
    alert_event_loop(self);
    if (!reply)
        errno = done ? ENOMEM : error;
    return reply;
}

puzzled_client_reply *puzzled_client_solve(puzzled_client *self, const char *plugin,
                                           const void *puzzle, size_t puzzle_size)
{
    puzzled_client_request request = {.struct_size = sizeof request,
                                      .plugin = plugin,
                                      .puzzle = puzzle,
                                      .puzzle_size = puzzle_size};
    return puzzled_client_call(self, &request);
}

puzzled_client_reply *puzzled_client_call(puzzled_client *self,
                                          const puzzled_client_request *request)
{
    task *awaited = start(self, request, true);
    while (awaited->state != TASK_DONE)
        turn(self, NEVER);
    return hand_over(self, awaited, 0);
}

uint64_t puzzled_client_submit(puzzled_client *self, const puzzled_client_request *request)
{
    if (self->pending == self->settings.window) {
        errno = EAGAIN;
        return 0;
    }
    self->pending++;
    uint64_t id = start(self, request, false)->id;
    alert_event_loop(self);
    return id;
}

void puzzled_client_flush(puzzled_client *self)
{
    dispatcher_flush(&self->dispatcher);
    alert_event_loop(self);
}

/* Returns 0 once there is a reply, or else the errno that says why not. */
static int await_reply(puzzled_client *self, int wait_ms)
{
    millis limit = wait_ms < 0 ? NEVER : millis_now() + wait_ms;
    for (;;) {
        /* A turn even with nothing pending, or a dropped connection would keep the fd readable. */
        bool undisturbed = turn(self, self->pending > 0 ? limit : 0);
        if (has_reply(self))
            return 0;
        if (self->pending == 0)
            return ENOMSG;
        if (!undisturbed)
            return EINTR;
        if (self->last_turn >= limit)
            return EAGAIN;
    }
}

puzzled_client_reply *puzzled_client_receive(puzzled_client *self, int wait_ms)
{
    int error = has_reply(self) ? 0 : await_reply(self, wait_ms);
    if (error == 0)
        self->pending--;
    return hand_over(self, task_list_first(&self->dispatcher.tasks.done), error);
}

size_t puzzled_client_pending(const puzzled_client *self)
{
    return self->pending;
}

bool puzzled_client_cancel(puzzled_client *self, uint64_t id)
{
    bool found = dispatcher_cancel(&self->dispatcher, id, millis_now());
    alert_event_loop(self);
    return found;
}

int puzzled_client_fd(puzzled_client *self)
{
    self->in_event_loop = true;
    alert_event_loop(self);
    return self->poller.fd;
}

const char *puzzled_client_version(void)
{
    return PUZZLED_VERSION;
}
