/* Moves jobs between the queue and the daemons: claims them, gives them back, and ends them. */

#include "store/sql/parts.h"

#include "base/alloc.h"

enum { MAX_LOSSES = 3 };

/* Ending */

outcome *outcome_of_kill(const ticket *of)
{
    wire_reply reply = reply_saying(STATUS(CANCELLED), "the job was killed while it was stored");
    return outcome_new(of, &reply);
}

static outcome *outcome_of_losses(const ticket *of)
{
    wire_reply reply =
        reply_saying(STATUS(INTERNAL), "the job lost its daemon three times, and is not run again");
    return outcome_new(of, &reply);
}

static void read_removal(void *context, const sql_value *columns)
{
    outcome *result = context;
    result->is_first = true;
    result->freed = columns[0].number;
}

/* Whoever deletes a job's row from the queue writes its result, so there is only ever one. */
static void record_results(session *self, outcomes *all)
{
    outcome *each;
    STAILQ_FOREACH (each, all, next) {
        each->is_first = false;
        if (each->reply_size > 0)
            SQL_QUERY(self->db, read_removal, each,
                      "DELETE FROM puzzled_queue WHERE id = $1 AND secret = $2 RETURNING size",
                      SQL_TICKET(&each->ticket));
    }
    database_wait(self->db);
    STAILQ_FOREACH (each, all, next) {
        if (!each->is_first)
            continue;
        SQL_RUN(self->db,
                "UPDATE puzzled_jobs SET request = NULL, reply = $2, finished_at = {now}"
                " WHERE id = $1",
                sql_number(each->ticket.row), sql_bytes(each->reply, each->reply_size));
        self->change.unfinished--;
        self->change.finished++;
        self->change.bytes += (int64_t)each->reply_size - each->freed;
        row_list_add(&self->to_tell.ended, each->ticket.row);
    }
}

/* Giving back */

/* The jobs that have just lost their holder, and the results of those that must not run again. */
typedef struct released {
    size_t count;
    outcomes ended;
} released;

#define RELEASE "UPDATE puzzled_queue SET holder = 0, state = 1, run_ms = 0, progress = NULL"
#define RELEASED " RETURNING id, secret, killed, losses"

static void read_released(void *context, const sql_value *columns)
{
    released *jobs = context;
    ticket of = ticket_from_columns(columns);
    jobs->count++;
    if (!columns[2].number && columns[3].number < MAX_LOSSES)
        return;
    outcome *verdict = columns[2].number ? outcome_of_kill(&of) : outcome_of_losses(&of);
    STAILQ_INSERT_TAIL(&jobs->ended, verdict, next);
}

static void settle_released(session *self, released *jobs)
{
    database_wait(self->db);
    record_results(self, &jobs->ended);
    self->to_tell.has_waiting |= jobs->count > 0;
    FREE_ALL(&jobs->ended);
}

size_t release_jobs_of(session *self, int64_t daemon, bool is_lost)
{
    released jobs = {.ended = STAILQ_HEAD_INITIALIZER(jobs.ended)};
    SQL_QUERY(self->db, read_released, &jobs,
              RELEASE ", losses = losses + CASE state WHEN 1 THEN 0 ELSE $2 END"
                      " WHERE holder = $1" RELEASED,
              sql_number(daemon), sql_number(is_lost));
    settle_released(self, &jobs);
    return jobs.count;
}

void record_outcomes(session *self, outcomes *all)
{
    released jobs = {.ended = STAILQ_HEAD_INITIALIZER(jobs.ended)};
    outcome *each;
    /* "+ 0" keeps the planner off the index of holders, here and elsewhere. */
    STAILQ_FOREACH (each, all, next)
        if (each->reply_size == 0)
            SQL_QUERY(self->db, read_released, &jobs,
                      RELEASE " WHERE id = $1 AND holder + 0 = $2" RELEASED,
                      sql_number(each->ticket.row), sql_number(self->id));
    record_results(self, all);
    if (jobs.count > 0)
        settle_released(self, &jobs);
}

/* Claiming */

typedef struct claiming {
    session *session;
    claim *claim;
    row_list rows;
} claiming;

