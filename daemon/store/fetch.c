#include "store/fetch.h"

#include "base/alloc.h"

#include <sys/param.h>

/* The fetch of a client that has left is kept no longer than this. */
#define LONGEST_WAIT (30 * SECOND)

typedef struct waiting_fetch {
    fetch_call fetch;
    calls *all;
    nanos until;
    timer give_up;
    table_link by_row;
} waiting_fetch;

static void wake(waiting_fetch *self)
{
    calls *all = self->all;
    timers_cancel(all->clock, &self->give_up);
    table_remove(&all->parked_by_row, &self->by_row);
    TAILQ_REMOVE(&all->parked, &self->fetch.call, link);
    calls_queue(all, &self->fetch.call);
}

static void on_give_up(timer *give_up)
{
    wake(OWNER(give_up, waiting_fetch, give_up));
}

static void park(waiting_fetch *self)
{
    calls *all = self->all;
    FREE_ALL(&self->fetch.call.rows);
    timers_set(all->clock, &self->give_up, self->until);
    table_add(&all->parked_by_row, &self->by_row, (uint64_t)self->fetch.ticket.row);
    TAILQ_INSERT_TAIL(&all->parked, &self->fetch.call, link);
}

void fetches_wake(calls *all, int64_t row)
{
    for (table_link *link = table_find(&all->parked_by_row, (uint64_t)row), *next; link;
         link = next) {
        next = table_find_next(link);
        wake(OWNER(link, waiting_fetch, by_row));
    }
}

void fetches_wake_all(calls *all)
{
    for (store_call *each = TAILQ_FIRST(&all->parked), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        wake((waiting_fetch *)each);
    }
}

static void reply_unfinished(const calls *all, const store_call *done)
{
    job_description described;
    wire_reply reply = reply_saying(STATUS(UNFINISHED), "the job has not ended yet");
    reply.body_case = BODY(JOB);
    reply.job = calls_describe(all, STAILQ_FIRST(&done->rows), &described);
    reply.ticket = reply.job->ticket;
    caller_reply(done->caller, &reply, NO_MORE, REPLY_NOTICE);
}

/* The stored reply has its status, and lacks only the id and the ticket. */
static void reply_as_stored(const calls *all, const fetch_call *done)
{
    const store_call *call = &done->call;
    error_text why;
    if (client_judge_inquiry(call->caller->client, &why) != STATUS(OK)) {
        call_reply(call, STATUS(BUSY), "%s", why.chars);
        return;
    }
    ticket_text text = ticket_format(&done->ticket, all->store_id);
    wire_reply head = reply_saying(STATUS(UNSPECIFIED), "");
    head.ticket = text.chars;
    caller_reply(call->caller, &head, (wire_bytes){call->reply, call->reply_size}, REPLY_OF_JOB);
}

static bool finish(calls *all, store_call *done)
{
    waiting_fetch *self = (waiting_fetch *)done;
    if (done->status == STATUS(UNFINISHED) && all->clock->now < self->until) {
        if (all->refusal == STATUS(OK))
            park(self);
        else
            calls_queue(all, done); /* which refuses it */
        return false;
    }
    if (done->status == STATUS(UNFINISHED))
        reply_unfinished(all, done);
    else if (done->status == STATUS(OK))
        reply_as_stored(all, &self->fetch);
    else if (done->status == STATUS(UNKNOWN_TICKET))
        call_reply(done, done->status,
                   "the store has no job with this ticket%s; a result is kept only for --keep",
                   done->only_key ? " for this key" : "");
    else
        call_reply(done, STATUS(BUSY), "the daemon has no memory for the reply");
    return true;
}

static wire_status read_ticket(const calls *all, const char *text, ticket *read, error_text *why)
{
    ticket_verdict verdict = ticket_parse(read, text, all->store_id);
    /* Until the store has been reached its id is not known, and the call is refused for that. */
    if (verdict == TICKET_READ || (verdict == TICKET_OF_OTHER_STORE && !*all->store_id))
        return STATUS(OK);
    if (verdict == TICKET_GARBLED)
        error_text_set(why, "this is no ticket, or not all of one; a ticket is 12 hex digits, a "
                            "number and 32 hex digits, joined by '-'");
    else
        error_text_set(why, "the ticket is from the store %.12s, and this daemon's store is %s",
                       text, all->store_id);
    return STATUS(UNKNOWN_TICKET);
}

wire_status fetch_job(calls *into, const caller *from, const char *only_key,
                      const Puzzled__V1__FetchRequest *asked, error_text *why)
{
    static const call_type fetching = {CALL_FETCH, finish};
    ticket wanted;
    wire_status status = read_ticket(into, asked->ticket, &wanted, why);
    char *at;
    waiting_fetch *added = status == STATUS(OK) ? call_new(&fetching, from, only_key, sizeof *added,
                                                           0, &at, &status, why)
                                                : NULL;
    if (!added)
        return status;
    added->fetch.ticket = wanted;
    added->all = into;
    added->until = into->clock->now + MIN(asked->wait_ms * MILLISECOND, LONGEST_WAIT);
    added->give_up.fire = on_give_up;
    calls_queue(into, &added->fetch.call);
    return STATUS(OK);
}
