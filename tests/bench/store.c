/* Stored jobs: how fast they get in and through, and what a second daemon adds. */

#include "figures.h"
#include "parts.h"
#include "stored.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { STORE_ROUNDS = 3 };

static double plain_inserts(engine kind, size_t count, size_t size, bool is_pipelined)
{
    database db = database_open(kind);
    double rate = database_insert_plainly(&db, count, size, is_pipelined);
    database_close(&db);
    return rate;
}

/* The daemon runs the jobs, and records their results, while more are coming in. */
static void measure_stream(engine kind, size_t count, int rounds)
{
    series stored = {0}, through = {0}, plain = {0}, pipelined = {0};
    const char *name = "";
    for (int round = 0; round < rounds; round++) {
        database db = database_open(kind);
        server daemon = stored_start(&db, NULL);
        stream jobs = stream_new(count);
        size_t size = jobs.requests->len;
        double start = seconds_now();
        stream_store(&jobs, &daemon);
        series_add(&stored, (double)count / (seconds_now() - start));
        stream_finish(&jobs, &daemon);
        series_add(&through, (double)count / (seconds_now() - start));
        server_stop(&daemon);
        name = db.name;
        database_close(&db);

        series_add(&plain, plain_inserts(kind, count, size, false));
        if (kind == POSTGRESQL)
            series_add(&pipelined, plain_inserts(kind, count, size, true));
    }
    char work[80];
    snprintf(work, sizeof work, "Storing 5 × 5 boards in %s", name);
    table_row(work, stored, "plain inserts", plain, JOBS_A_SECOND, AT_LEAST_TIMES, 0.5);
    if (kind == POSTGRESQL)
        table_row(work, stored, "pipelined inserts", pipelined, JOBS_A_SECOND, AT_LEAST_TIMES, 0);
    snprintf(work, sizeof work, "Storing, running and fetching them in %s", name);
    table_row(work, through, "plain inserts", plain, JOBS_A_SECOND, AT_LEAST_TIMES,
              kind == SQLITE ? 0.16 : 0);
}

/* Proofs that are all alike, stored and fetched through the first daemon. There are enough that the
 * workers' start, and one daemon's wait for the other's last job, count for little. */
static void measure_slow_jobs(int daemon_count, series *rates, series *proofs)
{
    enum { JOBS = 32 };
    database db = database_open(POSTGRESQL);
    server daemons[2];
    for (int i = 0; i < daemon_count; i++)
        daemons[i] = stored_start(&db, "--cores=1");
    ProtobufCBinaryData board = server_generate(daemons, "lightsoff", "grid", "size", "119", 0);
    ticket tickets[JOBS];
    Puzzled__V1__Reply *replies[JOBS];

    double start = seconds_now();
    for (int i = 0; i < JOBS; i++)
        stored_send(daemons, pack_detach(i, board, "fewest"));
    for (int i = 0; i < JOBS; i++)
        stored_receive_ticket(daemons, tickets);
    for (int i = 0; i < JOBS; i++) {
        stored_send(daemons, pack_fetch(i, &tickets[i]));
        replies[i] = server_receive(daemons);
    }
    double elapsed = seconds_now() - start;

    double solving = 0;
    for (int i = 0; i < JOBS; i++) {
        solving += (double)replies[i]->result->solve_us / 1e6;
        if (!replies[i]->result->optimal)
            errx(1, "a search was cut off");
        server_check(daemons, "lightsoff", board, replies[i]->result);
        puzzled__v1__reply__free_unpacked(replies[i], NULL);
    }
    for (int i = 0; i < daemon_count; i++)
        server_stop(&daemons[i]);
    free(board.data);
    database_close(&db);
    series_add(rates, JOBS / elapsed);
    series_add(proofs, solving / JOBS);
}

/* Tickets a second while each commit takes 20 ms, as on a slow disk or with a distant replica. The
 * jobs are spread over the daemons, which run them meanwhile. */
static double tickets_on_slow_disk(size_t daemon_count)
{
    enum { MOST_DAEMONS = 6, IN_FLIGHT = 240, JOBS = 12 * IN_FLIGHT };
    database db = database_open(POSTGRESQL);
    database_ask(&db, "ALTER ROLE puzzled SET commit_siblings = 0");
    database_ask(&db, "ALTER ROLE puzzled SET commit_delay = 20000");
    server daemons[MOST_DAEMONS];
    for (size_t i = 0; i < daemon_count; i++)
        daemons[i] = stored_start(&db, "--cores=1");
    stream jobs = stream_new(JOBS);
    double start = seconds_now();
    for (size_t sent = 0, received = 0; received < JOBS; received++) {
        for (; sent < JOBS && sent - received < IN_FLIGHT; sent++)
            stored_send(&daemons[sent % daemon_count], jobs.requests[sent]);
        stored_receive_ticket(&daemons[received % daemon_count], jobs.tickets);
    }
    double rate = JOBS / (seconds_now() - start);
    stream_finish(&jobs, daemons);
    for (size_t i = 0; i < daemon_count; i++)
        server_stop(&daemons[i]);
    database_ask(&db, "ALTER ROLE puzzled RESET ALL");
    database_close(&db);
    return rate;
}

static void measure_slow_disk(void)
{
    series one = {0}, six = {0};
    for (int round = 0; round < STORE_ROUNDS; round++) {
        series_add(&six, tickets_on_slow_disk(6));
        series_add(&one, tickets_on_slow_disk(1));
    }
    table_row("Tickets from 6 daemons, PostgreSQL with commits of 20 ms", six, "1 daemon", one,
              JOBS_A_SECOND, AT_LEAST_TIMES, 0.8);
}

void bench_store(void)
{
    databases_start();
    measure_stream(SQLITE, 30000, ROUNDS);
    measure_stream(POSTGRESQL, 10000, STORE_ROUNDS);
    measure_slow_disk();
    series one = {0}, two = {0}, alone = {0}, side_by_side = {0};
    for (int round = 0; round < STORE_ROUNDS; round++) {
        measure_slow_jobs(2, &two, &side_by_side);
        measure_slow_jobs(1, &one, &alone);
    }
    table_row("Stored 119 × 119, fewest, 2 daemons with a core each", two, "1 daemon", one,
              JOBS_A_SECOND, AT_LEAST_TIMES, 1.8);
    /* Above 1, the two cores slow each other down, and the row before cannot reach 2. */
    table_row("One of those proofs, 2 daemons", side_by_side, "1 daemon", alone, SECONDS,
              AT_MOST_TIMES, 0);
    databases_stop();
}
