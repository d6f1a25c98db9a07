#include "server/handler.h"

#include "base/alloc.h"
#include "connections/batch.h"
#include "connections/lone_job.h"
#include "registry/listing.h"
#include "server/answers.h"
#include "store/detach.h"
#include "store/fetch.h"

#include <inttypes.h>

/* A call for the list of plugins that is put off until a scan has taken effect. */
typedef struct waiter {
    TAILQ_ENTRY(waiter) next;
    caller *caller;
    uint64_t scan;
    bool is_reload;
    char rolled_back[NAME_MAX_LENGTH + 1]; /* the plugin of a rollback, or empty */
} waiter;

/* What a waiter counts as, so that the replies to many of them stay near the client's share. */
enum { WAITER_WEIGHT = 64 * 1024 };

/* Room for a request of this size is looked for before it is decoded, since that copies it. */
enum { LARGE_REQUEST = 256 * 1024 };

void handler_init(handler *self, const config *settings, job_table *jobs, connections *connected,
                  registry *plugins, store *stored)
{
    *self = (handler){
        .config = settings,
        .jobs = jobs,
        .connections = connected,
        .plugins = plugins,
        .store = stored,
        .sources = {jobs, connected, plugins, stored, &self->nameless, connected->timers->now},
    };
    TAILQ_INIT(&self->waiters);
}

void handler_release(handler *self)
{
    unpacker_release(&self->memory);
}

/* The pool that takes a plugin's jobs, or NULL. */
static pool *find_pool(const handler *self, const char *plugin)
{
    slot *place = registry_find(self->plugins, plugin);
    return place && pool_takes_jobs(&place->pool) ? &place->pool : NULL;
}

static void turn_away(handler *self, const caller *to, pool *takers, wire_status status,
                      error_text *why)
{
    utf8_mend(why->chars, strlen(why->chars));
    wire_reply reply = reply_saying(status, why->chars);
    answer(to, &reply);

    plugin_stats *counts = takers ? &takers->queue.stats : &self->nameless;
    counts->jobs[status]++;
    if (!log_throttle_allows(&self->refusals, self->connections->timers->now, "refusals"))
        return;
    const log_field fields[] = {
        {"plugin", .text = counts->plugin, .is_in_message = true},
        {"status", .text = status_name(status), .is_in_message = true},
        {"client", .text = to->connection->peer.name},
    };
    log_write_fields(LOG_LEVEL_INFO, fields, sizeof fields / sizeof *fields,
                     "%s%srequest %" PRIu64 ": %s: %s", counts->plugin, takers ? ": " : "", to->id,
                     status_name(status), why->chars);
}

static wire_status stopping(error_text *why)
{
    error_text_set(why, "the daemon is stopping");
    return STATUS(SHUTTING_DOWN);
}

static wire_status lacking_store(error_text *why)
{
    error_text_set(why, "this daemon has no store for jobs; start it with --state DIR or --store");
    return STATUS(UNSUPPORTED);
}

/* Each function from here on takes a request and returns OK, or returns why it is refused. */

static wire_status take_jobs(handler *self, const caller *from, request *asked, pool *takers,
                             error_text *why)
{
    if (self->is_closing)
        return stopping(why);
    bool is_detached = asked->message->detach;
    if (is_detached && !self->store)
        return lacking_store(why);
    /* Another daemon of a shared store may have the plugin. */
    if (is_detached && !takers && self->config->store.url && name_is_valid(asked->plugin))
        return detach_job(store_calls_of(self->store), from, asked, false, why);
    if (!takers)
        return listing_explain_absence(self->plugins, asked->plugin, why);
    if (!request_check_timeouts(asked, pool_limits(takers), &self->config->limits, why))
        return STATUS(BAD_REQUEST);
    if (is_detached)
        return detach_job(store_calls_of(self->store), from, asked, true, why);
    request_default_timeout(asked, pool_limits(takers));
    asked->spec.queue = &takers->queue;
    if (asked->message->call_case != CALL(BATCH))
        return submit_job(self->jobs, from, &asked->spec, why);
    batch_terms terms = {self->config->max_answer, asked->message->batch->want_partial};
    return submit_batch(self->jobs, from, &asked->spec, terms, why);
}

/* A list waits for the first scan only, so that a new daemon does not seem to have no plugins. */
static void take_listing(handler *self, const caller *from, bool is_reload)
{
    uint64_t scan_number = is_reload ? registry_reload(self->plugins) : 1;
    if (registry_has_settled(self->plugins, scan_number)) {
        answer_listing(from, self->plugins, is_reload);
        return;
    }
    waiter *added = NEW(waiter, .caller = caller_keep(from, WAITER_WEIGHT), .scan = scan_number,
                        .is_reload = is_reload);
    TAILQ_INSERT_TAIL(&self->waiters, added, next);
}

