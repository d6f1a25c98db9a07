/* bench: solves one puzzle over and over. */
#include "commands.h"
#include "input.h"
#include "job.h"
#include "json.h"
#include "meter.h"
#include "report.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    DEFAULT_DURATION_MS = 2000,
    DEFAULT_WINDOW = 256,
    BACKLOG_US = 250 * 1000, /* the default window holds no more work than this for a worker */
    MAX_SAMPLES = 1 << 18,   /* percentiles are over this many of the latest jobs */
};

typedef struct bench {
    session *daemon;
    puzzled_client_request request;
    subject job;
    size_t window;
    double *sent_at; /* for each place in the window */

    size_t jobs;
    double seconds;
    double *round_trips_us;
    double solve_us; /* of all jobs together */
} bench;

/* Frees the reply. An unsolvable puzzle is work like any other. */
static exit_status judge(const bench *self, puzzled_client_reply *reply)
{
    exit_status status =
        has_result(reply) ? EXIT_OK : report_job(&self->job, reply, self->daemon->json);
    puzzled_client_reply_destroy(reply);
    return status;
}

/* Enough jobs to keep every worker busy, but not so many that they time out or fill the queue. */
static size_t fitting_window(const bench *self, size_t job_bytes, uint64_t job_us)
{
    size_t workers = session_workers(self->daemon, self->request.plugin);
    size_t by_time = workers * BACKLOG_US / MAX(job_us, 1);
    size_t by_size = self->daemon->request_bytes / (job_bytes + 1);
    return MIN(DEFAULT_WINDOW, MAX(workers, MIN(by_time, by_size)));
}

/* The first job starts a worker, and tells how slow the rest will be. */
static exit_status warm_up(bench *self)
{
    puzzled_client_reply *reply =
        allocated(puzzled_client_call(self->daemon->client, &self->request));
    if (self->window == 0)
        self->window =
            fitting_window(self, self->request.puzzle_size + reply->size, reply->solve_us);
    return judge(self, reply);
}

static void submit(bench *self, double *sent_at, double now)
{
    *sent_at = now;
    self->request.user = sent_at;
    puzzled_client_submit(self->daemon->client, &self->request);
}

static exit_status measure(bench *self, double duration)
{
    puzzled_client *client = self->daemon->client;
    double start = seconds_now();
    for (size_t i = 0; i < self->window; i++)
        submit(self, &self->sent_at[i], seconds_now());

    exit_status status = EXIT_OK;
    while (status == EXIT_OK && puzzled_client_pending(client) > 0) {
        puzzled_client_reply *reply = puzzled_client_receive(client, -1);
        if (!reply)
            continue;
        double now = seconds_now();
        double *sent_at = reply->user;
        self->round_trips_us[self->jobs++ % MAX_SAMPLES] = (now - *sent_at) * 1e6;
        self->solve_us += (double)reply->solve_us;
        self->seconds = now - start;
        status = judge(self, reply);
        if (self->seconds < duration)
            submit(self, sent_at, now);
    }
    return status;
}

static int compare(const void *a, const void *b)
{
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}

static void print_figures(bench *self)
{
    size_t samples = self->jobs < MAX_SAMPLES ? self->jobs : MAX_SAMPLES;
    qsort(self->round_trips_us, samples, sizeof(double), compare);
    double median = self->round_trips_us[samples / 2];
    double tail = self->round_trips_us[samples * 99 / 100];
    double rate = (double)self->jobs / self->seconds;
    double solve = self->solve_us / (double)self->jobs;
    if (!self->daemon->json) {
        printf("%zu jobs in %.2f s, %zu in flight\n", self->jobs, self->seconds, self->window);
        printf("  jobs a second   %.*f\n", rate < 100 ? 2 : 0, rate);
        printf("  round trip      median %.3f ms, 99%% within %.3f ms\n", median / 1e3, tail / 1e3);
        printf("  in the plugin   mean %.3f ms\n", solve / 1e3);
        return;
    }
    json_t *line = json_outcome(PUZZLED_STATUS_OK, "");
    json_object_set_new(line, "jobs", json_integer((json_int_t)self->jobs));
    json_object_set_new(line, "seconds", json_real(self->seconds));
    json_object_set_new(line, "window", json_integer((json_int_t)self->window));
    json_object_set_new(line, "jobs_per_second", json_real(rate));
    json_object_set_new(line, "round_trip_median_us", json_real(median));
    json_object_set_new(line, "round_trip_p99_us", json_real(tail));
    json_object_set_new(line, "solve_mean_us", json_real(solve));
    json_print(line);
}

static exit_status run(bench *self, uint32_t duration_ms)
{
    exit_status status = warm_up(self);
    if (status != EXIT_OK)
        return status;
    self->sent_at = allocated(calloc(self->window, sizeof(double)));
    self->round_trips_us = allocated(calloc(MAX_SAMPLES, sizeof(double)));
    status = measure(self, (duration_ms ? duration_ms : DEFAULT_DURATION_MS) / 1000.0);
    if (status == EXIT_OK)
        print_figures(self);
    free(self->sent_at);
    free(self->round_trips_us);
    return status;
}

static exit_status report_unread(const bench *self, int error)
{
    puzzled_client_status cause;
    char *message = input_explain(self->job.puzzle_file, error, &cause);
    exit_status status = report_refusal(&self->job, cause, message, self->daemon->json);
    free(message);
    return status;
}

exit_status command_bench(session *daemon, const arguments *args)
{
    exit_status status = session_require(daemon);
    if (status != EXIT_OK)
        return status;

    const char *file = args->operands.items[1];
    bench self = {.daemon = daemon,
                  .request = job_request(PUZZLED_CLIENT_SOLVE, args),
                  .job = {&self.request, file},
                  .window = args->window};
    input puzzle;
    int error = input_read(&puzzle, file, daemon->request_bytes);
    self.request.puzzle = puzzle.data;
    self.request.puzzle_size = puzzle.size;
    status = error ? report_unread(&self, error) : run(&self, args->duration_ms);
    free(puzzle.data);
    return status;
}
