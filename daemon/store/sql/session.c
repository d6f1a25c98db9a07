#include "store/sql/session.h"

#include "base/alloc.h"
#include "store/sql/parts.h"

#include <inttypes.h>
#include <sodium.h>
#include <sys/param.h>

/* The loop gives up on a round long before PostgreSQL's silence ends the connection. Starting and
 * stopping, which the loop waits for, are less patient. */
#define PATIENCE (60 * SECOND)
#define SHORT_PATIENCE (5 * SECOND)

#define NEWS_WAITING "waiting"
#define NEWS_KILLED "killed"
#define NEWS_ENDED "ended" /* and row numbers, each after a space */

enum { NEWS_SIZE = 7000, ROW_TEXT_SIZE = 24 };

daemon_name name_of_daemon(int64_t id)
{
    daemon_name name;
    snprintf(name.chars, sizeof name.chars, "puzzled %" PRId64, id);
    return name;
}

ticket ticket_from_columns(const sql_value *columns)
{
    ticket found = {.row = columns[0].number};
    memcpy(found.secret, columns[1].data, MIN(columns[1].size, sizeof found.secret));
    return found;
}

void read_row_number(void *rows, const sql_value *columns)
{
    row_list_add(rows, columns[0].number);
}

void *session_allocate(session *self, size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        database_fail(self->db, "the daemon has no memory for %zu bytes", size);
    return memory;
}

/* News */

static void tell_news(session *self)
{
    const news *all = &self->to_tell;
    if (all->has_waiting)
        database_notify(self->db, NEWS_WAITING);
    if (all->has_kills)
        database_notify(self->db, NEWS_KILLED);
    for (size_t i = 0; i < all->ended.count;) {
        char text[NEWS_SIZE], *at = stpcpy(text, NEWS_ENDED);
        for (; i < all->ended.count && at + ROW_TEXT_SIZE < text + sizeof text; i++)
            at += snprintf(at, ROW_TEXT_SIZE, " %" PRId64, all->ended.rows[i]);
        database_notify(self->db, text);
    }
}

static void hear(void *context, const char *text)
{
    news *heard = context;
    heard->has_waiting |= strcmp(text, NEWS_WAITING) == 0;
    heard->has_kills |= strcmp(text, NEWS_KILLED) == 0;
    if (strncmp(text, NEWS_ENDED, strlen(NEWS_ENDED)) != 0)
        return;
    char *at = (char *)text + strlen(NEWS_ENDED);
    for (int64_t row; (row = strtoll(at, &at, 10)) > 0;)
        row_list_add(&heard->ended, row);
}

bool session_listen(session *self)
{
    database_take_news(self->db, hear, &self->heard);
    return self->heard.has_waiting || self->heard.has_kills || self->heard.ended.count > 0 ||
           !database_is_connected(self->db);
}

/* Transactions */

void session_begin(session *self)
{
    self->change = (store_totals){0};
    self->to_tell.has_waiting = self->to_tell.has_kills = false;
    self->to_tell.ended.count = 0;
    database_begin(self->db);
}

bool session_end_reading(session *self)
{
    error_text why;
    if (database_end(self->db, &why))
        return true;
    if (self->round->failures++ == 0)
        self->round->failure = why;
    return false;
}

/* A daemon that has just connected, or was cut off from the database, cannot know that the others
 * were not. So it gives them a whole lease to come back, and a restart of the database costs nobody
 * their jobs. */
static bool was_cut_off(const session *self, nanos now)
{
    return self->renewed_at == NEVER || now - self->renewed_at > self->config->lease / 4 * 3;
}

static void note_renewal(session *self)
{
    nanos now = clock_now();
    if (was_cut_off(self, now))
        self->trusts_from = now + self->config->lease;
    self->renewed_at = now;
}

bool session_trusts_leases(const session *self)
{
    nanos now = clock_now();
    return now >= self->trusts_from && !was_cut_off(self, now);
}

/* The store's totals are the sums over the daemons' rows. With a single row for them, every commit
 * would wait for the one before it. */
