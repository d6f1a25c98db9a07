#include "dispatcher.h"

#include "reply.h"
#include "request.h"
#include "sized.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    USUAL_TIMEOUT_MS = 30 * 1000, /* a guess, which saves encoding the first jobs twice */
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 2000,
    SHUN_MS = 1000,
    /* A wait for a connection is counted in these steps, not by the clock: connecting makes no
     * headway while the caller is away. */
    WAIT_STEP_MS = 50,
};

bool dispatcher_open(dispatcher *self, puzzled_client *owner, const settings *chosen,
                     poller *events, failure *why)
{
    *self = (dispatcher){.owner = owner,
                         .settings = chosen,
                         .next_due = NEVER,
                         .default_timeout_ms = USUAL_TIMEOUT_MS,
                         .jitter = (unsigned)getpid() ^ (unsigned)(uintptr_t)self};
    TAILQ_INIT(&self->waiting);
    TAILQ_INIT(&self->done);
    if (!window_open(&self->window, chosen->window + 1))
        return fail(why, PUZZLED_STATUS_OUT_OF_MEMORY, "out of memory");
    return routes_open(&self->routes, chosen, events, why);
}

static bool send_cancel(ticket *job)
{
    zmq_msg_t frame;
    if (job->state != TICKET_SENT || !job->is_job || !request_encode_cancel(&frame, job->id))
        return false;
    connection_send(&job->route->connection, &frame);
    zmq_msg_close(&frame);
    return true;
}

void dispatcher_close(dispatcher *self)
{
    /* A daemon does not see its client leave, and would run these to their deadlines. */
    for (size_t i = 0; i < self->window.touched; i++) {
        ticket *job = &self->window.tickets[i];
        if (send_cancel(job))
            connection_linger(&job->route->connection);
    }
    routes_close(&self->routes);
    window_close(&self->window);
}

static void set_due(dispatcher *self, ticket *job, millis due)
{
    job->due = due;
    self->next_due = earlier(self->next_due, due);
}

static void move(dispatcher *self, ticket *job, ticket_state state, ticket_list *list, millis due)
{
    if (job->state == TICKET_SENT)
        job->route->load--;
    if (state == TICKET_SENT)
        job->route->load++;
    ticket_move(job, state, list);
    set_due(self, job, due);
}

/* Every request ends here, once. */
static void finish(dispatcher *self, ticket *job, puzzled_client_reply *reply)
{
    zmq_msg_close(&job->frame);
    zmq_msg_init(&job->frame);
    job->reply = reply;
    self->unfinished--;
    move(self, job, TICKET_DONE, job->awaited ? NULL : &self->done, NEVER);
}

static void finish_with(dispatcher *self, ticket *job, const failure *why)
{
    finish(self, job, reply_from_failure(why));
}

static void finish_cancelled(dispatcher *self, ticket *job)
{
    finish_with(self, job, &(failure){PUZZLED_STATUS_CANCELLED, "cancelled"});
}

static void finish_unsent(dispatcher *self, ticket *job)
{
    failure why;
    routes_explain(&self->routes, &why);
    finish_with(self, job, &why);
}

/* Sending */

static void enqueue(dispatcher *self, ticket *job, millis now)
{
    job->waited = 0;
    move(self, job, TICKET_WAITING, &self->waiting, now + WAIT_STEP_MS);
}

static bool adopt_timeout(ticket *job, uint32_t timeout_ms)
{
    if (job->has_own_timeout || job->timeout_ms == timeout_ms || !job->is_job)
        return true;
    zmq_msg_t frame;
    if (!request_encode_again(&frame, &job->frame, timeout_ms))
        return false;
    zmq_msg_move(&job->frame, &frame);
    job->timeout_ms = timeout_ms;
    return true;
}

static bool fit_to(const connection *daemon, ticket *job, failure *why)
{
    if (!adopt_timeout(job, daemon->default_timeout_ms))
        return fail(why, PUZZLED_STATUS_OUT_OF_MEMORY, "the client has no memory for the request");
    /* Far enough past its limit, a daemon would drop the connection without a word. */
    size_t size = zmq_msg_size(&job->frame);
    return size <= daemon->max_request_bytes ||
           fail(why, PUZZLED_STATUS_TOO_LARGE,
                "the request has %zu bytes, and the daemon's --max-request is %" PRIu64, size,
                daemon->max_request_bytes);
}

