#include "store/sql/list.h"

#include "store/sql/rows.h"

static void list_unfinished(session *self, selection_call *list, int64_t *count)
{
    sql_value limit = sql_number((int64_t)list->limit);
    SQL_QUERY(self->db, read_job_row, list,
              "SELECT " QUEUED_JOB " FROM puzzled_queue WHERE holder > 0 AND holder <> $4"
              " AND " MATCHES " ORDER BY state = 1, state, id + 0 LIMIT $5",
              MATCHING(list), sql_number(self->id), limit);
    SQL_QUERY(self->db, read_job_row, list,
              "SELECT " QUEUED_JOB " FROM puzzled_queue WHERE holder + 0 = 0 AND " MATCHES
              " ORDER BY id LIMIT $4",
              MATCHING(list), limit);
    SQL_QUERY(self->db, read_number, count,
              "SELECT count(*) FROM puzzled_queue WHERE holder <> $4 AND " MATCHES, MATCHING(list),
              sql_number(self->id));
}

static void list_finished(session *self, selection_call *list, int64_t *count)
{
    SQL_QUERY(self->db, read_job_row, list,
              "SELECT " FINISHED_JOB " FROM puzzled_finished WHERE id > $4 AND " MATCHES
              " ORDER BY id LIMIT $5",
              MATCHING(list), sql_number(list->cursor), sql_number((int64_t)list->limit));
    SQL_QUERY(self->db, read_number, count,
              "SELECT count(*) FROM puzzled_finished WHERE id > $4 AND " MATCHES, MATCHING(list),
              sql_number(list->cursor));
}

void list_jobs(session *self)
{
    store_call *each;
    TAILQ_FOREACH (each, &self->round->calls[CALL_LIST], link) {
        selection_call *list = (selection_call *)each;
        int64_t count = 0;
        (list->is_of_finished ? list_finished : list_unfinished)(self, list, &count);
        if (session_end_reading(self)) {
            list->count = (uint64_t)count;
            each->status = STATUS(OK);
        }
    }
}