static wire_status take_rollback(handler *self, const caller *from, const char *plugin,
                                 error_text *why)
{
    if (self->is_closing)
        return stopping(why);
    if (!from->connection->peer.is_admin) {
        error_text_set(why, "only an admin may roll a plugin back");
        return STATUS(UNAUTHORIZED);
    }
    if (connection_judge_inquiry(from->connection, why) != STATUS(OK))
        return STATUS(BUSY);
    slot *place = registry_find(self->plugins, plugin);
    if (!place)
        return listing_explain_absence(self->plugins, plugin, why);
    wire_status status = slot_roll_back(place, self->plugins->scans, why);
    if (status != STATUS(OK))
        return status;
    log_info("%s: %s rolls it back", plugin, from->connection->peer.name);
    waiter *added = NEW(waiter, .caller = caller_keep(from, WAITER_WEIGHT), .is_reload = true);
    snprintf(added->rolled_back, sizeof added->rolled_back, "%s", plugin);
    TAILQ_INSERT_TAIL(&self->waiters, added, next);
    return STATUS(OK);
}

/* These replies are far larger than their requests. */
static wire_status take_inquiry(handler *self, const caller *from, const wire_request *asked,
                                error_text *why)
{
    if (asked->call_case == CALL(RELOAD) && self->is_closing)
        return stopping(why);
    if (connection_judge_inquiry(from->connection, why) != STATUS(OK))
        return STATUS(BUSY);
    if (asked->call_case == CALL(FETCH))
        return self->store ? fetch_job(store_calls_of(self->store), from,
                                       only_identity_for_tickets(from, self->config), asked, why)
                           : lacking_store(why);
    if (asked->call_case == CALL(LIST_JOBS) && asked->list_jobs->finished && !self->store)
        return lacking_store(why);
    if (asked->call_case == CALL(LIST_JOBS))
        return answer_list_jobs(from, self->jobs, self->store, asked->list_jobs, why);
    if (asked->call_case == CALL(STATS))
        answer_stats(from, &self->sources);
    else
        take_listing(self, from, asked->call_case == CALL(RELOAD));
    return STATUS(OK);
}

static wire_status take_call(handler *self, const caller *from, const wire_request *asked,
                             error_text *why)
{
    if (asked->call_case == CALL(CANCEL))
        answer_cancel(from, asked->cancel);
    else if (asked->call_case == CALL(PING))
        answer_ping(from, self->config, self->store);
    else if (asked->call_case == CALL(KILL))
        return answer_kill(from, self->config, self->jobs, self->store, asked->kill, why);
    else if (asked->call_case == CALL(ROLLBACK))
        return take_rollback(self, from, asked->rollback->plugin, why);
    else
        return take_inquiry(self, from, asked, why);
    return STATUS(OK);
}

/* What can be told of a message without decoding it. */
static wire_status screen(const handler *self, const incoming *message, error_text *why)
{
    size_t size = message->body.size;
    if (!message->is_authorized) {
        error_text_set(why, "authentication failed: this client's key has been removed");
        return STATUS(UNAUTHORIZED);
    }
    if (message->is_envelope_cut) {
        error_text_set(why, "the envelope has more than %d frames or %d bytes", ENVELOPE_MAX_FRAMES,
                       ENVELOPE_MAX_BYTES);
        return STATUS(BAD_REQUEST);
    }
    if (size > self->config->max_request) {
        error_text_set(why,
                       "the request has %zu bytes, and the limit is %" PRIu64 " (--max-request)",
                       size, self->config->max_request);
        return STATUS(TOO_LARGE);
    }
    return size < LARGE_REQUEST ? STATUS(OK) : connection_judge(message->connection, size, why);
}

void handler_take(handler *self, const incoming *message)
{
    error_text why;
    request asked;
    wire_status status = screen(self, message, &why);
    if (status == STATUS(OK))
        status = request_read(&asked, &self->memory, message->body, &why);
    else
        request_peek(&asked, message->body);

    caller from = {message->connection, message->envelope, asked.id};
    pool *takers = asked.plugin ? find_pool(self, asked.plugin) : NULL;
    if (status == STATUS(OK))
        status = asked.plugin ? take_jobs(self, &from, &asked, takers, &why)
                              : take_call(self, &from, asked.message, &why);
    if (status != STATUS(OK))
        turn_away(self, &from, takers, status, &why);
    unpacker_clear(&self->memory);
}

static bool has_outcome(const handler *self, const waiter *waiting)
{
    if (!*waiting->rolled_back)
        return registry_has_settled(self->plugins, waiting->scan);
    const slot *place = registry_find(self->plugins, waiting->rolled_back);
    return !place || !place->is_restoring;
}

static void answer_waiter(handler *self, const waiter *waiting)
{
    const slot *place = registry_find(self->plugins, waiting->rolled_back);
    if (!place || !*place->restore_failure.chars) {
        answer_listing(waiting->caller, self->plugins, waiting->is_reload);
        return;
    }
    error_text why;
    error_text_set(&why, "%s cannot go back: %s", waiting->rolled_back,
                   place->restore_failure.chars);
    turn_away(self, waiting->caller, NULL, STATUS(PLUGIN_FAILED), &why);
}

void handler_tend(handler *self)
{
    for (waiter *each = TAILQ_FIRST(&self->waiters), *next; each; each = next) {
        next = TAILQ_NEXT(each, next);
        error_text why;
        if (has_outcome(self, each))
            answer_waiter(self, each);
        else if (self->is_closing)
            turn_away(self, each->caller, NULL, stopping(&why), &why);
        else
            continue;
        caller_destroy(each->caller);
        TAILQ_REMOVE(&self->waiters, each, next);
        free(each);
    }
}

void handler_close(handler *self)
{
    self->is_closing = true;
    handler_tend(self);
}
