#include "store/select.h"

#include "base/alloc.h"
#include "store/describe.h"

#include <inttypes.h>
#include <sys/param.h>

typedef Puzzled__V1__ListJobsReply list_reply;
typedef Puzzled__V1__JobInfo job_info;

/* Room for `ticket_count` tickets follows the call. */
static selection_call *selection_call_new(const call_type *type, const caller *from,
                                          const selection *wanted, wire_status *status,
                                          error_text *why)
{
    size_t tickets = wanted->ticket_count * sizeof(ticket);
    size_t texts = strlen(wanted->tag) + strlen(wanted->client) + 2;
    char *at;
    selection_call *self = call_new(type, from, wanted->only_identity, sizeof *self,
                                    tickets + texts, &at, status, why);
    if (self) {
        at += tickets;
        self->tag = append_text(&at, wanted->tag);
        self->client = append_text(&at, wanted->client);
    }
    return self;
}

/* Listing */

static int rank_of(const job_info *info)
{
    return info->state == JOB_STATE(RUNNING) ? 0 : info->state == JOB_STATE(PAUSED) ? 1 : 2;
}

/* Both lists are in order already. Of two jobs in one state, the one that is here comes first. */
static void merge(const list_reply *here, job_description *stored, size_t stored_count,
                  list_reply *into)
{
    for (size_t i = 0, j = 0; i + j < into->n_jobs;) {
        bool is_here = j == stored_count ||
                       (i < here->n_jobs && rank_of(here->jobs[i]) <= rank_of(&stored[j].info));
        into->jobs[i + j] = is_here ? here->jobs[i] : &stored[j].info;
        i += is_here;
        j += !is_here;
    }
}

static list_reply *list_here(const calls *all, const selection_call *call)
{
    selection wanted = {call->call.only_identity, call->tag, call->client};
    list_reply *here =
        selection_list(&wanted, all->runner->jobs, call->is_of_finished ? 0 : call->limit);
    if (call->is_of_finished)
        here->total = here->stored = 0;
    here->store_id = (char *)all->store_id;
    return here;
}

static void reply_with_list(const store_call *to, list_reply *list, const char *message)
{
    wire_reply reply = reply_saying(STATUS(OK), message);
    reply.body_case = BODY(LIST_JOBS);
    reply.list_jobs = list;
    caller_reply(to->caller, &reply, NO_MORE, REPLY_NOTICE);
}

static bool finish_list(calls *all, store_call *done)
{
    const selection_call *call = (selection_call *)done;
    job_description *stored = must(malloc((MIN(call->count, call->limit) + 1) * sizeof *stored));
    size_t count = 0;
    for (const job_row *row = STAILQ_FIRST(&done->rows);
         row && count < MIN(call->count, call->limit); row = STAILQ_NEXT(row, next))
        describe_row(row, all->runner, all->store_id, &stored[count++]);

    list_reply *here = list_here(all, call), both = *here;
    both.total += call->count;
    both.stored += call->count;
    both.n_jobs = MIN(here->n_jobs + count, call->limit);
    both.jobs = must(calloc(both.n_jobs + 1, sizeof(job_info *)));
    merge(here, stored, count, &both);
    reply_with_list(done, &both, "");
    free(both.jobs);
    free(here);
    free(stored);
    return true;
}

/* An operator needs the list most when something is wrong. */
static void list_without_store(calls *all, store_call *failed, wire_status status, const char *why)
{
    (void)status;
    error_text message;
    error_text_set(&message, "only the jobs in this daemon are listed, since %s", why);
    list_reply *here = list_here(all, (selection_call *)failed);
    reply_with_list(failed, here, message.chars);
    free(here);
}

wire_status list_with_stored(calls *into, const caller *from, const selection *wanted, size_t limit,
                             error_text *why)
{
    static const call_type listing = {CALL_LIST, finish_list, list_without_store};
    wire_status status;
    selection_call *added = selection_call_new(&listing, from, wanted, &status, why);
    if (added) {
        added->limit = limit;
        calls_queue(into, &added->call);
    }
    return status;
}

wire_status list_finished(calls *into, const caller *from, const selection *wanted, size_t limit,
                          const char *after_ticket, error_text *why)
{
    static const call_type listing = {CALL_LIST, finish_list};
    ticket after = {0};
    ticket_verdict read =
        *after_ticket ? ticket_parse(&after, after_ticket, into->store_id) : TICKET_READ;
    /* Until the store has been reached its id is not known, and the call is refused for that. */
    if (read != TICKET_READ && *into->store_id) {
        error_text_set(why, "after_ticket is no ticket of the store %s", into->store_id);
        return STATUS(UNKNOWN_TICKET);
    }
    wire_status status;
    selection_call *added = selection_call_new(&listing, from, wanted, &status, why);
    if (added) {
        added->limit = limit;
        added->is_of_finished = true;
        added->cursor = after.row;
        calls_queue(into, &added->call);
    }
    return status;
}

/* Killing */

/* Jobs that were on their way here have missed the kill in the job table. */
static bool finish_kill(calls *all, store_call *done)
{
    const selection_call *call = (selection_call *)done;
    uint64_t late = 0;
    const job_row *row;
    STAILQ_FOREACH (row, &done->rows, next) {
        job *held = runner_find(all->runner, &row->ticket);
        late += held && job_stop(held, STOP_KILL);
    }
    all->runner->jobs->killed += late + call->ended;
    uint64_t count = late + call->count;
    if (count > 0)
        log_info("%s killed %" PRIu64 " job%s in the store", done->caller->connection->peer.name,
                 count, count == 1 ? "" : "s");

    Puzzled__V1__KillReply kill = PUZZLED__V1__KILL_REPLY__INIT;
    kill.count = room_left(call->repeated_here, call->killed_here + late) + call->count;
    wire_reply reply = reply_saying(STATUS(OK), "");
    reply.body_case = BODY(KILL);
    reply.kill = &kill;
    caller_reply(done->caller, &reply, NO_MORE, REPLY_NOTICE);
    return true;
}

static void fail_kill(calls *all, store_call *failed, wire_status status, const char *why)
{
    (void)all;
    call_reply(failed, status,
               "the matching jobs in this daemon (%" PRIu64 ") were killed, but stored ones may be "
               "left, since %s",
               ((selection_call *)failed)->killed_here, why);
}

wire_status kill_stored(calls *into, const caller *from, const selection *wanted,
                        uint64_t killed_here, error_text *why)
{
    static const call_type killing = {CALL_KILL, finish_kill, fail_kill};
    wire_status status;
    selection_call *added = selection_call_new(&killing, from, wanted, &status, why);
    if (!added)
        return status;
    ticket *tickets = (ticket *)(added + 1);
    for (size_t i = 0; i < wanted->ticket_count; i++)
        if (i == 0 || strcmp(wanted->tickets[i], wanted->tickets[i - 1]) != 0)
            added->ticket_count += ticket_parse(&tickets[added->ticket_count], wanted->tickets[i],
                                                into->store_id) == TICKET_READ;
    added->tickets = wanted->ticket_count > 0 ? tickets : NULL;
    added->killed_here = killed_here;
    calls_queue(into, &added->call);
    return STATUS(OK);
}
