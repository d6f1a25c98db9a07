#include "store/sql/insert.h"

#include "store/sql/rows.h"

#include <sodium.h>

static int64_t weight_of(const detach_call *stored)
{
    return (int64_t)stored->request.size + JOB_OVERHEAD;
}

static void read_new_row(void *context, const sql_value *columns)
{
    detach_call *stored = context;
    stored->ticket.row = columns[0].number;
    stored->is_new = true;
    stored->call.status = STATUS(OK);
}

static void read_first_sending(void *context, const sql_value *columns)
{
    detach_call *stored = context;
    stored->ticket = ticket_from_columns(columns);
    stored->call.status = columns[2].number == stored->digest ? STATUS(OK) : STATUS(BAD_REQUEST);
}

static void look_for_first_sending(session *self, detach_call *stored, const char *owner)
{
    if (!stored->ticket.row && stored->idempotency_key)
        SQL_QUERY(self->db, read_first_sending, stored,
                  "SELECT id, secret, digest FROM puzzled_jobs"
                  " WHERE owner = $1 AND idempotency_key = $2",
                  sql_text(owner), sql_text(stored->idempotency_key));
}

/* Inserts each job that has room, unless its idempotency key is taken. Each has a statement of its
 * own, which is the cheapest way to learn its id. */
static void insert_requests(session *self, int64_t room)
{
    enum { SECRETS = 256 }; /* from one system call, stretched with ChaCha20 */
    uint8_t seed[randombytes_SEEDBYTES], secrets[SECRETS][TICKET_SECRET_SIZE];
    size_t count = 0;
    store_call *each;
    TAILQ_FOREACH (each, &self->round->calls[CALL_DETACH], link) {
        detach_call *stored = (detach_call *)each;
        if (stored->ticket.row)
            continue;
        if (weight_of(stored) > room) {
            each->status = STATUS(TOO_LARGE);
            continue;
        }
        room -= weight_of(stored);
        if (count % SECRETS == 0) {
            randombytes_buf(seed, sizeof seed);
            randombytes_buf_deterministic(secrets, sizeof secrets, seed);
        }
        memcpy(stored->ticket.secret, secrets[count++ % SECRETS], TICKET_SECRET_SIZE);
        SQL_QUERY(self->db, read_new_row, stored,
                  "INSERT INTO puzzled_jobs (secret, owner, idempotency_key, digest, request)"
                  " VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING {new_id}",
                  sql_bytes(stored->ticket.secret, TICKET_SECRET_SIZE), sql_text(stored->owner),
                  sql_text(stored->idempotency_key), sql_number(stored->digest),
                  sql_bytes(stored->request.data, stored->request.size));
    }
}

/* Gives each new job its row in the queue. Rows cost less when they share a statement. */
static void enqueue_new_jobs(session *self, int64_t now)
{
    sql_value values[SQL_MAX_PARAMETERS];
    size_t count = 0;
    store_call *each;
    TAILQ_FOREACH (each, &self->round->calls[CALL_DETACH], link) {
        const detach_call *stored = (detach_call *)each;
        const sql_value row[] = {SQL_TICKET(&stored->ticket),
                                 sql_text(stored->lane),
                                 sql_text(stored->client),
                                 sql_text(stored->owner),
                                 sql_text(stored->tag),
                                 sql_text(stored->puzzle_name),
                                 sql_number((int64_t)stored->request.size),
                                 sql_number(stored->timeout_ms),
                                 sql_number(now)};
        enum { WIDTH = sizeof row / sizeof *row };
        if (stored->is_new) {
            memcpy(values + count, row, sizeof row);
            count += WIDTH;
            self->change.unfinished++;
            self->change.bytes += weight_of(stored);
            self->to_tell.has_waiting = true;
        }
        if (count > 0 && (count + WIDTH > SQL_MAX_PARAMETERS || !TAILQ_NEXT(each, link))) {
            database_run(
                self->db,
                "INSERT {or_fail} INTO puzzled_queue"
                " (id, secret, lane, client, owner, tag, puzzle_name, size, timeout_ms, stored_at)"
                " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) {more_rows}",
                values, count, NULL, NULL);
            count = 0;
        }
    }
}

void store_new_jobs(session *self)
{
    store_calls *calls = &self->round->calls[CALL_DETACH];
    if (TAILQ_EMPTY(calls))
        return;
    store_totals totals = {0};
    int64_t now = 0;
    session_begin(self);
    session_read_totals(self, &totals);
    SQL_QUERY(self->db, read_number, &now, "SELECT {now}");
    store_call *each;
    if (self->has_ownerless)
        TAILQ_FOREACH (each, calls, link)
            look_for_first_sending(self, (detach_call *)each, "");
    database_wait(self->db);
    insert_requests(self, (int64_t)self->config->max_bytes - totals.bytes);
    database_wait(self->db);
    enqueue_new_jobs(self, now);
    TAILQ_FOREACH (each, calls, link)
        look_for_first_sending(self, (detach_call *)each, ((detach_call *)each)->owner);
    bool has_worked = session_commit(self);
    /* A key can be taken and yet not be found, if its job has expired in between. */
    TAILQ_FOREACH (each, calls, link)
        if (!has_worked || each->status == STATUS(BUSY))
            each->status = has_worked ? STATUS(UNSPECIFIED) : STATUS(BUSY);
}
