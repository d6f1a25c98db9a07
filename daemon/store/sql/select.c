/* The calls that name stored jobs: fetch, list and kill. */

#include "store/sql/parts.h"

#include "base/alloc.h"

#include <sys/param.h>

/* Replies up to this size come with the first look at their jobs, many in one round trip. */
enum { SMALL_REPLY = ROUND_MAX_BYTES / ROUND_MAX_ITEMS };

enum { MAX_RETRY_FAILURES = 2 };

/* The columns that read_row reads, of the queue as `q`. */
#define ROW                                                                                        \
    "q.id, q.secret, q.lane, q.client, q.tag, q.state, {now} - q.stored_at, q.run_ms, q.progress"
enum { ROW_COLUMNS = 9 };

static void read_row(void *call, const sql_value *columns)
{
    const sql_value *lane = &columns[2], *client = &columns[3], *tag = &columns[4],
                    *progress = &columns[8];
    job_row *row =
        must(malloc(sizeof *row + lane->size + client->size + tag->size + 3 + progress->size));
    char *at = (char *)(row + 1);
    *row = (job_row){.ticket = ticket_from_columns(columns),
                     .state = (Puzzled__V1__JobState)columns[5].number,
                     .age_ms = MAX(columns[6].number, 0),
                     .run_ms = columns[7].number};
    row->lane = append_text(&at, lane->data);
    row->client = append_text(&at, client->data);
    row->tag = append_text(&at, tag->data);
    row->progress = append_bytes(&at, progress->data, progress->size);
    STAILQ_INSERT_TAIL(&((store_call *)call)->rows, row, next);
}

/* Fetching */

static void read_reply(void *context, const sql_value *columns)
{
    store_call *fetch = context;
    if (columns[0].is_null || !(fetch->reply = malloc(columns[0].size)))
        return;
    memcpy(fetch->reply, columns[0].data, fetch->reply_size = columns[0].size);
    fetch->status = STATUS(OK);
}

static void read_large_reply(void *context, const sql_value *columns)
{
    store_call *fetch = context;
    fetch->status = STATUS(INTERNAL); /* if there is no memory for it */
    read_reply(fetch, columns);
}

static void read_fetched(void *context, const sql_value *columns)
{
    fetch_call *fetch = context;
    const sql_value *job = columns + ROW_COLUMNS;
    ticket found = ticket_from_columns(job);
    const char *only_key = fetch->call.only_key;
    if (!ticket_equals(&found, &fetch->ticket) || (only_key && strcmp(only_key, job[2].data) != 0))
        return;
    if (job[3].is_null) {
        fetch->call.status = STATUS(UNFINISHED);
        read_row(fetch, columns);
    } else {
        fetch->call.status = STATUS(UNSPECIFIED);
        fetch->call.reply_size = (size_t)job[3].number;
        read_reply(fetch, &job[4]);
    }
}

/* Those for which the round has no room wait for the next. */
static void fetch_large_replies(session *self, store_call *first, const store_call *end)
{
    size_t bytes = 0;
    for (store_call *each = first; each != end; each = TAILQ_NEXT(each, link)) {
        fetch_call *fetch = (fetch_call *)each;
        if (each->status != STATUS(UNSPECIFIED) || bytes >= ROUND_MAX_BYTES)
            continue;
        bytes += each->reply_size;
        each->status = STATUS(UNKNOWN_TICKET); /* if it has just expired */
        SQL_QUERY(self->db, read_large_reply, fetch, "SELECT reply FROM puzzled_jobs WHERE id = $1",
                  sql_number(fetch->ticket.row));
    }
}

static void look_up(session *self, store_call *fetch)
{
    fetch->status = STATUS(UNKNOWN_TICKET);
    SQL_QUERY(self->db, read_fetched, fetch,
              "SELECT " ROW ", j.id, j.secret, j.owner, length(j.reply),"
              " CASE WHEN length(j.reply) <= $2 THEN j.reply END"
              " FROM puzzled_jobs j LEFT JOIN puzzled_queue q ON q.id = j.id WHERE j.id = $1",
              sql_number(((fetch_call *)fetch)->ticket.row), sql_number(SMALL_REPLY));
}

/* Answers up to `most` fetches, from `first` on. Those that fail are left BUSY. */
static bool fetch_some(session *self, store_call *first, size_t most)
{
    store_call *end = first;
    for (; end && most > 0; end = TAILQ_NEXT(end, link), most--)
        look_up(self, end);
    database_wait(self->db);
    fetch_large_replies(self, first, end);
    if (session_end_reading(self))
        return true;
    for (store_call *each = first; each != end; each = TAILQ_NEXT(each, link))
        if (each->status != STATUS(OK) && each->status != STATUS(UNFINISHED))
            each->status = STATUS(BUSY);
    return false;
}

