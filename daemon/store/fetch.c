#include "store/fetch.h"

#include "base/alloc.h"
#include "store/describe.h"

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

static void unpark(waiting_fetch *self)
{
    calls *all = self->all;
    timers_cancel(all->clock, &self->give_up);
    table_remove(&all->parked_by_row, &self->by_row);
    TAILQ_REMOVE(&all->parked, &self->fetch.call, link);
}

static void wake(waiting_fetch *self)
{
    unpark(self);
    calls_queue(self->all, &self->fetch.call);
}

static void on_give_up(timer *give_up)
{
    wake(OWNER(give_up, waiting_fetch, give_up));
}

static void park(waiting_fetch *self)
{
    calls *all = self->all;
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

static void add_log(wire_reply *reply, const fetch_call *done)
{
    const blob *tail = done->log.bytes;
    reply->log_end = (uint64_t)MAX(done->log.mark, done->after_log);
    if (!tail)
        return;
    size_t unseen = MIN(tail->size, (size_t)(done->log.mark - done->after_log));
    reply->log = (ProtobufCBinaryData){unseen, (uint8_t *)tail->bytes + tail->size - unseen};
}

static void reply_unfinished(const calls *all, const fetch_call *done, wire_reply *reply)
{
    const job_row *row = STAILQ_FIRST(&done->call.rows);
    job_description described;
    reply->status = STATUS(UNFINISHED);
    reply->message = "the job has not ended yet";
    reply->body_case = BODY(JOB);
    reply->job = describe_row(row, all->runner, all->store_id, &described);
    /* The client goes on from this count, so it must be that of the answer that it gets. */
    if (done->wants_answer)
        describe_answer(row, reply->job);
    if ((reply->best = saved_answer_unpack(&done->answer)))
        reply->job->answer_count = (uint64_t)done->answer.mark;
    caller_reply(done->call.caller, reply, NO_MORE, reply->best ? REPLY_OF_JOB : REPLY_NOTICE);
    if (reply->best)
        puzzled__v1__result__free_unpacked(reply->best, NULL);
}

/* `stored` is the packed reply of a job that has ended, which has its status; or it is empty. */
static void reply_with_job(const calls *all, const fetch_call *done, wire_bytes stored)
{
    error_text why;
    if (connection_judge_inquiry(done->call.caller->connection, &why) != STATUS(OK)) {
        call_reply(&done->call, STATUS(BUSY), "%s", why.chars);
        return;
    }
    const job_row *row = STAILQ_FIRST(&done->call.rows);
    ticket_text text = ticket_format(&done->ticket, all->store_id);
    lane_parts named;
    wire_reply reply = reply_saying(STATUS(UNSPECIFIED), "");
    reply.ticket = text.chars;
    reply.plugin = lane_name_split(row->lane, &named) ? named.plugin : "";
    reply.tag = (char *)row->tag;
    reply.puzzle_name = (char *)row->puzzle_name;
    if (done->wants_log)
        add_log(&reply, done);
    if (stored.size > 0)
        caller_reply(done->call.caller, &reply, stored, REPLY_OF_JOB);
    else
        reply_unfinished(all, done, &reply);
}

/* Those that want the log are left to ask the database for it. */
void fetches_answer(calls *all, const outcome *recorded)
{
    const ticket *of = &recorded->tenure.ticket;
    for (table_link *link = table_find(&all->parked_by_row, (uint64_t)of->row), *next; link;
         link = next) {
        next = table_find_next(link);
        waiting_fetch *each = OWNER(link, waiting_fetch, by_row);
        if (each->fetch.wants_log || !ticket_equals(&each->fetch.ticket, of))
            continue;
        unpark(each);
        reply_with_job(all, &each->fetch, (wire_bytes){recorded->bytes, recorded->size});
        call_destroy(&each->fetch.call);
    }
}

static bool finish(calls *all, store_call *done)
{
    waiting_fetch *self = (waiting_fetch *)done;
    bool has_news = self->fetch.answer.bytes || self->fetch.log.bytes;
    if (done->status == STATUS(UNFINISHED) && !has_news && all->clock->now < self->until) {
        if (all->refusal == STATUS(OK))
            park(self);
        else
            calls_queue(all, done); /* which refuses it */
        return false;
    }
    if (done->status == STATUS(OK) || done->status == STATUS(UNFINISHED))
        reply_with_job(all, &self->fetch, (wire_bytes){self->fetch.reply, self->fetch.reply_size});
    else if (done->status == STATUS(UNKNOWN_TICKET))
        call_reply(done, done->status,
                   "the store has no job with this ticket%s; a result is kept only for --keep",
                   done->only_identity ? " for this key" : "");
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

wire_status fetch_job(calls *into, const caller *from, const char *only_identity,
                      const wire_request *asked, error_text *why)
{
    static const call_type fetching = {CALL_FETCH, finish};
    ticket wanted;
    wire_status status = read_ticket(into, asked->fetch->ticket, &wanted, why);
    char *at;
    waiting_fetch *added = status == STATUS(OK) ? call_new(&fetching, from, only_identity,
                                                           sizeof *added, 0, &at, &status, why)
                                                : NULL;
    if (!added)
        return status;
    added->fetch.ticket = wanted;
    added->fetch.wants_answer = asked->want_answers;
    added->fetch.wants_log = asked->want_log;
    added->fetch.after_answer = (int64_t)MIN(asked->fetch->after_answer, INT64_MAX);
    added->fetch.after_log = (int64_t)MIN(asked->fetch->after_log, INT64_MAX);
    added->all = into;
    added->until = into->clock->now + MIN(asked->fetch->wait_ms * MILLISECOND, LONGEST_WAIT);
    added->give_up.fire = on_give_up;
    calls_queue(into, &added->fetch.call);
    return STATUS(OK);
}
