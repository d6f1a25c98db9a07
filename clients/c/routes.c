#include "routes.h"

#include <argz.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    SETTLE_MS = 50,
    /* Multiples of the connect wait: for a daemon that has been reached to come back, and for one
     * that has accepted the first connection, but is stopped or overloaded, to answer. */
    RESTART_WAITS = 120,
    GREETING_WAITS = 15,
    /* A client's share is a quarter of the daemon's queue. Half of that leaves room for replies. */
    ROOM_PER_QUEUE = 8,
};

bool routes_open(routes *self, const settings *chosen, poller *events, failure *why)
{
    size_t count = argz_count(chosen->endpoints, chosen->endpoints_size);
    *self = (routes){
        .network = {.context = zmq_ctx_new(), .poller = events, .keys = &chosen->keys},
        .all = calloc(count, sizeof(route)),
        .connect_wait = chosen->connect_wait,
        .settled_at = millis_now() + SETTLE_MS,
    };
    if (!self->all || !self->network.context ||
        zmq_ctx_set(self->network.context, ZMQ_BLOCKY, false) != 0)
        return fail(why, PUZZLED_STATUS_INTERNAL, "cannot start ZeroMQ: %s", zmq_strerror(errno));

    const char *endpoint = NULL;
    while ((endpoint = argz_next(chosen->endpoints, chosen->endpoints_size, endpoint))) {
        route *added = &self->all[self->count++];
        task_list_init(&added->sent);
        task_list_init(&added->blocked);
        if (!connection_open(&added->connection, &self->network, endpoint, why))
            return false;
    }
    return true;
}

void routes_close(routes *self)
{
    for (size_t i = 0; i < self->count; i++)
        connection_close(&self->all[i].connection, 0);
    free(self->all);
    while (self->network.context && zmq_ctx_term(self->network.context) != 0 && errno == EINTR)
        continue;
}

static bool is_ready(const route *self)
{
    return self->connection.state == CONNECTION_READY;
}

bool routes_are_open(const routes *self, millis now)
{
    bool any_ready = false;
    for (const route *way = self->all; way < self->all + self->count; way++) {
        if (!is_ready(way) && now < self->settled_at && !way->connection.trouble.status)
            return false;
        any_ready |= is_ready(way);
    }
    return any_ready;
}

/* The store that a request is bound to: a ticket, which begins with its store's id, or that id. */
static const char *store_of(const task *job)
{
    return job->spec->request.detach ? job->spec->store_id : job->spec->request.ticket;
}

static bool has_store(const route *self, const char *store)
{
    const char *id = self->connection.daemon.store_id;
    return *id && (!*store || strncmp(store, id, strlen(id)) == 0);
}

static bool all_are_ready(const routes *self)
{
    for (const route *way = self->all; way < self->all + self->count; way++)
        if (!is_ready(way))
            return false;
    return true;
}

/* A daemon that names no store may yet reach one. So it will do for a job that it has been sent
 * before. Any daemon will do for a ticket, if it is certain that none names the ticket's store. */
static bool may_have_store(const routes *self, const route *way, const task *job)
{
    if (has_store(way, store_of(job)))
        return true;
    if (job->spec->request.detach)
        return way == job->route && !*way->connection.daemon.store_id;
    return all_are_ready(self);
}

static bool suits(const routes *self, const route *way, const task *job)
{
    const daemon_info *daemon = &way->connection.daemon;
    return is_ready(way) && task_input_size(job) <= daemon->max_request_bytes &&
           (!*store_of(job) || may_have_store(self, way, job));
}

/* Lower is better. Each term outweighs all those after it. */
static uint64_t cost(const route *way, const task *job, millis now)
{
    const daemon_info *daemon = &way->connection.daemon;
    bool needs_store = job->spec->request.detach || *store_of(job);
    uint64_t other_store =
        needs_store && !has_store(way, store_of(job)) ? 1 + !!*daemon->store_id : 0;
    uint64_t tight = task_input_size(job) + job->spec->size > daemon->max_request_bytes;
    uint64_t shunned = way->draining || way->blocked.count > 0 || now < way->shunned_until;
    uint64_t tried_last = way == job->route;
    return other_store << 35 | tight << 34 | shunned << 33 | tried_last << 32 | way->sent.count;
}

route *routes_choose(routes *self, const task *job, millis now)
{
    route *best = NULL;
    self->turn++;
    for (size_t i = 0; i < self->count; i++) {
        route *way = &self->all[(self->turn + i) % self->count];
        if (suits(self, way, job) && (!best || cost(way, job, now) < cost(best, job, now)))
            best = way;
    }
    return best;
}

bool route_has_room(const route *self, const task *job)
{
    return self->sent.count == 0 || self->sent.bytes + task_input_size(job) <=
                                        self->connection.daemon.max_queue_bytes / ROOM_PER_QUEUE;
}

/* Whether a route that is not ready may yet be so, in time for the request. */
static bool is_expected(const routes *self, const connection *link, const task *job, millis now)
{
    if (link->refused && now < link->due)
        return false;
    if (job->waited < self->connect_wait)
        return true;
    if (now >= job->deadline)
        return false;
    if (link->was_reached)
        return now - link->silent_since < RESTART_WAITS * self->connect_wait;
    return link->state >= CONNECTION_SHAKING_HANDS &&
           job->waited < GREETING_WAITS * self->connect_wait;
}

bool routes_are_worth_waiting_for(const routes *self, const task *job, millis now)
{
    for (const route *way = self->all; way < self->all + self->count; way++)
        if (!is_ready(way) && is_expected(self, &way->connection, job, now))
            return true;
    return false;
}

static void explain(const route *way, const task *job, failure *why)
{
    const connection *link = &way->connection;
    if (!is_ready(way) && link->trouble.status && link->state != CONNECTION_GREETING)
        *why = link->trouble;
    else if (!is_ready(way))
        fail(why, PUZZLED_STATUS_UNREACHABLE, "no daemon answers at %s", link->endpoint);
    else if (task_input_size(job) > link->daemon.max_request_bytes)
        fail_for_size(why, task_input_size(job), link->daemon.max_request_bytes);
    else
        fail(why, PUZZLED_STATUS_UNREACHABLE, "the daemon at %s does not have the job's store",
             link->endpoint);
}

void routes_explain(const routes *self, const task *job, failure *why)
{
    *why = (failure){.status = PUZZLED_STATUS_UNREACHABLE};
    for (size_t i = 0; i < self->count; i++) {
        failure cause;
        explain(&self->all[i], job, &cause);
        failure before = *why;
        /* Any other status says more than UNREACHABLE, which is the highest. */
        fail(why, MIN(cause.status, before.status), "%s%s%s", before.message, i > 0 ? "; " : "",
             cause.message);
    }
}
