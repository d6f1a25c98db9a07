#include "store/sql/claim.h"

#include "store/sql/rows.h"
#include "store/sql/saved.h"

#include <sys/param.h>

static void read_lane(void *lanes, const sql_value *columns)
{
    name_list_add(lanes, columns[0].data);
}

/* The query steps through the index from one lane to the next, however many jobs each has. */
void survey_lanes(session *self)
{
    store_round *round = self->round;
    SQL_QUERY(self->db, read_lane, &round->waiting_lanes,
              "WITH RECURSIVE lanes (name) AS ("
              " SELECT (SELECT lane FROM puzzled_queue WHERE holder = 0 ORDER BY lane LIMIT 1)"
              " UNION ALL SELECT (SELECT lane FROM puzzled_queue WHERE holder = 0"
              "  AND lane > name ORDER BY lane LIMIT 1) FROM lanes WHERE name IS NOT NULL)"
              " SELECT name FROM lanes WHERE name IS NOT NULL");
    session_read_totals(self, &round->totals);
    SQL_QUERY(self->db, read_number, &round->held,
              "SELECT count(*) FROM puzzled_queue WHERE holder > 0");
    round->has_surveyed = session_end_reading(self);
}

typedef struct claiming {
    session *session;
    claim *claim;
    size_t count;
    bool is_full;
    claimed_job *next_to_fill;
} claiming;

#define CANDIDATE                                                                                  \
    "id, secret, claims + 1, client, owner, size, {now} - stored_at, has_saved, run_ms, cpu_us,"   \
    " peak_memory"

static void read_candidate(void *context, const sql_value *columns)
{
    claiming *self = context;
    const sql_value *client = &columns[3], *owner = &columns[4];
    size_t size = (size_t)columns[5].number;
    int64_t *bytes_left = &self->session->round->claim_bytes;
    bool has_saved = columns[7].number, is_ahead = self->count++ >= self->claim->starting;
    /* One that has saved work is not quick, and may bring a large checkpoint. */
    if ((self->is_full |= *bytes_left <= 0 || (has_saved && is_ahead)))
        return;
    *bytes_left -= (int64_t)size;
    claimed_job *job =
        session_allocate(self->session, sizeof *job + client->size + owner->size + 2 + size);
    if (!job)
        return;
    char *at = (char *)(job + 1);
    *job = (claimed_job){.tenure = tenure_from_columns(columns),
                         .age_ms = columns[6].number,
                         .has_saved = has_saved,
                         .costs = {columns[8].number, columns[9].number, columns[10].number}};
    job->client = append_text(&at, client->data);
    job->owner = append_text(&at, owner->data);
    job->request = (wire_bytes){(uint8_t *)at, size};
    STAILQ_INSERT_TAIL(&self->claim->jobs, job, next);
}

static void read_request(void *context, const sql_value *columns)
{
    claiming *self = context;
    claimed_job *job = self->next_to_fill;
    if (!job || job->tenure.ticket.row != columns[0].number) {
        database_fail(self->session->db, "a job in its queue has no request");
        return;
    }
    job->request.size = MIN(job->request.size, columns[1].size);
    memcpy((uint8_t *)job->request.data, columns[1].data, job->request.size);
    self->next_to_fill = STAILQ_NEXT(job, next);
}

/* Takes up to `most` jobs whose rows follow each other, and moves `*from` past them. Returns their
 * count. */
static size_t take_range(claiming *self, claimed_job **from, size_t most,
                         Puzzled__V1__JobState state)
{
    int64_t first = (*from)->tenure.ticket.row, end = first;
    for (; *from && (*from)->tenure.ticket.row == end && (size_t)(end - first) < most; end++)
        *from = STAILQ_NEXT(*from, next);
    database *db = self->session->db;
    SQL_RUN(db,
            "UPDATE {or_fail} puzzled_queue SET holder = $3, state = $4, claims = claims + 1"
            " WHERE id >= $1 AND id < $2",
            sql_number(first), sql_number(end), sql_number(self->session->id), sql_number(state));
    SQL_QUERY(db, read_request, self,
              "SELECT id, request FROM puzzled_jobs WHERE id >= $1 AND id < $2 ORDER BY id",
              sql_number(first), sql_number(end));
    return (size_t)(end - first);
}

/* A job that is only fetched ahead stays WAITING, so that a crash does not count against it.
 *
 * With "lane = $1", PostgreSQL may go through the whole queue in the order of its ids. */
void take_claim(session *self, claim *wanted)
{
    claiming state = {self, wanted};
    SQL_QUERY(self->db, read_candidate, &state,
              "SELECT " CANDIDATE " FROM puzzled_queue WHERE holder = 0 AND lane BETWEEN $1 AND $1"
              " AND size <= $3 AND timeout_ms <= $4 AND (not_before = 0 OR not_before <= {now})"
              " ORDER BY lane, id LIMIT $2 {skip_locked}",
              sql_text(wanted->lane_name), sql_number((int64_t)wanted->count),
              sql_number(wanted->most.size), sql_number(wanted->most.timeout_ms));
    database_wait(self->db);

    claimed_job *each = state.next_to_fill = STAILQ_FIRST(&wanted->jobs);
    for (size_t left = wanted->starting; each && left > 0;)
        left -= take_range(&state, &each, left, JOB_STATE(RUNNING));
    while (each)
        take_range(&state, &each, SIZE_MAX, JOB_STATE(WAITING));
    if (database_wait(self->db) && state.next_to_fill)
        database_fail(self->db, "a job in its queue has no request");

    STAILQ_FOREACH (each, &wanted->jobs, next)
        for (saved_part part = 0; each->has_saved && part < SAVED_PARTS; part++)
            load_saved(self, each->tenure.ticket.row, part, -1, &each->saved[part]);
}
