/* A store's limits: a million rows, many daemons, and a database that hangs. */

#include "child.h"
#include "figures.h"
#include "parts.h"
#include "stored.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FETCHES = 500, FIRST_TIMED = 10, LAST_TIMED = 890 };

/* A store of many rows */

/* Row 1 is a real job, and the others are copies of it, with its secret. The first tenth have
 * ended, and the rest wait in one lane. */
typedef struct filled_store {
    database db;
    int64_t rows;
    ticket first;
} filled_store;

/* A daemon runs no Lights Off job while this file hides the plugin, unless it has kept a version.
 */
static char plugins_flag[64], hiding_file[80];

static server start_without_plugin(const database *db)
{
    if (db->sqlite) {
        char kept[sizeof db->flag + 16];
        snprintf(kept, sizeof kept, "%s/versions", strchr(db->flag, '=') + 1);
        waitpid(child_exec((const char *[]){"rm", "-r", kept, NULL}), NULL, 0);
    }
    close(creat(hiding_file, 0600));
    return stored_start(db, plugins_flag);
}

static ticket ticket_of_row(const filled_store *self, int64_t row)
{
    ticket made;
    snprintf(made.text, sizeof made.text, "%.12s-%" PRId64 "%.40s", self->first.text, row,
             strrchr(self->first.text, '-'));
    return made;
}

static void store_first_job(filled_store *self, packed request)
{
    server daemon = stored_start(&self->db, NULL);
    server_send(&daemon, request);
    stored_receive_ticket(&daemon, &self->first);
    stored_send(&daemon, pack_fetch(0, &self->first));
    puzzled__v1__reply__free_unpacked(server_receive(&daemon), NULL);
    server_stop(&daemon);
}

static filled_store fill(engine kind, int64_t rows)
{
    filled_store self = {database_open(kind), rows};
    uint8_t board[BOARD_TEXT_SIZE];
    board_write(boards_take(1), board);
    packed request = pack_detach(0, (ProtobufCBinaryData){sizeof board, board}, "fewest");
    store_first_job(&self, request);

    char literal[512], *at = stpcpy(literal, kind == SQLITE ? "x'" : "'\\x");
    for (size_t i = 0; i < request.len; i++)
        at += sprintf(at, "%02x", request.data[i]);
    sprintf(at, "'%s", kind == SQLITE ? "" : "::bytea");
    database_ask(
        &self.db,
        "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < %" PRId64
        ") INSERT INTO puzzled_jobs SELECT i, secret, owner, %s, digest,"
        " CASE WHEN NOT waits THEN finished_at END, CASE WHEN waits THEN %s END,"
        " CASE WHEN NOT waits THEN reply END"
        " FROM (SELECT i, i > %" PRId64 " AS waits FROM n) AS m, puzzled_jobs",
        rows, kind == SQLITE ? "idempotency_key || i" : "idempotency_key || int4send(i)", literal,
        rows / 10);
    database_ask(&self.db, "INSERT INTO puzzled_queue (id, secret, lane, client, tag, size,"
                           " stored_at) SELECT id, secret, 'lightsoff 0 127.0.0.1', '127.0.0.1:1',"
                           " '', length(request), 0 FROM puzzled_jobs WHERE reply IS NULL");
    database_ask(&self.db,
                 "INSERT INTO puzzled_finished SELECT j.id, f.secret, lane, client, f.owner, tag,"
                 " puzzle_name, stored_at, run_ms, answer_count, objective, status"
                 " FROM puzzled_finished f, puzzled_jobs j WHERE j.id > 1 AND reply IS NOT NULL");
    database_ask(&self.db,
                 "UPDATE puzzled_daemons SET unfinished = %" PRId64 ", finished = %" PRId64,
                 rows - rows / 10, rows / 10);
    if (kind == POSTGRESQL) /* or the server would do it during the measurement */
        database_ask(&self.db, "VACUUM ANALYZE puzzled_jobs, puzzled_queue, puzzled_finished");
    database_ask(&self.db, kind == SQLITE ? "PRAGMA wal_checkpoint(TRUNCATE)" : "CHECKPOINT");
    free(request.data);
    return self;
}

static double time_fetches(const filled_store *self, server *daemon)
{
    double times[FETCHES];
    for (int i = 0; i < FETCHES; i++) {
        ticket any = ticket_of_row(self, 1 + arc4random() % (self->rows / 10));
        packed request = pack_fetch(0, &any);
        Puzzled__V1__Reply *reply;
        times[i] = server_round_trip(daemon, request, &reply);
        puzzled__v1__reply__free_unpacked(reply, NULL);
        free(request.data);
    }
    return median_of(times, FETCHES);
}