static void send_on(dispatcher *self, ticket *job, route *way, millis now)
{
    failure why;
    if (!fit_to(&way->connection, job, &why)) {
        finish_with(self, job, &why);
        return;
    }
    self->default_timeout_ms = way->connection.default_timeout_ms;
    connection_send(&way->connection, &job->frame);
    job->sends++;
    job->route = way;
    move(self, job, TICKET_SENT, &way->sent, now + job->timeout_ms + self->settings->grace);
}

static void send_waiting(dispatcher *self, millis now)
{
    ticket *first;
    while ((first = TAILQ_FIRST(&self->waiting))) {
        route *best = routes_choose(&self->routes, first, now);
        if (best)
            send_on(self, first, best, now);
        else if (routes_are_refused(&self->routes, now))
            finish_unsent(self, first);
        else
            return;
    }
}

static bool fill(dispatcher *self, ticket *job, const puzzled_client_request *given, failure *why)
{
    puzzled_client_request request;
    if (!sized_copy(&request, sizeof request, given, why))
        return false;
    job->user = request.user;
    job->on_progress = request.on_progress;
    job->is_job = kind_is_job(request.kind);
    job->has_own_timeout = request.timeout_ms != 0;
    if (!job->has_own_timeout)
        request.timeout_ms = job->is_job ? self->default_timeout_ms : USUAL_TIMEOUT_MS;
    job->timeout_ms = request.timeout_ms;

    zmq_msg_t frame;
    return request_encode(&frame, job->id, &request, why) && zmq_msg_move(&job->frame, &frame) == 0;
}

ticket *dispatcher_start(dispatcher *self, const puzzled_client_request *request, bool awaited,
                         millis now)
{
    ticket *job = window_take(&self->window);
    job->awaited = awaited;
    self->unfinished++;
    failure why;
    if (fill(self, job, request, &why)) {
        enqueue(self, job, now);
        send_waiting(self, now);
    } else {
        finish_with(self, job, &why);
    }
    return job;
}

bool dispatcher_cancel(dispatcher *self, uint64_t id, millis now)
{
    ticket *job = window_find(&self->window, id);
    if (!job)
        return false;
    if (send_cancel(job)) {
        job->cancelled = true;
        set_due(self, job, earlier(job->due, now + self->settings->grace));
    } else {
        finish_cancelled(self, job);
    }
    return true;
}

/* Setbacks */

/* Doubles with every send. The random half keeps clients from coming back all at once. */
static millis next_pause(dispatcher *self, const ticket *job)
{
    millis longest = FIRST_PAUSE_MS;
    for (uint32_t i = 1; i < job->sends && longest < LONGEST_PAUSE_MS; i++)
        longest *= 2;
    millis half = earlier(longest, LONGEST_PAUSE_MS) / 2;
    return half + rand_r(&self->jitter) % (half + 1);
}

/* Pauses a request or ends it as cancelled. Returns false instead if it has no attempts left. */
static bool try_again(dispatcher *self, ticket *job, millis now)
{
    job->route->shunned_until = now + SHUN_MS;
    if (job->cancelled)
        finish_cancelled(self, job);
    else if (job->setbacks < self->settings->attempts)
        move(self, job, TICKET_PAUSED, NULL, now + next_pause(self, job));
    else
        return false;
    return true;
}

static void lose(dispatcher *self, ticket *job, const char *how, millis now)
{
    job->setbacks++;
    if (try_again(self, job, now))
        return;
    failure why;
    fail(&why, PUZZLED_STATUS_LOST, "no reply after %" PRIu32 " attempt%s: %s %s", job->sends,
         job->sends == 1 ? "" : "s", job->route->connection.endpoint, how);
    finish_with(self, job, &why);
}

/* Returns false if the refusal is the request's final reply. */
static bool shrug_off(dispatcher *self, ticket *job, route *from, millis now)
{
    if (job->state != TICKET_SENT || job->route != from)
        return true; /* it is about an earlier attempt */
    /* A daemon that still works for this client's earlier requests is worth waiting for: they are
     * what fills its queue, or what keeps its last connection open. */
    if (TAILQ_FIRST(&from->sent)->id >= job->id || self->settings->attempts == 1)
        job->setbacks++;
    return try_again(self, job, now);
}

