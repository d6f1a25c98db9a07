#include "store/sql/ending.h"

#include "base/alloc.h"
#include "store/sql/rows.h"
#include "store/sql/saved.h"
#include "store/verdict.h"

/* Results */

/* A result, and what its job's row in the queue says. */
typedef struct finishing {
    outcome *result;
    int64_t request_size;
    bool has_saved;
} finishing;

static int64_t row_of(const finishing *self)
{
    return self->result->tenure.ticket.row;
}

/* The caller has locked their rows in the queue, which follow each other. Those rows go, so each
 * job has only one result. */
static void finish(session *self, const finishing *all, size_t count, int64_t now)
{
    for (const finishing *each = all; each < all + count; each++) {
        const outcome *result = each->result;
        SQL_RUN(self->db,
                "INSERT {or_fail} INTO puzzled_finished SELECT id, secret, lane, client, owner,"
                " tag, puzzle_name, stored_at, $2, $3, $4, $5 FROM puzzled_queue WHERE id = $1",
                sql_number(row_of(each)), sql_number(result->costs.run_ms),
                sql_number(result->answer_count), sql_real(result->objective),
                sql_number(result->status));
        SQL_RUN(self->db,
                "UPDATE puzzled_jobs SET request = NULL, reply = $2, finished_at = $3"
                " WHERE id = $1",
                sql_number(row_of(each)), sql_bytes(result->bytes, result->size), sql_number(now));
        if (each->has_saved)
            delete_saved(self, row_of(each), SAVED_CHECKPOINT);
        self->change.unfinished--;
        self->change.finished++;
        self->change.bytes += (int64_t)result->size - each->request_size;
        row_list_add(&self->to_tell.changed, row_of(each));
    }
    SQL_RUN(self->db, "DELETE FROM puzzled_queue WHERE id BETWEEN $1 AND $2",
            sql_number(row_of(all)), sql_number(row_of(all + count - 1)));
}

static int compare_rows(const void *a, const void *b)
{
    return (row_of(a) > row_of(b)) - (row_of(a) < row_of(b));
}

/* How many of them, from the first on, have rows that follow each other and the same fate. */
static size_t count_range(const finishing *first, const finishing *end)
{
    const finishing *next = first + 1;
    while (next < end && row_of(next) == row_of(next - 1) + 1 &&
           next->result->has_ended_job == first->result->has_ended_job)
        next++;
    return (size_t)(next - first);
}

static void read_queued(void *first, const sql_value *columns)
{
    tenure found = tenure_from_columns(columns);
    finishing *job = (finishing *)first + (found.ticket.row - row_of(first));
    const tenure *own = &job->result->tenure;
    job->result->has_ended_job =
        own->claim == found.claim && ticket_equals(&own->ticket, &found.ticket);
    job->request_size = columns[3].number;
    job->has_saved = columns[4].number;
}

/* Quick jobs end in about the order of their rows, and cost less in ranges than one by one. */
static void record_results(session *self, outcomes *given)
{
    size_t count = 0;
    outcome *result;
    STAILQ_FOREACH (result, given, next)
        count += result->kind == OUTCOME_RESULT;
    if (count == 0)
        return;
    finishing *all = must(calloc(count, sizeof *all)), *end = all;
    STAILQ_FOREACH (result, given, next) {
        result->has_ended_job = false;
        if (result->kind == OUTCOME_RESULT)
            end++->result = result;
    }
    qsort(all, count, sizeof *all, compare_rows);

    int64_t now = 0;
    SQL_QUERY(self->db, read_number, &now, "SELECT {now}");
    for (finishing *first = all; first < end; first += count) {
        count = count_range(first, end);
        SQL_QUERY(self->db, read_queued, first,
                  "SELECT id, secret, claims, size, has_saved FROM puzzled_queue"
                  " WHERE id BETWEEN $1 AND $2 {lock}",
                  sql_number(row_of(first)), sql_number(row_of(first + count - 1)));
    }
    database_wait(self->db);
    for (finishing *first = all; first < end; first += count) {
        count = count_range(first, end);
        if (first->result->has_ended_job)
            finish(self, first, count, now);
    }
    free(all);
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
    if (jobs->count == 0)
        return;
    int64_t now = 0;
    SQL_QUERY(self->db, read_number, &now, "SELECT {now}");
    doomed_job *all = session_allocate(self, jobs->count * sizeof *all);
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
        finish(self, &(finishing){result, all[i].request_size, all[i].has_saved}, 1, now);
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
