#include "dispatcher.h"

#include <sys/param.h>
#include <unistd.h>

bool dispatcher_open(dispatcher *self, puzzled_client *owner, const settings *chosen,
                     poller *events, failure *why)
{
    *self = (dispatcher){.grace = chosen->grace,
                         .retry = {&self->tasks, chosen->attempts,
                                   .jitter = (unsigned)getpid() ^ (unsigned)(uintptr_t)self},
                         .receiver = {owner, &self->tasks, &self->retry}};
    sender_init(&self->sender, &self->tasks, &self->routes, chosen);
    if (!tasks_open(&self->tasks, chosen->window + 1))
        return fail(why, PUZZLED_STATUS_OUT_OF_MEMORY, "out of memory");
    return routes_open(&self->routes, chosen, events, why);
}

/* A daemon behind a broker does not see its client leave, and would run these to their deadlines.
 */
static void cancel_all_sent(route *way)
{
    const batch *cancelled = NULL;
    for (task *job = task_list_first(&way->sent); job; job = TAILQ_NEXT(job, siblings)) {
        if ((!job->batch || job->batch != cancelled) && sender_cancel(job, true))
            connection_linger(&way->connection);
        cancelled = job->batch;
    }
}

void dispatcher_close(dispatcher *self)
{
    for (size_t i = 0; i < self->routes.count; i++)
        cancel_all_sent(&self->routes.all[i]);
    routes_close(&self->routes);
    tasks_close(&self->tasks);
}

task *dispatcher_start(dispatcher *self, const puzzled_client_request *request, bool awaited)
{
    static const failure ambiguous = {
        PUZZLED_STATUS_BAD_REQUEST,
        "each daemon has its own job numbers: kill by number needs a client with one endpoint"};
    task *job = tasks_add(&self->tasks, request, awaited);
    if (job->state == TASK_DONE)
        return job;
    if (self->routes.count > 1 && job->spec->request.number_count > 0)
        tasks_fail(&self->tasks, job, &ambiguous);
    else
        sender_start(&self->sender, job);
    return job;
}

void dispatcher_flush(dispatcher *self)
{
    if (self->sender.may_hold)
        sender_flush(&self->sender, millis_now());
}

bool dispatcher_cancel(dispatcher *self, uint64_t id, millis now)
{
    task *job = tasks_find(&self->tasks, id);
    if (!job)
        return false;
    if (sender_cancel(job, false)) {
        job->cancelled_at = earlier(job->cancelled_at, now);
        job->has_asked = false;
        tasks_set_due(&self->tasks, job, earlier(job->due, now + self->grace / 2));
    } else {
        if (job->state == TASK_BLOCKED)
            self->tasks.next_due = 0; /* those behind it may go */
        tasks_finish_cancelled(&self->tasks, job);
    }
    return true;
}

static void serve(dispatcher *self, route *way, millis now)
{
    connection *daemon = &way->connection;
    bool was_ready = daemon->state == CONNECTION_READY;
    receiver_read(&self->receiver, way, now);

    /* A load balancer gives a new connection to another daemon, and a daemon that hangs gets no
     * more jobs until it has answered the greeting. */
    if (way->draining && way->sent.count == 0 && daemon->state == CONNECTION_READY)
        connection_close(daemon, now);
    if (was_ready && daemon->state != CONNECTION_READY) {
        way->draining = false;
        while (way->sent.count > 0)
            retry_loss(&self->retry, task_list_first(&way->sent), "dropped the connection", now);
    }
    if (self->tasks.unfinished > 0)
        connection_tick(daemon, now);
}

/* When a job should have ended, by its plugin's settings, or 0 if they are not known. One with only
 * a run timeout may wait for as long as the daemon works through others. */
static millis expected_end(const task *job)
{
    const puzzled_client_request *request = &job->spec->request;
    const Puzzled__V1__PluginSettings *plugin =
        connection_plugin_settings(&job->route->connection, request->plugin);
    if (!plugin)
        return 0;
    millis end = job->sent_at + (request->timeout_ms ? request->timeout_ms : plugin->timeout_ms);
    if (!request->timeout_ms && request->run_timeout_ms)
        end = MAX(job->sent_at, job->route->answered_at) + plugin->max_timeout_ms;
    return earlier(end, job->cancelled_at) + plugin->stop_grace_ms;
}

/* A plugin may allow longer than its daemon's flags, and a program takes time to stop. So halfway
 * through the grace the daemon is asked, and at its end the answer counts. */
static void run_out_sent(dispatcher *self, task *job, millis now)
{
    bool is_run = kind_is_job(job->spec->request.kind) && !job->spec->request.detach;
    millis half = self->grace / 2;
    millis end = is_run && job->has_asked ? expected_end(job) : 0;
    job->has_asked = !job->has_asked;
    if (job->has_asked) {
        if (is_run)
            connection_ask_plugins(&job->route->connection);
        tasks_set_due(&self->tasks, job, now + half);
    } else if (end && now < end + half) {
        tasks_set_due(&self->tasks, job, end + half);
    } else {
        job->route->draining = true;
        retry_loss(&self->retry, job, "stayed silent past the timeout", now);
    }
}

static void run_out(dispatcher *self, task *job, millis now)
{
    if (job->state == TASK_SENT) {
        run_out_sent(self, job, now);
        return;
    }
    if (job->state == TASK_WAITING)
        job->waited += WAIT_STEP_MS;
    if (!job->list)
        tasks_enqueue(&self->tasks, job, now);
    else if (routes_are_worth_waiting_for(&self->routes, job, now))
        tasks_set_due(&self->tasks, job, now + WAIT_STEP_MS);
    else
        sender_give_up(&self->sender, job);
}

static void run_timers(dispatcher *self, millis now)
{
    tasks *table = &self->tasks;
    table->next_due = NEVER;
    for (task *job = table->all; job < table->all + table->touched; job++) {
        if (job->due <= now)
            run_out(self, job, now);
        table->next_due = earlier(table->next_due, job->due);
    }
}

void dispatcher_work(dispatcher *self, millis now)
{
    for (size_t i = 0; i < self->routes.count; i++)
        serve(self, &self->routes.all[i], now);
    sender_send_waiting(&self->sender, now);
    if (now >= self->tasks.next_due) {
        run_timers(self, now);
        sender_send_waiting(&self->sender, now);
    }
    sender_flush(&self->sender, now);
}

millis dispatcher_due(const dispatcher *self)
{
    millis due = self->sender.may_hold ? 0 : self->tasks.next_due;
    for (size_t i = 0; i < self->routes.count; i++) {
        const connection *next = &self->routes.all[i].connection;
        due = connection_maybe_readable(next) ? 0 : earlier(due, next->due);
    }
    return self->tasks.unfinished > 0 ? due : NEVER;
}