/* One damaged row must not fail the other fetches of its round, so they are tried again alone. */
void fetch_jobs(session *self)
{
    store_call *each = TAILQ_FIRST(&self->round->calls[CALL_FETCH]);
    if (!each || fetch_some(self, each, SIZE_MAX))
        return;
    for (int failures = 0; each && failures < MAX_RETRY_FAILURES; each = TAILQ_NEXT(each, link))
        if (each->status == STATUS(BUSY))
            failures += !fetch_some(self, each, 1);
}

/* Listing */

/* The rules of jobs/selection.c, with their three parameters. */
#define MATCHES                                                                                    \
    "($1 IS NULL OR client = $1) AND ($2 = '' OR tag = $2)"                                        \
    " AND ($3 = '' OR client = $3 OR substr(client, 1, length($3) + 1) = $3 || ':'"                \
    " AND substr(client, length($3) + 2) NOT LIKE '%:%')"
#define MATCHING(of) sql_text((of)->call.only_key), sql_text((of)->tag), sql_text((of)->client)

static void list_matching(session *self, selection_call *list)
{
    int64_t count = 0, limit = (int64_t)list->limit;
    SQL_QUERY(self->db, read_row, list,
              "SELECT " ROW " FROM puzzled_queue q WHERE holder > 0 AND holder <> $4 AND " MATCHES
              " ORDER BY state = 1, state, id + 0 LIMIT $5",
              MATCHING(list), sql_number(self->id), sql_number(limit));
    SQL_QUERY(self->db, read_row, list,
              "SELECT " ROW " FROM puzzled_queue q WHERE holder + 0 = 0 AND " MATCHES
              " ORDER BY id LIMIT $4",
              MATCHING(list), sql_number(limit));
    SQL_QUERY(self->db, read_number, &count,
              "SELECT count(*) FROM puzzled_queue WHERE holder <> $4 AND " MATCHES, MATCHING(list),
              sql_number(self->id));
    if (session_end_reading(self)) {
        list->count = (uint64_t)count;
        list->call.status = STATUS(OK);
    }
}

void list_jobs(session *self)
{
    store_call *each;
    TAILQ_FOREACH (each, &self->round->calls[CALL_LIST], link)
        list_matching(self, (selection_call *)each);
}

/* Killing */

/* One transaction of a kill. */
typedef struct killing {
    session *session;
    selection_call *call;
    row_list marked;
    outcomes ended;
    uint64_t waiting, elsewhere, repeated_here;
} killing;

/* A job that some daemon holds is only marked. Its holder stops it, and may get an answer from it.
 *
 * Clients send a kill by tag or client to every daemon, and add up the counts. So such a kill does
 * not count a job that an earlier one has marked. */
static void read_marked(void *context, const sql_value *columns)
{
    killing *self = context;
    ticket of = ticket_from_columns(columns);
    int64_t holder = columns[ROW_COLUMNS].number;
    bool is_repeated = columns[ROW_COLUMNS + 1].number > 1 && !self->call->tickets;
    row_list_add(&self->marked, of.row);
    if (holder == self->session->id) {
        read_row(self->call, columns);
        self->repeated_here += is_repeated;
    } else if (holder != 0) {
        self->elsewhere += !is_repeated;
    } else {
        outcome *verdict = outcome_of_kill(&of);
        STAILQ_INSERT_TAIL(&self->ended, verdict, next);
        self->waiting++;
    }
}

#define MARK "UPDATE puzzled_queue SET killed = killed + 1 WHERE id = "
#define MARKED                                                                                     \
    " RETURNING id, secret, lane, client, tag, state, 0, run_ms, progress, holder, killed"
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
    killing state = {self, kill, .ended = STAILQ_HEAD_INITIALIZER(state.ended)};
    session_begin(self);
    row_list locked = mark_unlocked(&state, jobs);
    record_outcomes(self, &state.ended);
    self->to_tell.has_kills = state.elsewhere > 0;
    bool has_worked = session_commit(self);
    if (has_worked) {
        kill->count += state.waiting + state.elsewhere;
        kill->ended += state.waiting;
        kill->repeated_here += state.repeated_here;
    }
    FREE_ALL(&state.ended);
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
