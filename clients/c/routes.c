#include "routes.h"

#include <argz.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    SETTLE_MS = 50,
    /* Multiples of the connect wait. A daemon that is starting accepts connections, but answers
     * only once its plugins are loaded, for which they have ten seconds by default. */
    OUTAGE_WAITS = 5,
    SILENCE_WAITS = 15,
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
        TAILQ_INIT(&added->sent);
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

/* Lower is better. Each term outweighs all those after it. */
static uint64_t cost(const route *way, ticket *job, millis now)
{
    uint64_t too_small = zmq_msg_size(&job->frame) > way->connection.max_request_bytes;
    uint64_t shunned = way->draining || now < way->shunned_until;
    uint64_t tried_last = way == job->route;
    return too_small << 34 | shunned << 33 | tried_last << 32 | way->load;
}

route *routes_choose(routes *self, ticket *job, millis now)
{
    route *best = NULL;
    self->turn++;
    for (size_t i = 0; i < self->count; i++) {
        route *next = &self->all[(self->turn + i) % self->count];
        if (next->connection.state == CONNECTION_READY) {
            if (!best || cost(next, job, now) < cost(best, job, now))
                best = next;
        } else if (now < self->settled_at && !next->connection.trouble.status) {
            return NULL;
        }
    }
    return best;
}

void routes_expect_back(routes *self, millis now)
{
    self->outage_ends = now + OUTAGE_WAITS * self->connect_wait;
}

bool routes_are_worth_waiting_for(const routes *self, const ticket *job, millis now)
{
    if (job->waited < self->connect_wait)
        return true;
    if (job->waited >= SILENCE_WAITS * self->connect_wait ||
        (job->has_own_timeout && job->waited >= job->timeout_ms + self->connect_wait))
        return false;
    for (size_t i = 0; i < self->count; i++)
        if (self->all[i].connection.state >= CONNECTION_SHAKING_HANDS)
            return true;
    return now < self->outage_ends;
}

bool routes_are_refused(const routes *self, millis now)
{
    for (size_t i = 0; i < self->count; i++)
        if (!self->all[i].connection.refused || now >= self->all[i].connection.due)
            return false;
    return true;
}

void routes_explain(const routes *self, failure *why)
{
    *why = (failure){.status = PUZZLED_STATUS_UNREACHABLE};
    for (size_t i = 0; i < self->count; i++) {
        const connection *next = &self->all[i].connection;
        failure cause = next->trouble;
        if (!cause.status || next->state == CONNECTION_GREETING)
            fail(&cause, PUZZLED_STATUS_UNREACHABLE, "no daemon answers at %s", next->endpoint);
        if (cause.status == PUZZLED_STATUS_UNAUTHORIZED)
            why->status = cause.status;
        failure before = *why;
        fail(why, why->status, "%s%s%s", before.message, i > 0 ? "; " : "", cause.message);
    }
}
