/* Large jobs: each solver, as the daemon times it, beside the usual way to do the same. Every round
 * has a new puzzle. Both sides run twice, and the second, warm run counts. M4RI runs once, on
 * memory that it has just filled. */

#include "figures.h"
#include "jetpack_baseline.h"
#include "lightsoff_baselines.h"
#include "parts.h"
#include "zeromq.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

typedef struct timings {
    series solve, round_trip;
} timings;

/* Returns the answer's steps, once it has passed the plugin's check. */
static uint64_t time_solve(server *daemon, const char *plugin, ProtobufCBinaryData puzzle,
                           const char *goal, timings *times)
{
    Puzzled__V1__Reply *reply;
    packed request = pack_solve(1, plugin, puzzle, goal);
    server_round_trip(daemon, request, NULL);
    series_add(&times->round_trip, server_round_trip(daemon, request, &reply));
    series_add(&times->solve, (double)reply->result->solve_us / 1e6);
    server_check(daemon, plugin, puzzle, reply->result);

    uint64_t steps = reply->result->steps;
    puzzled__v1__reply__free_unpacked(reply, NULL);
    free(request.data);
    return steps;
}

static void require_same(uint64_t ours, uint64_t theirs)
{
    if (ours != theirs)
        errx(1, "the plugin needs %ju steps, and the baseline %ju", ours, theirs);
}

static void bench_jetpack(server *daemon)
{
    enum { COLUMNS = 100000, ROWS = 10 };
    int *table = allocate(JETPACK_BASELINE_STATES * COLUMNS, sizeof(int));
    char *powered = allocate(COLUMNS, 1);
    timings ours = {0};
    series textbook = {0};
    for (int round = 0; round < ROUNDS; round++) {
        ProtobufCBinaryData field =
            server_generate(daemon, "jetpack", "coci", "columns", "100000", round);
        uint64_t steps = time_solve(daemon, "jetpack", field, "fewest", &ours);

        const char *rows[ROWS];
        for (int row = 0; row < ROWS; row++)
            rows[row] = (const char *)field.data + field.len - (size_t)(ROWS - row) * (COLUMNS + 1);
        jetpack_baseline(rows, COLUMNS, table, powered);
        double start = seconds_now();
        require_same(steps, (uint64_t)jetpack_baseline(rows, COLUMNS, table, powered));
        series_add(&textbook, seconds_now() - start);
        free(field.data);
    }
    table_row("Jetpack, 100,000 columns", ours.solve, "textbook table", textbook, SECONDS,
              AT_LEAST_TIMES_AS_FAST, 12);
    free(table);
    free(powered);
}

static double time_m4ri(int n, uint64_t seed)
{
    dense_system *system = dense_system_new(n, seed);
    double start = seconds_now();
    dense_system_solve(system);
    double elapsed = seconds_now() - start;
    if (!dense_system_check(system))
        errx(1, "M4RI's solution is wrong");
    dense_system_destroy(system);
    return elapsed;
}

static double time_memcpy(ProtobufCBinaryData board)
{
    static void *(*volatile copy)(void *, const void *, size_t) = memcpy; /* not optimised away */
    void *target = copy(allocate(board.len, 1), board.data, board.len);
    double start = seconds_now();
    copy(target, board.data, board.len);
    double elapsed = seconds_now() - start;
    free(target);
    return elapsed;
}

