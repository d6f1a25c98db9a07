#include "server/answers.h"

#include "connections/batch.h"
#include "jobs/selection.h"
#include "registry/listing.h"
#include "store/select.h"

#include <inttypes.h>
#include <puzzled/plugin.h>
#include <stdlib.h>
#include <sys/param.h>

enum { USUAL_LISTING = 100, LONGEST_LISTING = 10000 };

void answer(const caller *to, wire_reply *reply)
{
    caller_reply(to, reply, NO_MORE, REPLY_NOTICE);
}

static wire_reply reply_with(Puzzled__V1__Reply__BodyCase body)
{
    wire_reply reply = reply_saying(STATUS(OK), "");
    reply.body_case = body;
    return reply;
}

void answer_ping(const caller *to, const config *settings, const store *stored)
{
    static char *features[] = {"priority", "run_timeout", "tag", "jobs", "batch", "detach"};
    Puzzled__V1__Limits limits = PUZZLED__V1__LIMITS__INIT;
    limits.max_request_bytes = settings->max_request;
    limits.max_frame_bytes = config_max_frame(settings);
    limits.max_answer_bytes = settings->max_answer;
    limits.max_queue_bytes = settings->max_queue;
    limits.default_timeout_ms = (uint32_t)(settings->limits.timeout / MILLISECOND);
    limits.max_timeout_ms = (uint32_t)(settings->limits.max_timeout / MILLISECOND);
    limits.worker_memory_bytes = settings->limits.memory;
    limits.max_workers = (uint32_t)settings->limits.workers;
    limits.cores = (uint32_t)settings->cores;
    limits.max_batch_items = BATCH_MAX_ITEMS;

    Puzzled__V1__PingReply ping = PUZZLED__V1__PING_REPLY__INIT;
    ping.version = PUZZLED_VERSION;
    ping.abi_major = PUZZLED_ABI_MAJOR;
    ping.abi_minor = PUZZLED_ABI_MINOR;
    ping.store_id = (char *)store_id(stored);
    ping.limits = &limits;
    ping.features = features;
    ping.n_features = sizeof features / sizeof *features;
    wire_reply reply = reply_with(BODY(PING));
    reply.ping = &ping;
    answer(to, &reply);
}

void answer_cancel(const caller *to, const Puzzled__V1__CancelRequest *asked)
{
    caller same = {to->connection, to->envelope, asked->id};
    Puzzled__V1__CancelReply cancel = PUZZLED__V1__CANCEL_REPLY__INIT;
    cancel.found = submissions_cancel(&same, asked->items, asked->n_items);
    wire_reply reply = reply_with(BODY(CANCEL));
    reply.cancel = &cancel;
    answer(to, &reply);
}

void answer_stats(const caller *to, const stats_sources *sources)
{
    wire_reply reply = reply_with(BODY(STATS));
    reply.stats = stats_new(sources);
    answer(to, &reply);
    free(reply.stats);
}

void answer_listing(const caller *to, const registry *plugins, bool is_reload)
{
    Puzzled__V1__ReloadReply reload = PUZZLED__V1__RELOAD_REPLY__INIT;
    reload.listing = listing_new(plugins);
    wire_reply reply = reply_with(is_reload ? BODY(RELOAD) : BODY(LIST_PLUGINS));
    if (is_reload)
        reply.reload = &reload;
    else
        reply.list_plugins = reload.listing;
    answer(to, &reply);
    listing_destroy(reload.listing);
}

static const char *only_identity(const caller *who)
{
    return who->connection->peer.is_admin ? NULL : who->connection->peer.identity;
}

const char *only_identity_for_tickets(const caller *who, const config *settings)
{
    return settings->key_file ? only_identity(who) : NULL;
}

wire_status answer_list_jobs(const caller *to, const job_table *jobs, store *stored,
                             const Puzzled__V1__ListJobsRequest *asked, error_text *why)
{
    selection wanted = selection_of_list(asked, only_identity(to));
    size_t limit = asked->limit ? MIN(asked->limit, LONGEST_LISTING) : USUAL_LISTING;
    if (stored && asked->finished)
        return list_finished(store_calls_of(stored), to, &wanted, limit, asked->after_ticket, why);
    if (stored)
        return list_with_stored(store_calls_of(stored), to, &wanted, limit, why);
    wire_reply reply = reply_with(BODY(LIST_JOBS));
    reply.list_jobs = selection_list(&wanted, jobs, limit);
    answer(to, &reply);
    free(reply.list_jobs);
    return STATUS(OK);
}

wire_status answer_kill(const caller *to, const config *settings, job_table *jobs, store *stored,
                        Puzzled__V1__KillRequest *asked, error_text *why)
{
    bool is_by_ticket = asked->n_tickets > 0 && asked->n_numbers == 0;
    selection wanted = selection_of_kill(
        asked, is_by_ticket ? only_identity_for_tickets(to, settings) : only_identity(to));
    Puzzled__V1__KillReply kill = PUZZLED__V1__KILL_REPLY__INIT;
    kill.count = selection_kill(&wanted, jobs);
    if (kill.count > 0)
        log_info("%s killed %" PRIu64 " job%s", to->connection->peer.name, kill.count,
                 kill.count == 1 ? "" : "s");
    /* Only a job in the table has a number. */
    if (stored && (wanted.number_count == 0 || wanted.ticket_count > 0))
        return kill_stored(store_calls_of(stored), to, &wanted, kill.count, why);
    wire_reply reply = reply_with(BODY(KILL));
    reply.kill = &kill;
    answer(to, &reply);
    return STATUS(OK);
}
