#include "store/sql/ending.h"

#include "store/sql/rows.h"
#include "store/sql/saved.h"
#include "store/verdict.h"

#include <stdlib.h>

/* Results */

static void read_queued(void *context, const sql_value *columns)
{
    outcome *result = context;
    result->is_in_tenure = true;
    result->request_size = columns[0].number;
    result->has_saved = columns[1].number;
}

/* The caller has locked the job's row in the queue. That row goes, so there is only one result. */
static void finish(session *self, const outcome *result)
{
    int64_t row = result->tenure.ticket.row;
    SQL_RUN(self->db,
            "INSERT INTO puzzled_finished SELECT id, secret, lane, client, owner, tag, puzzle_name,"
            " stored_at, $2, $3, $4, $5 FROM puzzled_queue WHERE id = $1",
            sql_number(row), sql_number(result->costs.run_ms), sql_number(result->answer_count),
            sql_real(result->objective), sql_number(result->status));
    SQL_RUN(self->db, "DELETE FROM puzzled_queue WHERE id = $1", sql_number(row));
    SQL_RUN(self->db,
            "UPDATE puzzled_jobs SET request = NULL, reply = $2, finished_at = {now} WHERE id = $1",
            sql_number(row), sql_bytes(result->bytes, result->size));
    if (result->has_saved)
        delete_saved(self, row, SAVED_CHECKPOINT);
    self->change.unfinished--;
    self->change.finished++;
    self->change.bytes += (int64_t)result->size - result->request_size;
    row_list_add(&self->to_tell.changed, row);
}

static void record_results(session *self, outcomes *all)
{
    outcome *each;
    STAILQ_FOREACH (each, all, next) {
        each->is_in_tenure = false;
        if (each->kind == OUTCOME_RESULT)
            SQL_QUERY(self->db, read_queued, each,
                      "SELECT size, has_saved FROM puzzled_queue" IN_TENURE " {lock}",
                      SQL_TENURE(&each->tenure));
    }
    database_wait(self->db);
    STAILQ_FOREACH (each, all, next)
        if (each->is_in_tenure)
            finish(self, each);
}

/* Jobs that will not run again */

typedef struct doomed_job {
    verdict verdict;
    int64_t request_size;
    bool has_saved;
} doomed_job;

static void read_doomed(void *context, const sql_value *columns)
{
    doomed_job *job = context;
    job->verdict.tenure = tenure_from_columns(columns);
    job->request_size = columns[3].number;
    job->has_saved = columns[4].number;
    job->verdict.costs = (job_costs){columns[5].number, columns[6].number, columns[7].number};
    job->verdict.is_killed = columns[8].number;
    error_text_set(&job->verdict.last_loss, "%s", columns[9].data);
}

void end_without_running(session *self, const row_list *jobs)
{
    doomed_job *all = session_allocate(self, (jobs->count + 1) * sizeof *all);
    for (size_t i = 0; all && i < jobs->count; i++)
        SQL_QUERY(self->db, read_doomed, &all[i],
                  "SELECT id, secret, claims, size, has_saved, run_ms, cpu_us, peak_memory, killed,"
                  " last_loss FROM puzzled_queue WHERE id = $1",
                  sql_number(jobs->rows[i]));
    bool has_read = database_wait(self->db);
    for (size_t i = 0; all && has_read && i < jobs->count; i++) {
        saved_work best = {0};
        if (all[i].has_saved)
            load_saved(self, jobs->rows[i], SAVED_ANSWER, 0, &best);
        outcome *result = verdict_outcome(&all[i].verdict, &best);
        result->request_size = all[i].request_size;
        result->has_saved = all[i].has_saved;
        finish(self, result);
        outcome_destroy(result);
        saved_work_release(&best);
    }
    free(all);
}

/* Putting back */

typedef struct released {
    size_t count;
    row_list doomed;
} released;

#define RELEASE "UPDATE puzzled_queue SET holder = 0, state = 1, progress = NULL"
#define RELEASED " RETURNING id, killed, losses"

static void read_released(void *context, const sql_value *columns)
{
    released *jobs = context;
    jobs->count++;
    if (columns[1].number || columns[2].number >= MAX_LOSSES)
        row_list_add(&jobs->doomed, columns[0].number);
}

static void settle_released(session *self, released *jobs)
{
    database_wait(self->db);
    end_without_running(self, &jobs->doomed);
    self->to_tell.has_waiting |= jobs->count > 0;
    free(jobs->doomed.rows);
}

size_t release_jobs_of(session *self, int64_t daemon, bool is_lost)
{
    released jobs = {0};
    if (is_lost)
        SQL_RUN(self->db,
                "UPDATE puzzled_queue SET losses = losses + 1,"
                " last_loss = 'its daemon died or was cut off' WHERE holder = $1 AND state <> 1",
                sql_number(daemon));
    SQL_QUERY(self->db, read_released, &jobs, RELEASE " WHERE holder = $1" RELEASED,
              sql_number(daemon));
    settle_released(self, &jobs);
    return jobs.count;
}

/* It ends the tenure, so an outcome that is sent again counts only once. Whatever killed a worker,
 * such as a lack of memory, gets longer to pass with each loss. */
static void give_back(session *self, const outcome *given, released *jobs)
{
    if (given->kind == OUTCOME_LOSS)
        SQL_RUN(self->db,
                "UPDATE puzzled_queue SET losses = losses + 1, last_loss = $4,"
                " not_before = {now} + (losses + 1) * $5" IN_TENURE,
                SQL_TENURE(&given->tenure), sql_text((const char *)given->bytes),
                sql_number(self->config->lease / 4 / MILLISECOND));
    SQL_QUERY(self->db, read_released, jobs,
              RELEASE ", claims = claims + 1, timeout_ms = $4, run_ms = $5, cpu_us = $6,"
                      " peak_memory = $7" IN_TENURE RELEASED,
              SQL_TENURE(&given->tenure), sql_number(given->timeout_ms),
              sql_number(given->costs.run_ms), sql_number(given->costs.cpu_us),
              sql_number(given->costs.peak_memory));
}

void record_outcomes(session *self, outcomes *all)
{
    released jobs = {0};
    outcome *each;
    STAILQ_FOREACH (each, all, next) {
        if (!STAILQ_EMPTY(&each->pieces))
            save_pieces(self, &each->pieces);
        if (each->kind != OUTCOME_RESULT)
            give_back(self, each, &jobs);
    }
    record_results(self, all);
    settle_released(self, &jobs);
}
