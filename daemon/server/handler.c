#include "server/handler.h"

#include "base/alloc.h"
#include "registry/listing.h"

#include <inttypes.h>
#include <puzzled/plugin.h>

/* Who asked, and under which id. */
typedef struct caller {
    client *client;
    envelope envelope;
    uint64_t id;
} caller;

/* A call for the list of plugins that is put off until a scan has taken effect. */
typedef struct waiter {
    TAILQ_ENTRY(waiter) next;
    caller caller;
    uint64_t scan;
    bool is_reload;
    uint8_t envelope[];
} waiter;

/* What a waiter counts as, so that the replies to many of them stay near the client's share. */
enum { WAITER_WEIGHT = 64 * 1024 };

void handler_init(handler *self, const config *settings, job_table *jobs, registry *plugins)
{
    *self = (handler){
        .config = settings,
        .jobs = jobs,
        .plugins = plugins,
        .sources = {jobs, plugins, &self->nameless, jobs->clients.timers->now},
    };
    TAILQ_INIT(&self->waiters);
}

void handler_release(handler *self)
{
    unpacker_release(&self->memory);
}

static void answer(const caller *to, wire_reply *reply)
{
    reply->id = to->id;
    client_reply_if_reading(to->client, to->envelope, reply);
}

static void turn_away(handler *self, const caller *to, plugin_stats *counts, wire_status status,
                      error_text *why)
{
    utf8_mend(why->chars, strlen(why->chars));
    wire_reply reply = reply_saying(status, why->chars);
    answer(to, &reply);

    counts->jobs[status]++;
    if (log_throttle_allows(&self->refusals, self->jobs->clients.timers->now, "refusals"))
        log_info("%s%srequest %" PRIu64 ": %s: %s", counts->plugin, *counts->plugin ? ": " : "",
                 to->id, status_name(status), why->chars);
}

static void turn_away_stopping(handler *self, const caller *to, plugin_stats *counts)
{
    error_text why;
    error_text_set(&why, "the daemon is stopping");
    turn_away(self, to, counts, STATUS(SHUTTING_DOWN), &why);
}

static void take_job(handler *self, const caller *from, const request *asked)
{
    slot *place = registry_find(self->plugins, asked->plugin);
    pool *takers = place && pool_takes_jobs(&place->pool) ? &place->pool : NULL;
    plugin_stats *counts = takers ? &takers->stats : &self->nameless;
    if (self->is_closing) {
        turn_away_stopping(self, from, counts);
        return;
    }

    error_text why;
    job_spec form = {from->client, from->envelope, from->id, asked->timeout, &asked->parts};
    wire_status status = takers ? job_table_admit(self->jobs, &form, &takers->queue, counts, &why)
                                : STATUS(UNKNOWN_PLUGIN);
    if (!takers)
        listing_explain_absence(self->plugins, asked->plugin, &why);
    if (status != STATUS(OK))
        turn_away(self, from, counts, status, &why);
}

static void answer_cancel(handler *self, const caller *to, uint64_t job_id)
{
    Puzzled__V1__CancelReply cancel = PUZZLED__V1__CANCEL_REPLY__INIT;
    cancel.found = job_table_cancel(self->jobs, to->envelope, job_id);
    wire_reply reply = reply_saying(STATUS(OK), "");
    reply.body_case = BODY(CANCEL);
    reply.cancel = &cancel;
    answer(to, &reply);
}

static void answer_ping(const handler *self, const caller *to)
{
    const config *settings = self->config;
    Puzzled__V1__Limits limits = PUZZLED__V1__LIMITS__INIT;
    limits.max_request_bytes = settings->max_request;
    limits.max_frame_bytes = config_max_frame(settings);
    limits.max_answer_bytes = settings->max_answer;
    limits.max_queue_bytes = settings->max_queue;
    limits.default_timeout_ms = (uint32_t)(settings->limits.timeout / MILLISECOND);
    limits.max_timeout_ms = (uint32_t)(settings->limits.max_timeout / MILLISECOND);
    limits.worker_memory_bytes = settings->limits.memory;
    limits.max_workers = (uint32_t)settings->limits.workers;

    Puzzled__V1__PingReply ping = PUZZLED__V1__PING_REPLY__INIT;
    ping.version = PUZZLED_VERSION;
    ping.abi_major = PUZZLED_ABI_MAJOR;
    ping.abi_minor = PUZZLED_ABI_MINOR;
    ping.limits = &limits;
    wire_reply reply = reply_saying(STATUS(OK), "");
    reply.body_case = BODY(PING);
    reply.ping = &ping;
    answer(to, &reply);
}

