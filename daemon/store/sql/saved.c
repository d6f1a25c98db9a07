#include "store/sql/saved.h"

#include "base/alloc.h"
#include "store/sql/rows.h"

static void read_deleted(void *context, const sql_value *columns)
{
    ((store_totals *)context)->bytes -= columns[0].number;
}

static void replace_older(session *self, const piece *last)
{
    sql_value row = sql_number(last->tenure.ticket.row);
    SQL_QUERY(self->db, read_deleted, &self->change,
              "DELETE FROM puzzled_saved WHERE id = $1 AND part = $2 AND serial <> $3"
              " RETURNING size",
              row, sql_number(last->part), sql_number(last->serial));
    if (last->part != SAVED_CHECKPOINT)
        row_list_add(&self->to_tell.changed, row.number);
    if (last->part == SAVED_ANSWER)
        SQL_RUN(self->db,
                "UPDATE puzzled_queue SET answer_count = $2, objective = $3 WHERE id = $1", row,
                sql_number(last->mark), sql_real(last->objective));
    else if (last->part == SAVED_CHECKPOINT)
        SQL_RUN(self->db, "UPDATE puzzled_queue SET losses = 0 WHERE id = $1", row);
}

/* The first statement also locks the job's row, so nobody can claim it before the commit. */
static void save_piece(session *self, const piece *given)
{
    int64_t row = 0;
    SQL_QUERY(self->db, read_number, &row,
              "UPDATE puzzled_queue SET has_saved = 1" IN_TENURE " RETURNING id",
              SQL_TENURE(&given->tenure));
    if (!database_wait(self->db) || !row)
        return;
    if (given->start == 0)
        replace_older(self, given);
    SQL_RUN(self->db, "INSERT INTO puzzled_saved VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
            sql_number(row), sql_number(given->part), sql_number(given->serial),
            sql_number((int64_t)given->start), sql_number((int64_t)given->data.size),
            sql_number(given->mark), sql_text(given->plugin_version),
            sql_bytes(given->data.data, given->data.size));
    self->change.bytes += (int64_t)given->data.size;
}

void save_pieces(session *self, const pieces *all)
{
    const piece *each;
    STAILQ_FOREACH (each, all, next)
        save_piece(self, each);
    database_wait(self->db);
}

/* The piece that comes first is the last, and so gives the size of the whole. */
static void read_piece(void *context, const sql_value *columns)
{
    saved_work *work = context;
    size_t start = (size_t)columns[0].number;
    const sql_value *data = &columns[1];
    if (!work->plugin_version) {
        work->bytes = blob_new(start + data->size);
        work->mark = columns[2].number;
        work->plugin_version = must(strdup(columns[3].data));
    }
    if (work->bytes && start + data->size <= work->bytes->size)
        memcpy(work->bytes->bytes + start, data->data, data->size);
}

void load_saved(session *self, int64_t row, saved_part part, int64_t after, saved_work *into)
{
    saved_work_release(into);
    SQL_QUERY(self->db, read_piece, into,
              "SELECT start, data, mark, plugin_version FROM puzzled_saved"
              " WHERE id = $1 AND part = $2 AND serial = (SELECT serial FROM puzzled_saved"
              "  WHERE id = $1 AND part = $2 AND start = 0 AND mark > $3) ORDER BY start DESC",
              sql_number(row), sql_number(part), sql_number(after));
    if (database_wait(self->db) && into->plugin_version && !into->bytes)
        database_fail(self->db, "the daemon has no memory for a job's saved work");
}

void delete_saved(session *self, int64_t row, saved_part last)
{
    SQL_QUERY(self->db, read_deleted, &self->change,
              "DELETE FROM puzzled_saved WHERE id = $1 AND part <= $2 RETURNING size",
              sql_number(row), sql_number(last));
}
