/* Small jobs: what it costs to get a request to a solver and the answer back. */

#include "batches.h"
#include "figures.h"
#include "parts.h"
#include "zeromq.h"

#include <err.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WINDOW = 256, DEEP_WINDOW = 16384 };

static server start_puzzled(void)
{
    return server_start_puzzled(NULL);
}

static double measure_zeromq(server (*start)(void), size_t count, size_t window)
{
    server daemon = start();
    load *jobs = load_new(count, window);
    server_run(&daemon, jobs);
    server_stop(&daemon);
    return load_finish(jobs, start == server_start_echo);
}

static double measure_gearman(size_t count, size_t window)
{
    load *jobs = load_new(count, window);
    run_gearman(jobs);
    return load_finish(jobs, true);
}

static double measure_nats(size_t count, size_t window, bool send_at_once, int responders)
{
    load *jobs = load_new(count, window);
    run_nats(jobs, send_at_once, responders);
    return load_finish(jobs, true);
}

/* The fastest setting depends on the window and the machine, so NATS gets its best of three. */
static double best_of_nats(size_t count, size_t window)
{
    return fmax(fmax(measure_nats(count, window, false, 1), measure_nats(count, window, false, 2)),
                measure_nats(count / 4, window, true, 1));
}

void bench_throughput(void)
{
    series ours = {0}, echo = {0}, gearman = {0};
    for (int round = 0; round < ROUNDS; round++) {
        series_add(&ours, measure_zeromq(start_puzzled, 120000, WINDOW));
        series_add(&echo, measure_zeromq(server_start_echo, 200000, WINDOW));
        series_add(&gearman, measure_gearman(5000, WINDOW));
    }
    const char *work = "5 × 5 boards, unbatched, 256 in flight";
    table_row(work, ours, "bare ROUTER echo", echo, JOBS_A_SECOND, AT_LEAST_TIMES, 0.5);
    table_row(work, ours, "Gearman echo", gearman, JOBS_A_SECOND, AT_LEAST_TIMES, 0);
}

void bench_batches(void)
{
    series batches = {0}, echo = {0}, library = {0}, nats = {0}, library_deep = {0},
           nats_deep = {0}, lines = {0};
    for (int round = 0; round < ROUNDS; round++) {
        series_add(&batches, measure_batches(300000, 512, 8, false));
        series_add(&echo, measure_batches(300000, 512, 8, true));
        series_add(&library, measure_library(100000, WINDOW));
        series_add(&nats, best_of_nats(20000, WINDOW));
        series_add(&library_deep, measure_library(300000, DEEP_WINDOW));
        series_add(&nats_deep, best_of_nats(120000, DEEP_WINDOW));
        if (round % 3 == 0)
            series_add(&lines, measure_puzzlectl_batch(300000));
    }
    table_row("5 × 5 boards, 8 batches of 512 in flight", batches,
              "bare ROUTER echo of the same batches", echo, JOBS_A_SECOND, AT_LEAST_TIMES, 0);
    table_row("The C library, 256 in flight", library, "NATS echo", nats, JOBS_A_SECOND,
              AT_LEAST_TIMES, 1);
    table_row("The C library, 16,384 in flight", library_deep, "NATS echo", nats_deep,
              JOBS_A_SECOND, AT_LEAST_TIMES, 1);
    table_row("`puzzlectl batch`", lines, "the C library, 16,384 in flight", library_deep,
              JOBS_A_SECOND, AT_LEAST_TIMES, 0.25);
}

/* The distribution's pyzmq and protobuf serve its own Python. */
void bench_python(void)
{
    char *arguments[] = {"/usr/bin/python3", "-B", PYTHON_ROWS, BUILD_TREE, NULL};
    pid_t pid;
    int status;
    fflush(stdout);
    if (posix_spawn(&pid, *arguments, NULL, NULL, arguments, environ) != 0 ||
        waitpid(pid, &status, 0) < 0 || status != 0)
        errx(1, "%s failed", PYTHON_ROWS);
}

void bench_latency(void)
{
    enum { COUNT = 1000 };
    series ours = {0}, echo = {0}, gearman = {0}, nats = {0};
    for (int round = 0; round < ROUNDS; round++) {
        series_add(&ours, measure_zeromq(start_puzzled, COUNT, 1));
        series_add(&echo, measure_zeromq(server_start_echo, COUNT, 1));
        series_add(&gearman, measure_gearman(COUNT, 1));
        series_add(&nats, measure_nats(COUNT, 1, true, 1));
    }
    const char *work = "One in flight, round trip";
    table_row(work, ours, "bare ROUTER echo", echo, SECONDS, AT_MOST_TIMES, 1.25);
    table_row(work, ours, "Gearman echo", gearman, SECONDS, AT_MOST_TIMES, 0);
    table_row(work, ours, "NATS echo", nats, SECONDS, AT_MOST_TIMES, 0);
}