static void answer_stats(const handler *self, const caller *to)
{
    wire_reply reply = reply_saying(STATUS(OK), "");
    reply.body_case = BODY(STATS);
    reply.stats = stats_new(&self->sources);
    answer(to, &reply);
    free(reply.stats);
}

static void answer_listing(const handler *self, const caller *to, bool is_reload)
{
    Puzzled__V1__ReloadReply reload = PUZZLED__V1__RELOAD_REPLY__INIT;
    reload.listing = listing_new(self->plugins);
    wire_reply reply = reply_saying(STATUS(OK), "");
    reply.body_case = is_reload ? BODY(RELOAD) : BODY(LIST_PLUGINS);
    if (is_reload)
        reply.reload = &reload;
    else
        reply.list_plugins = reload.listing;
    answer(to, &reply);
    listing_destroy(reload.listing);
}

/* A list waits for the first scan only, so that a new daemon does not seem to have no plugins. */
static void take_listing(handler *self, const caller *from, bool is_reload)
{
    uint64_t scan_number = is_reload ? registry_reload(self->plugins) : 1;
    if (registry_has_settled(self->plugins, scan_number)) {
        answer_listing(self, from, is_reload);
        return;
    }
    waiter *added = must(malloc(sizeof *added + from->envelope.size));
    *added = (waiter){.caller = *from, .scan = scan_number, .is_reload = is_reload};
    added->caller.envelope = envelope_copy(from->envelope, added->envelope);
    client_hold(from->client, WAITER_WEIGHT);
    TAILQ_INSERT_TAIL(&self->waiters, added, next);
}

/* These replies are far larger than their requests, so a client that holds too much gets none. One
 * that holds nothing always does, since an operator needs them most when the queue is full. */
static void take_inquiry(handler *self, const caller *from, const wire_request *asked)
{
    const admission *rules = &self->jobs->clients.admission;
    usage own = from->client->held;
    if (asked->call_case == CALL(RELOAD) && self->is_closing) {
        turn_away_stopping(self, from, &self->nameless);
    } else if (usage_total(own) > admission_share(rules) || admission_must_read_soon(rules, own)) {
        error_text why;
        error_text_set(&why, "this client's jobs and unread replies leave no room (--max-queue)");
        turn_away(self, from, &self->nameless, STATUS(BUSY), &why);
    } else if (asked->call_case == CALL(STATS)) {
        answer_stats(self, from);
    } else {
        take_listing(self, from, asked->call_case == CALL(RELOAD));
    }
}

static wire_status read_request(handler *self, const incoming *message, request *asked,
                                error_text *why)
{
    if (message->is_authorized && !message->is_envelope_cut)
        return request_read(asked, &self->memory, self->config, message->body, message->size, why);

    asked->id = request_peek_id(message->body, message->size);
    if (!message->is_authorized) {
        error_text_set(why, "authentication failed: this client's key has been removed");
        return STATUS(UNAUTHORIZED);
    }
    error_text_set(why, "the envelope has more than %d frames or %d bytes", ENVELOPE_MAX_FRAMES,
                   ENVELOPE_MAX_BYTES);
    return STATUS(BAD_REQUEST);
}

void handler_take(handler *self, const incoming *message)
{
    request asked;
    error_text why;
    wire_status status = read_request(self, message, &asked, &why);
    caller from = {clients_get(&self->jobs->clients, message->envelope), message->envelope,
                   asked.id};

    if (status != STATUS(OK))
        turn_away(self, &from, &self->nameless, status, &why);
    else if (asked.plugin)
        take_job(self, &from, &asked);
    else if (asked.message->call_case == CALL(CANCEL))
        answer_cancel(self, &from, asked.message->cancel->id);
    else if (asked.message->call_case == CALL(PING))
        answer_ping(self, &from);
    else
        take_inquiry(self, &from, asked.message);
    unpacker_clear(&self->memory);
}

void handler_tend(handler *self)
{
    for (waiter *each = TAILQ_FIRST(&self->waiters), *next; each; each = next) {
        next = TAILQ_NEXT(each, next);
        if (registry_has_settled(self->plugins, each->scan))
            answer_listing(self, &each->caller, each->is_reload);
        else if (self->is_closing)
            turn_away_stopping(self, &each->caller, &self->nameless);
        else
            continue;
        client_let_go(each->caller.client, WAITER_WEIGHT);
        TAILQ_REMOVE(&self->waiters, each, next);
        free(each);
    }
}

void handler_close(handler *self)
{
    self->is_closing = true;
    handler_tend(self);
}