/* Receiving */

static void report_progress(dispatcher *self, const ticket *job, const Puzzled__V1__Reply *reply)
{
    if (!job->on_progress || reply->body_case != PUZZLED__V1__REPLY__BODY_PROGRESS)
        return;
    puzzled_client_progress progress = {.id = job->id,
                                        .user = job->user,
                                        .fraction = reply->progress->fraction,
                                        .note = reply->progress->note,
                                        .elapsed_us = reply->progress->elapsed_us};
    job->on_progress(self->owner, &progress);
}

static bool is_final(dispatcher *self, ticket *job, route *from, const Puzzled__V1__Reply *reply,
                     millis now)
{
    switch (reply->status) {
    case PUZZLED__V1__STATUS__STATUS_IN_PROGRESS:
        report_progress(self, job, reply);
        return false;
    case PUZZLED__V1__STATUS__STATUS_SHUTTING_DOWN:
        from->draining = true;
        return !shrug_off(self, job, from, now);
    case PUZZLED__V1__STATUS__STATUS_BUSY:
        return !shrug_off(self, job, from, now);
    default:
        return true;
    }
}

static void serve(dispatcher *self, route *way, millis now)
{
    connection *daemon = &way->connection;
    bool was_ready = daemon->state == CONNECTION_READY;
    puzzled_client_reply *reply;
    while ((reply = connection_receive(daemon, now))) {
        /* Without a ticket, it is a second answer to a request that was sent twice. */
        ticket *job = window_find(&self->window, reply->id);
        if (job && is_final(self, job, way, reply_message(reply), now))
            finish(self, job, reply);
        else
            puzzled_client_reply_destroy(reply);
    }

    /* A load balancer gives a new connection to another daemon, and a daemon that hangs gets no
     * more jobs until it has answered the greeting. */
    if (way->draining && way->load == 0 && daemon->state == CONNECTION_READY)
        connection_close(daemon, now);
    if (was_ready && daemon->state != CONNECTION_READY) {
        way->draining = false;
        routes_expect_back(&self->routes, now);
        while (!TAILQ_EMPTY(&way->sent))
            lose(self, TAILQ_FIRST(&way->sent), "dropped the connection", now);
    }
    if (self->unfinished > 0)
        connection_tick(daemon, now);
}

/* Timers */

static void run_out(dispatcher *self, ticket *job, millis now)
{
    if (job->state == TICKET_SENT) {
        job->route->draining = true;
        lose(self, job, "stayed silent past the timeout", now);
    } else if (job->state == TICKET_PAUSED) {
        enqueue(self, job, now);
    } else {
        job->waited += WAIT_STEP_MS;
        if (routes_are_worth_waiting_for(&self->routes, job, now))
            set_due(self, job, now + WAIT_STEP_MS);
        else
            finish_unsent(self, job);
    }
}

static void run_timers(dispatcher *self, millis now)
{
    self->next_due = NEVER;
    for (size_t i = 0; i < self->window.touched; i++) {
        ticket *next = &self->window.tickets[i];
        if (next->due <= now)
            run_out(self, next, now);
        self->next_due = earlier(self->next_due, next->due);
    }
}

void dispatcher_work(dispatcher *self, millis now)
{
    for (size_t i = 0; i < self->routes.count; i++)
        serve(self, &self->routes.all[i], now);
    send_waiting(self, now);
    if (now >= self->next_due) {
        run_timers(self, now);
        send_waiting(self, now);
    }
}

millis dispatcher_due(const dispatcher *self)
{
    millis due = self->next_due;
    for (size_t i = 0; i < self->routes.count; i++) {
        const connection *next = &self->routes.all[i].connection;
        due = connection_is_stirred(next) ? 0 : earlier(due, next->due);
    }
    return self->unfinished > 0 ? due : NEVER;
}

puzzled_client_reply *dispatcher_collect(dispatcher *self, ticket *job)
{
    puzzled_client_reply *reply = job->reply;
    if (reply) {
        reply->id = job->id;
        reply->user = job->user;
        reply->attempts = job->sends;
    }
    window_release(&self->window, job);
    return reply;
}