static void read_candidate(void *context, const sql_value *columns)
{
    claiming *self = context;
    int64_t *bytes_left = &self->session->round->claim_bytes;
    if (*bytes_left <= 0)
        return;
    *bytes_left -= columns[1].number;
    row_list_add(&self->rows, columns[0].number);
}

static void read_claimed(void *context, const sql_value *columns)
{
    claiming *self = context;
    const sql_value *client = &columns[2], *request = &columns[4];
    claimed_job *job =
        session_allocate(self->session, sizeof *job + client->size + 1 + request->size);
    if (!job)
        return;
    char *at = (char *)(job + 1);
    *job = (claimed_job){.ticket = ticket_from_columns(columns), .age_ms = columns[3].number};
    job->client = append_text(&at, client->data);
    job->request = append_bytes(&at, request->data, request->size);
    STAILQ_INSERT_TAIL(&self->claim->jobs, job, next);
}

/* A job that is only fetched ahead stays WAITING, so that a crash does not count against it.
 *
 * With "lane = $1", PostgreSQL may go through the whole queue in the order of its ids. */
static void take_claim(session *self, claim *wanted)
{
    claiming state = {self, wanted};
    SQL_QUERY(self->db, read_candidate, &state,
              "SELECT id, size FROM puzzled_queue WHERE holder = 0 AND lane BETWEEN $1 AND $1"
              " ORDER BY lane, id LIMIT $2 {skip_locked}",
              sql_text(wanted->lane_name), sql_number((int64_t)wanted->count));
    database_wait(self->db);
    for (size_t i = 0; i < state.rows.count; i++)
        SQL_QUERY(self->db, read_claimed, &state,
                  "UPDATE puzzled_queue SET holder = $2, state = $3 WHERE id = $1"
                  " RETURNING id, secret, client, {now} - stored_at,"
                  " (SELECT request FROM puzzled_jobs WHERE puzzled_jobs.id = $1)",
                  sql_number(state.rows.rows[i]), sql_number(self->id),
                  sql_number(i < wanted->starting ? JOB_STATE(RUNNING) : JOB_STATE(WAITING)));
    database_wait(self->db);
    free(state.rows.rows);
}

void record_and_claim(session *self)
{
    store_round *round = self->round;
    if (STAILQ_EMPTY(&round->outcomes) && STAILQ_EMPTY(&round->claims))
        return;
    session_begin(self);
    record_outcomes(self, &round->outcomes);
    claim *each;
    STAILQ_FOREACH (each, &round->claims, next)
        take_claim(self, each);
    if (session_commit(self)) {
        FREE_ALL(&round->outcomes);
        return;
    }
    self->may_have_strays |= !STAILQ_EMPTY(&round->claims);
    STAILQ_FOREACH (each, &round->claims, next)
        FREE_ALL(&each->jobs);
}

/* Surveying */

static void read_lane(void *lanes, const sql_value *columns)
{
    name_list_add(lanes, columns[0].data);
}

/* The query steps through the index from one lane to the next, however many jobs each has. '!'
 * follows ' ', which ends the plugin's part of a lane's name. */
void survey_lanes(session *self)
{
    store_round *round = self->round;
    const name_entry *plugin;
    STAILQ_FOREACH (plugin, &round->plugins, next)
        SQL_QUERY(self->db, read_lane, &round->waiting_lanes,
                  "WITH RECURSIVE lanes (name) AS ("
                  " SELECT (SELECT lane FROM puzzled_queue WHERE holder = 0"
                  "  AND lane > $1 AND lane < $1 || '!' ORDER BY lane LIMIT 1)"
                  " UNION ALL SELECT (SELECT lane FROM puzzled_queue WHERE holder = 0"
                  "  AND lane > name AND lane < $1 || '!' ORDER BY lane LIMIT 1)"
                  " FROM lanes WHERE name IS NOT NULL)"
                  " SELECT name FROM lanes WHERE name IS NOT NULL",
                  sql_text(plugin->name));
    session_read_totals(self, &round->totals);
    SQL_QUERY(self->db, read_number, &round->held,
              "SELECT count(*) FROM puzzled_queue WHERE holder > 0");
    round->has_surveyed = session_end_reading(self);
}
