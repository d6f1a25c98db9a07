/* Small jobs: what it costs to get a request to a solver and the answer back. */

#include "figures.h"
#include "parts.h"
#include "zeromq.h"

#include <math.h>

enum { WINDOW = 256, DEEP_WINDOW = 16384 };

static double measure_zeromq(bool is_echo, size_t count, size_t window)
{
    server peer = is_echo ? server_start_echo() : server_start_puzzled(NULL);
    load *jobs = load_new(count, window);
    server_run(&peer, jobs);
    server_stop(&peer);
    return load_finish(jobs, is_echo);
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
    series ours = {0}, echo = {0}, gearman = {0}, nats = {0}, ours_deep = {0}, nats_deep = {0};
    for (int round = 0; round < ROUNDS; round++) {
        series_add(&ours, measure_zeromq(false, 500000, WINDOW));
        series_add(&echo, measure_zeromq(true, 500000, WINDOW));
        series_add(&gearman, measure_gearman(30000, WINDOW));
        series_add(&nats, best_of_nats(100000, WINDOW));
        series_add(&ours_deep, measure_zeromq(false, 500000, DEEP_WINDOW));
        series_add(&nats_deep, best_of_nats(300000, DEEP_WINDOW));
    }
    const char *work = "5 × 5 boards, 256 in flight";
    table_row(work, ours, "bare ROUTER echo", echo, JOBS_A_SECOND, AT_LEAST_TIMES, 0.4);
    table_row(work, ours, "Gearman echo", gearman, JOBS_A_SECOND, AT_LEAST_TIMES, 10);
    table_row(work, ours, "NATS echo", nats, JOBS_A_SECOND, AT_LEAST_TIMES, 2.5);
    table_row("5 × 5 boards, 16,384 in flight", ours_deep, "NATS echo", nats_deep, JOBS_A_SECOND,
              AT_LEAST_TIMES, 0);
}

void bench_latency(void)
{
    enum { COUNT = 2000 };
    series ours = {0}, echo = {0}, gearman = {0}, nats = {0};
    for (int round = 0; round < ROUNDS; round++) {
        series_add(&ours, measure_zeromq(false, COUNT, 1));
        series_add(&echo, measure_zeromq(true, COUNT, 1));
        series_add(&gearman, measure_gearman(COUNT, 1));
        series_add(&nats, measure_nats(COUNT, 1, true, 1));
    }
    const char *work = "One in flight, round trip";
    table_row(work, ours, "bare ROUTER echo", echo, SECONDS, AT_MOST_TIMES, 2);
    table_row(work, ours, "Gearman echo", gearman, SECONDS, AT_MOST_TIMES, 0);
    table_row(work, ours, "NATS echo", nats, SECONDS, AT_MOST_TIMES, 0);
}