/* The time for each job, over as many from the head of the lane as the small store has. */
static double time_claims(filled_store *self, server *daemon)
{
    database_ask(&self->db, "UPDATE puzzled_queue SET holder = 0 WHERE holder > 0");
    int64_t head = database_ask(&self->db, "SELECT min(id) FROM puzzled_queue");
    ticket first = ticket_of_row(self, head + FIRST_TIMED);
    ticket last = ticket_of_row(self, head + LAST_TIMED);
    stored_send(daemon, pack_fetch(1, &first));
    stored_send(daemon, pack_fetch(2, &last));
    unlink(hiding_file);
    puzzled__v1__reply__free_unpacked(server_receive(daemon), NULL);
    double start = seconds_now();
    puzzled__v1__reply__free_unpacked(server_receive(daemon), NULL);
    return (seconds_now() - start) / (LAST_TIMED - FIRST_TIMED);
}

static void measure_filled(filled_store *self, series *fetches, series *claims)
{
    server daemon = start_without_plugin(&self->db);
    series_add(fetches, time_fetches(self, &daemon));
    series_add(claims, time_claims(self, &daemon));
    server_stop(&daemon);
}

static void measure_size(engine kind)
{
    series fetches[2] = {0}, claims[2] = {0};
    filled_store large = fill(kind, 1000000);
    for (int round = 0; round < ROUNDS; round++) {
        filled_store small = fill(kind, 1000);
        measure_filled(&large, &fetches[0], &claims[0]);
        measure_filled(&small, &fetches[1], &claims[1]);
        database_close(&small.db);
    }
    char work[80];
    snprintf(work, sizeof work, "Claiming and running, a million rows in %s", large.db.name);
    table_row(work, claims[0], "a thousand rows", claims[1], SECONDS, AT_MOST_TIMES, 2);
    snprintf(work, sizeof work, "Fetching, a million rows in %s", large.db.name);
    table_row(work, fetches[0], "a thousand rows", fetches[1], SECONDS, AT_MOST_TIMES, 2);
    database_close(&large.db);
}

/* PostgreSQL's own processes */

static pid_t server_process(database *db, int number)
{
    pid_t pid = (pid_t)database_ask(db,
                                    "SELECT pid FROM pg_stat_activity JOIN puzzled_daemons"
                                    " ON application_name = 'puzzled ' || id"
                                    " ORDER BY pid OFFSET %d LIMIT 1",
                                    number);
    if (pid <= 0)
        errx(1, "a daemon is not connected");
    return pid;
}

static double cpu_seconds_of(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        errx(1, "cannot read PostgreSQL's CPU time");
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

enum { MANY_DAEMONS = 8 };

/* What the server spends on a job that is stored, run and fetched. */
static double server_time_for_a_job(int daemon_count)
{
    enum { JOBS = 10000 };
    database db = database_open(POSTGRESQL);
    server daemons[MANY_DAEMONS];
    for (int i = 0; i < daemon_count; i++)
        daemons[i] = stored_start(&db, "--cores=1");
    stream jobs = stream_new(JOBS);
    stream_store(&jobs, daemons);
    stream_finish(&jobs, daemons);
    double used = 0;
    for (int i = 0; i < daemon_count; i++)
        used += cpu_seconds_of(server_process(&db, i));
    for (int i = 0; i < daemon_count; i++)
        server_stop(&daemons[i]);
    database_close(&db);
    return used / JOBS;
}

static void measure_daemons(void)
{
    series one = {0}, many = {0};
    for (int round = 0; round < 3; round++) {
        series_add(&many, server_time_for_a_job(MANY_DAEMONS));
        series_add(&one, server_time_for_a_job(1));
    }
    table_row("PostgreSQL's CPU time for a stored job, 8 daemons", many, "1 daemon", one, SECONDS,
              AT_MOST_TIMES, 0);
}

static double round_trip(server *daemon)
{
    load *jobs = load_new(2000, 1);
    server_run(daemon, jobs);
    return load_finish(jobs, false);
}

static void measure_hang(void)
{
    series hung = {0}, healthy = {0};
    for (int round = 0; round < ROUNDS; round++) {
        database db = database_open(POSTGRESQL);
        server daemon = stored_start(&db, "--lease=600"); /* so that the stuck job stays stuck */
        stream one = stream_new(1);
        stream_store(&one, &daemon);
        stream_finish(&one, &daemon);
        series_add(&healthy, round_trip(&daemon));

        pid_t frozen = server_process(&db, 0);
        kill(frozen, SIGSTOP);
        stored_send(&daemon, pack_detach(0, (ProtobufCBinaryData){1, (uint8_t *)"0"}, "any"));
        series_add(&hung, round_trip(&daemon));
        kill(frozen, SIGCONT);
        server_stop(&daemon);
        database_close(&db);
    }
    table_row("An ordinary job's round trip while PostgreSQL hangs", hung, "while it answers",
              healthy, SECONDS, AT_MOST_TIMES, 0);
}

void bench_store_limits(void)
{
    snprintf(plugins_flag, sizeof plugins_flag, "--plugins=%s/plugins", databases_start());
    const char *folder = strchr(plugins_flag, '=') + 1;
    snprintf(hiding_file, sizeof hiding_file, "%s/lightsoff.so", folder);
    mkdir(folder, 0700);
    measure_hang();
    measure_daemons();
    measure_size(SQLITE);
    measure_size(POSTGRESQL);
    databases_stop();
}
