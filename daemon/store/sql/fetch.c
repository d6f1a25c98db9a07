#include "store/sql/fetch.h"

#include "store/sql/rows.h"
#include "store/sql/saved.h"

#include <stdlib.h>

/* Replies up to this size come with the first look at their jobs, many in one round trip. */
enum { SMALL_REPLY = ROUND_MAX_BYTES / ROUND_MAX_ITEMS };

enum { MAX_RETRY_FAILURES = 2 };

static void read_reply(void *context, const sql_value *columns)
{
    fetch_call *fetch = context;
    fetch->call.status = STATUS(INTERNAL); /* if there is no memory for it */
    if (columns[0].is_null || !(fetch->reply = malloc(columns[0].size)))
        return;
    memcpy(fetch->reply, columns[0].data, fetch->reply_size = columns[0].size);
    fetch->call.status = STATUS(OK);
}

static void read_fetched(void *context, const sql_value *columns)
{
    fetch_call *fetch = context;
    ticket found = ticket_from_columns(columns);
    const char *only = fetch->call.only_identity;
    if (!ticket_equals(&found, &fetch->ticket) ||
        (only && strcmp(only, columns[JOB_OWNER].data) != 0))
        return;
    read_job_row(fetch, columns);
    if (columns[JOB_LISTED_STATE].number != JOB_STATE(FINISHED))
        fetch->call.status = STATUS(UNFINISHED);
    else if (!columns[JOB_COLUMNS].is_null)
        read_reply(fetch, &columns[JOB_COLUMNS]);
    else
        fetch->call.status = STATUS(OK);
}

static void look_up(session *self, fetch_call *fetch)
{
    fetch_call_clear(fetch);
    fetch->call.status = STATUS(UNKNOWN_TICKET);
    SQL_QUERY(self->db, read_fetched, fetch,
              "SELECT " FINISHED_JOB ", (SELECT reply FROM puzzled_jobs WHERE id = $1"
              "  AND length(reply) <= $2) FROM puzzled_finished WHERE id = $1"
              " UNION ALL SELECT " QUEUED_JOB ", NULL FROM puzzled_queue WHERE id = $1",
              sql_number(fetch->ticket.row), sql_number(SMALL_REPLY));
}

static size_t size_of(const saved_work *work)
{
    return work->bytes ? work->bytes->size : 0;
}

/* What may be large is read only while the round has room. Otherwise it waits for the next. */
static void fetch_the_rest(session *self, fetch_call *fetch, size_t *bytes)
{
    wire_status found = fetch->call.status;
    bool needs_reply = found == STATUS(OK) && !fetch->reply;
    bool needs_answer = found == STATUS(UNFINISHED) && fetch->wants_answer;
    bool needs_log = found != STATUS(UNKNOWN_TICKET) && fetch->wants_log;
    if ((needs_reply || needs_answer || needs_log) && *bytes >= ROUND_MAX_BYTES) {
        fetch->call.status = STATUS(UNSPECIFIED);
        return;
    }
    if (needs_answer)
        load_saved(self, fetch->ticket.row, SAVED_ANSWER, fetch->after_answer, &fetch->answer);
    if (needs_log)
        load_saved(self, fetch->ticket.row, SAVED_LOG, fetch->after_log, &fetch->log);
    if (needs_reply) {
        fetch->call.status = STATUS(UNKNOWN_TICKET); /* if it has just expired */
        SQL_QUERY(self->db, read_reply, fetch, "SELECT reply FROM puzzled_jobs WHERE id = $1",
                  sql_number(fetch->ticket.row));
        database_wait(self->db);
    }
    *bytes += fetch->reply_size + size_of(&fetch->answer) + size_of(&fetch->log);
}

/* Answers up to `most` fetches, from `first` on. If that fails, they are left BUSY. */
static bool fetch_some(session *self, store_call *first, size_t most, size_t *bytes)
{
    store_call *end = first;
    database_begin_reading(self->db);
    for (; end && most > 0; end = TAILQ_NEXT(end, link), most--)
        look_up(self, (fetch_call *)end);
    database_wait(self->db);
    for (store_call *each = first; each != end; each = TAILQ_NEXT(each, link))
        fetch_the_rest(self, (fetch_call *)each, bytes);
    if (session_end_reading(self))
        return true;
    for (store_call *each = first; each != end; each = TAILQ_NEXT(each, link))
        each->status = STATUS(BUSY);
    return false;
}

/* One damaged row must not fail the other fetches of its round, so they are tried again alone. */
void fetch_jobs(session *self)
{
    store_call *each = TAILQ_FIRST(&self->round->calls[CALL_FETCH]);
    size_t bytes = 0;
    if (!each || fetch_some(self, each, SIZE_MAX, &bytes))
        return;
    for (int failures = 0; each && failures < MAX_RETRY_FAILURES; each = TAILQ_NEXT(each, link))
        failures += !fetch_some(self, each, 1, &bytes);
}
