#include "store/sql/upkeep.h"

#include "store/sql/ending.h"
#include "store/sql/rows.h"
#include "store/sql/saved.h"

#include <stdlib.h>

static void read_answer(void *context, const sql_value *columns)
{
    ((job_report *)context)->answer = columns[0].number ? REPORT_KILLED : REPORT_GO_ON;
}

/* A report also takes a job back that this daemon had lost, if none has claimed it since. */
static void send_reports(session *self)
{
    store_round *round = self->round;
    session_begin(self);
    if (self->may_have_strays)
        release_jobs_of(self, self->id, false);
    job_report *each;
    STAILQ_FOREACH (each, &round->reports, next) {
        each->answer = REPORT_LOST;
        SQL_QUERY(self->db, read_answer, each,
                  "UPDATE puzzled_queue SET holder = $4, state = $5, run_ms = $6, cpu_us = $7,"
                  " peak_memory = $8, progress = $9" IN_TENURE " RETURNING killed",
                  SQL_TENURE(&each->tenure), sql_number(self->id), sql_number(each->state),
                  sql_number(each->costs.run_ms), sql_number(each->costs.cpu_us),
                  sql_number(each->costs.peak_memory),
                  sql_bytes(each->progress_size ? each->progress : NULL, each->progress_size));
    }
    if (session_commit(self)) {
        self->may_have_strays = false;
        return;
    }
    STAILQ_FOREACH (each, &round->reports, next)
        each->answer = REPORT_UNHEARD;
}

typedef struct inheritance {
    bool is_due, was_stopping;
    store_totals totals;
} inheritance;

static void read_inheritance(void *context, const sql_value *columns)
{
    *(inheritance *)context = (inheritance){
        true, columns[3].number, {columns[0].number, columns[1].number, columns[2].number}};
}

/* A daemon that was frozen in the middle of a transaction still has its locks. */
static void take_over(session *self, int64_t daemon, int64_t expired_before)
{
    inheritance left = {0};
    session_begin(self);
    database_evict(self->db, name_of_daemon(daemon).chars);
    SQL_QUERY(self->db, read_inheritance, &left,
              "DELETE FROM puzzled_daemons WHERE id = $1 AND lease_until < $2"
              " RETURNING unfinished, finished, bytes, is_stopping",
              sql_number(daemon), sql_number(expired_before));
    database_wait(self->db);
    self->change = left.totals;
    size_t count = left.is_due ? release_jobs_of(self, daemon, !left.was_stopping) : 0;
    if (session_commit(self) && count > 0)
        log_warning("store: took back %zu job%s from a daemon that died or lost its lease", count,
                    count == 1 ? "" : "s");
}

/* The daemon has an SQLite file to itself, so any other that the file names is gone. */
static void take_over_lost_daemons(session *self)
{
    bool is_alone = !database_is_shared(self->db);
    int64_t now = INT64_MAX;
    row_list lost = {0};
    if (!is_alone)
        SQL_QUERY(self->db, read_number, &now, "SELECT {now}");
    database_wait(self->db);
    SQL_QUERY(self->db, read_row_number, &lost,
              "SELECT id FROM puzzled_daemons WHERE id <> $1 AND lease_until < $2",
              sql_number(self->id), sql_number(now));
    if (session_end_reading(self) && (is_alone || session_trusts_leases(self)))
        for (size_t i = 0; i < lost.count; i++)
            take_over(self, lost.rows[i], now);
    free(lost.rows);
}

static void read_expired(void *context, const sql_value *columns)
{
    store_totals *change = context;
    change->finished--;
    change->bytes -= columns[0].number + JOB_OVERHEAD;
}

static void delete_job(session *self, int64_t row)
{
    SQL_QUERY(self->db, read_expired, &self->change,
              "DELETE FROM puzzled_jobs WHERE id = $1 RETURNING length(reply)", sql_number(row));
    SQL_RUN(self->db, "DELETE FROM puzzled_finished WHERE id = $1", sql_number(row));
    delete_saved(self, row, SAVED_LOG);
}

static void delete_old_results(session *self)
{
    int64_t before = 0;
    row_list old = {0};
    SQL_QUERY(self->db, read_number, &before, "SELECT {now} - $1",
              sql_number(self->config->keep / MILLISECOND));
    database_wait(self->db);
    SQL_QUERY(self->db, read_row_number, &old,
              "SELECT id FROM puzzled_jobs WHERE finished_at < $1 ORDER BY finished_at LIMIT $2",
              sql_number(before), sql_number(ROUND_MAX_ITEMS));
    if (session_end_reading(self) && old.count > 0) {
        session_begin(self);
        for (size_t i = 0; i < old.count; i++)
            delete_job(self, old.rows[i]);
        database_wait(self->db);
        self->round->wants_tick |= session_commit(self) && old.count == ROUND_MAX_ITEMS;
    }
    free(old.rows);
}

/* An idle daemon leaves its SQLite file alone. */
void report_and_tidy(session *self)
{
    const store_round *round = self->round;
    if (database_is_shared(self->db) || !STAILQ_EMPTY(&round->reports) || self->may_have_strays)
        send_reports(self);
    take_over_lost_daemons(self);
    delete_old_results(self);
}
