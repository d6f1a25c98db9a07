#include "store/sql/kill.h"

#include "store/sql/ending.h"
#include "store/sql/rows.h"

#include <stdlib.h>

/* One transaction of a kill. */
typedef struct killing {
    session *session;
    selection_call *call;
    row_list marked, waiting;
    uint64_t elsewhere, repeated_here;
} killing;

/* A job that some daemon holds is only marked. Its holder stops it, and may get an answer from it.
 *
 * Clients send a kill by tag or client to every daemon, and add up the counts. So such a kill does
 * not count a job that an earlier one has marked. */
static void read_marked(void *context, const sql_value *columns)
{
    killing *self = context;
    int64_t holder = columns[JOB_COLUMNS].number;
    bool is_repeated = columns[JOB_COLUMNS + 1].number > 1 && !self->call->tickets;
    row_list_add(&self->marked, columns[JOB_ID].number);
    if (holder == self->session->id) {
        read_job_row(self->call, columns);
        self->repeated_here += is_repeated;
    } else if (holder != 0) {
        self->elsewhere += !is_repeated;
    } else {
        row_list_add(&self->waiting, columns[JOB_ID].number);
    }
}

#define MARK "UPDATE puzzled_queue SET killed = killed + 1 WHERE id = "
#define MARKED " RETURNING " QUEUED_JOB ", holder, killed"
#define IF_QUEUED "SELECT id FROM puzzled_queue WHERE id = $1"

/* Other daemons lock their jobs' rows in any order, so to wait for one row while holding another
 * would deadlock. This waits only for the first, and returns the others that were locked. */
static row_list mark_unlocked(killing *self, const row_list *jobs)
{
    database *db = self->session->db;
    SQL_QUERY(db, read_marked, self, MARK "$1" MARKED, sql_number(jobs->rows[0]));
    for (size_t i = 1; i < jobs->count; i++)
        SQL_QUERY(db, read_marked, self, MARK "(" IF_QUEUED " {skip_locked})" MARKED,
                  sql_number(jobs->rows[i]));
    database_wait(db);

    row_list locked = {0};
    for (size_t i = 0, j = 0; i < jobs->count; i++) {
        if (j < self->marked.count && self->marked.rows[j] == jobs->rows[i])
            j++;
        else
            SQL_QUERY(db, read_row_number, &locked, IF_QUEUED, sql_number(jobs->rows[i]));
    }
    database_wait(db);
    return locked;
}

/* Kills at least the first of the jobs, and leaves in the list those that need another try. */
static bool kill_some(session *self, selection_call *kill, row_list *jobs)
{
    killing state = {self, kill};
    session_begin(self);
    row_list locked = mark_unlocked(&state, jobs);
    end_without_running(self, &state.waiting);
    self->to_tell.has_kills = state.elsewhere > 0;
    bool has_worked = session_commit(self);
    if (has_worked) {
        kill->count += state.waiting.count + state.elsewhere;
        kill->ended += state.waiting.count;
        kill->repeated_here += state.repeated_here;
    }
    free(state.waiting.rows);
    free(state.marked.rows);
    free(jobs->rows);
    *jobs = locked;
    return has_worked;
}

/* A round takes only a part of the jobs, so that a kill of a million holds nothing up for long. */
static void find_next_part(session *self, const selection_call *kill, row_list *jobs)
{
    for (size_t i = 0; i < kill->ticket_count; i++)
        SQL_QUERY(self->db, read_row_number, jobs,
                  "SELECT id FROM puzzled_queue WHERE id = $4 AND secret = $5 AND " MATCHES,
                  MATCHING(kill), SQL_TICKET(&kill->tickets[i]));
    if (!kill->tickets)
        SQL_QUERY(self->db, read_row_number, jobs,
                  "SELECT id FROM puzzled_queue WHERE id > $4 AND " MATCHES " ORDER BY id LIMIT $5",
                  MATCHING(kill), sql_number(kill->cursor), sql_number(ROUND_MAX_ITEMS));
}

static void kill_matching(session *self, selection_call *kill)
{
    row_list jobs = {0};
    find_next_part(self, kill, &jobs);
    bool has_worked = session_end_reading(self);
    bool has_more = !kill->tickets && jobs.count == ROUND_MAX_ITEMS;
    if (has_more)
        kill->cursor = jobs.rows[jobs.count - 1];
    while (has_worked && jobs.count > 0)
        has_worked = kill_some(self, kill, &jobs);
    if (has_worked)
        kill->call.status = has_more ? STATUS(UNSPECIFIED) : STATUS(OK);
    free(jobs.rows);
}

void kill_jobs(session *self)
{
    store_call *each;
    TAILQ_FOREACH (each, &self->round->calls[CALL_KILL], link)
        kill_matching(self, (selection_call *)each);
}