static void bench_huge_boards(server *daemon, server *echo)
{
    timings regular = {0}, singular = {0};
    series m4ri = {0}, copy = {0}, echoed = {0};
    for (int round = 0; round < ROUNDS; round++) {
        ProtobufCBinaryData board =
            server_generate(daemon, "lightsoff", "pbm", "size", "10000", round);
        time_solve(daemon, "lightsoff", board, "auto", &regular);
        server_round_trip(echo, board, NULL);
        series_add(&echoed, server_round_trip(echo, board, NULL));
        series_add(&copy, time_memcpy(board));
        series_add(&m4ri, time_m4ri(10000, round));
        free(board.data);

        board = server_generate(daemon, "lightsoff", "pbm", "size", "9999", round);
        time_solve(daemon, "lightsoff", board, "auto", &singular);
        free(board.data);
    }
    const char *work = "Lights Off, 10,000 × 10,000";
    table_row(work, regular.solve, "M4RI, dense system", m4ri, SECONDS, AT_LEAST_TIMES_AS_FAST, 30);
    table_row(work, regular.solve, "`memcpy` of the board", copy, SECONDS, AT_MOST_TIMES, 10);
    table_row("Lights Off, 9,999 × 9,999 (singular)", singular.solve, "10,000 × 10,000",
              regular.solve, SECONDS, AT_MOST_TIMES, 2);
    table_row("10,000 × 10,000, round trip", regular.round_trip, "bare ROUTER echo", echoed,
              SECONDS, AT_MOST_TIMES, 4);
}

static void bench_fewest(server *daemon)
{
    enum { SIDE = 30 };
    timings ours = {0};
    series gray = {0};
    for (int round = 0; round < ROUNDS; round++) {
        ProtobufCBinaryData board =
            server_generate(daemon, "lightsoff", "grid", "size", "30", round);
        uint64_t steps = time_solve(daemon, "lightsoff", board, "fewest", &ours);

        uint8_t lights[SIDE * SIDE];
        const uint8_t *rows = board.data + board.len - SIDE * (SIDE + 1);
        for (int cell = 0; cell < SIDE * SIDE; cell++)
            lights[cell] = rows[cell + cell / SIDE] == '1';
        gray_walk *walk = gray_walk_new(SIDE, SIDE, lights);
        gray_walk_fewest(walk);
        double start = seconds_now();
        require_same(steps, gray_walk_fewest(walk));
        series_add(&gray, seconds_now() - start);
        gray_walk_destroy(walk);
        free(board.data);
    }
    table_row("Lights Off, 30 × 30, fewest", ours.solve, "Gray-code walk", gray, SECONDS,
              AT_LEAST_TIMES_AS_FAST, 10);
}

void bench_solvers(void)
{
    server echo = server_start_echo(), daemon = server_start_puzzled(NULL);
    bench_jetpack(&daemon);
    bench_huge_boards(&daemon, &echo);
    bench_fewest(&daemon);
    server_stop(&daemon);
    server_stop(&echo);
}

/* Proofs of a board with 2^46 solutions, all sent at once. They are alike, so that two workers can
 * share them evenly. */
static double long_jobs_a_second(const char *workers)
{
    enum { JOBS = 32 };
    server daemon = server_start_puzzled(workers);
    ProtobufCBinaryData board = server_generate(&daemon, "lightsoff", "grid", "size", "119", 0);
    Puzzled__V1__Reply *replies[JOBS];

    double start = seconds_now();
    for (int i = 0; i < JOBS; i++) {
        packed request = pack_solve(i, "lightsoff", board, "fewest");
        server_send(&daemon, request);
        free(request.data);
    }
    for (int i = 0; i < JOBS; i++)
        replies[i] = server_receive(&daemon);
    double elapsed = seconds_now() - start;

    for (int i = 0; i < JOBS; i++) {
        if (!replies[i]->result->optimal)
            errx(1, "a search was cut off");
        server_check(&daemon, "lightsoff", board, replies[i]->result);
        puzzled__v1__reply__free_unpacked(replies[i], NULL);
    }
    free(board.data);
    server_stop(&daemon);
    return JOBS / elapsed;
}

void bench_scaling(void)
{
    series one = {0}, two = {0};
    for (int round = 0; round < 3; round++) {
        series_add(&two, long_jobs_a_second("2"));
        series_add(&one, long_jobs_a_second("1"));
    }
    table_row("119 × 119, fewest, 2 workers", two, "1 worker", one, JOBS_A_SECOND, AT_LEAST_TIMES,
              1.8);
}