bool session_commit(session *self)
{
    const store_totals *change = &self->change;
    SQL_RUN(self->db,
            "INSERT INTO puzzled_daemons AS own VALUES ($1, {now} + $2, $3, $4, $5)"
            " ON CONFLICT (id) DO UPDATE SET lease_until = excluded.lease_until,"
            " unfinished = own.unfinished + $3, finished = own.finished + $4,"
            " bytes = own.bytes + $5",
            sql_number(self->id), sql_number(self->config->lease / MILLISECOND),
            sql_number(change->unfinished), sql_number(change->finished),
            sql_number(change->bytes));
    if (database_is_shared(self->db))
        tell_news(self);
    if (!session_end_reading(self))
        return false;
    note_renewal(self);
    self->round->has_written = true;
    for (size_t i = 0; i < self->to_tell.ended.count; i++)
        row_list_add(&self->heard.ended, self->to_tell.ended.rows[i]);
    return true;
}

static void read_totals(void *totals, const sql_value *columns)
{
    *(store_totals *)totals =
        (store_totals){columns[0].number, columns[1].number, columns[2].number};
}

void session_read_totals(session *self, store_totals *totals)
{
    SQL_QUERY(self->db, read_totals, totals,
              "SELECT CAST(sum(unfinished) AS BIGINT), CAST(sum(finished) AS BIGINT),"
              " CAST(sum(bytes) AS BIGINT) FROM puzzled_daemons");
}

/* The session's life */

void session_init(session *self, const config *settings, int interrupt_fd)
{
    const store_config *own = &settings->store;
    *self = (session){.config = own};
    randombytes_buf(&self->id, sizeof self->id);
    self->id = (self->id & INT64_MAX) | 1;
    if (own->url) {
        /* A wait for another daemon's lock must not cost this one its lease. */
        self->db = database_new_postgresql(own->url, own->password, name_of_daemon(self->id).chars,
                                           own->lease / 4, interrupt_fd);
    } else {
        char *path = join_path(settings->state_dir, "jobs.sqlite");
        self->db = database_new_sqlite(path);
        free(path);
    }
}

bool session_connect(session *self, error_text *why)
{
    self->renewed_at = NEVER;
    database_set_patience(self->db, SHORT_PATIENCE);
    if (!database_connect(self->db, why))
        return false;
    /* The server may not have noticed yet that this daemon's last connection is gone. */
    database_evict(self->db, name_of_daemon(self->id).chars);
    bool is_open = schema_open(self->db, self->store_id, why);
    if (!is_open)
        database_disconnect(self->db);
    database_set_patience(self->db, PATIENCE);
    return is_open;
}

static bool reconnect(session *self)
{
    store_round *round = self->round;
    round->has_reconnected = session_connect(self, &round->failure);
    round->failures += !round->has_reconnected;
    return round->has_reconnected;
}

static void pass_on_news(session *self)
{
    self->round->wants_tick |= self->heard.has_kills;
    self->round->ended = self->heard.ended;
    self->heard = (news){0};
}

void session_run(session *self, store_round *round)
{
    self->round = round;
    for (call_kind kind = 0; kind < CALL_KINDS; kind++) {
        store_call *each;
        TAILQ_FOREACH (each, &round->calls[kind], link)
            each->status = STATUS(BUSY);
    }
    session_listen(self); /* which notices a connection that has been closed */
    if (round->is_tick && schema_has_changed(self->db))
        database_disconnect(self->db);
    if (database_is_connected(self->db) || reconnect(self)) {
        report_and_tidy(self);
        store_new_jobs(self);
        kill_jobs(self);
        record_and_claim(self);
        fetch_jobs(self);
        list_jobs(self);
        /* What is heard from here on must lead to another round, and another survey. */
        session_listen(self);
        bool has_changed = round->has_written || round->is_tick || round->has_reconnected ||
                           self->heard.has_waiting || self->heard.ended.count > 0;
        pass_on_news(self);
        if (has_changed)
            survey_lanes(self);
    }
    round->is_connected = database_is_connected(self->db);
    memcpy(round->store_id, self->store_id, sizeof round->store_id);
}

/* The daemon's row stays, with its part of the totals, until another daemon takes that over. */
static void leave(session *self)
{
    self->round = round_new();
    database_set_patience(self->db, SHORT_PATIENCE);
    session_begin(self);
    release_jobs_of(self, self->id, false);
    session_commit(self);
    round_destroy(self->round);
}

void session_release(session *self)
{
    if (database_is_connected(self->db))
        leave(self);
    database_destroy(self->db);
    free(self->heard.ended.rows);
    free(self->to_tell.ended.rows);
}
