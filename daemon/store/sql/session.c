#include "store/sql/session.h"

#include "base/alloc.h"
#include "store/sql/postgresql.h"
#include "store/sql/schema.h"
#include "store/sql/sqlite.h"

#include <inttypes.h>
#include <sodium.h>
#include <sys/param.h>

/* The loop gives up on a round long before PostgreSQL's silence ends the connection. Starting and
 * stopping, which the loop waits for, are less patient. */
#define PATIENCE (60 * SECOND)
#define SHORT_PATIENCE (5 * SECOND)

daemon_name name_of_daemon(int64_t id)
{
    daemon_name name;
    snprintf(name.chars, sizeof name.chars, "puzzled %" PRId64, id);
    return name;
}

void *session_allocate(session *self, size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        database_fail(self->db, "the daemon has no memory for %zu bytes", size);
    return memory;
}

bool session_listen(session *self)
{
    news_hear(&self->heard, self->db);
    return self->heard.has_waiting || self->heard.has_kills || self->heard.changed.count > 0 ||
           !database_is_connected(self->db);
}

/* Transactions */

void session_begin(session *self)
{
    self->change = (store_totals){0};
    self->to_tell.has_waiting = self->to_tell.has_kills = false;
    self->to_tell.changed.count = 0;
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
            "INSERT INTO puzzled_daemons AS own VALUES ($1, {now} + $2, $3, $4, $5, $6)"
            " ON CONFLICT (id) DO UPDATE SET lease_until = excluded.lease_until,"
            " unfinished = own.unfinished + $3, finished = own.finished + $4,"
            " bytes = own.bytes + $5, is_stopping = $6",
            sql_number(self->id), sql_number(self->config->lease / MILLISECOND),
            sql_number(change->unfinished), sql_number(change->finished), sql_number(change->bytes),
            sql_number(self->round->is_stopping));
    database_commit(self->db);
    if (database_is_shared(self->db))
        news_tell(&self->to_tell, self->db);
    if (!session_end_reading(self))
        return false;
    note_renewal(self);
    self->round->has_written = true;
    for (size_t i = 0; i < self->to_tell.changed.count; i++)
        row_list_add(&self->heard.changed, self->to_tell.changed.rows[i]);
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
    *self = (session){.config = own, .takes_ownerless = !settings->key_file};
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

/* Only schema 1 had such jobs, so they are the oldest. */
static bool look_for_ownerless(session *self, error_text *why)
{
    int64_t row = 0;
    SQL_QUERY(self->db, read_number, &row,
              "SELECT id FROM puzzled_jobs WHERE id = (SELECT min(id) FROM puzzled_jobs)"
              " AND owner = ''");
    bool has_worked = database_end(self->db, why);
    self->has_ownerless = row > 0;
    return has_worked;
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
    if (is_open && self->takes_ownerless)
        is_open = look_for_ownerless(self, why);
    if (!is_open)
        database_disconnect(self->db);
    database_set_patience(self->db, PATIENCE);
    return is_open;
}

void session_hurry(session *self)
{
    database_set_patience(self->db, SHORT_PATIENCE);
}

void session_release(session *self)
{
    database_destroy(self->db);
    free(self->heard.changed.rows);
    free(self->to_tell.changed.rows);
}
