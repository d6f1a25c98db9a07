/* Tests of how a plugin treats the worker that it runs in. */
#include "exam.h"
#include "meter.h"
#include "workers.h"

#include <inttypes.h>
#include <sys/param.h>

#define MEBIBYTE (INT64_C(1) << 20)

enum { FIRST_ROUND = 4, LAST_ROUND = 512, STOP_GRACE_US = 250000 };

static const char leak_advice[] =
    "Unless that is a cache with a bound, the worker will reach its limit, and a job will fail. "
    "Release what each call takes, on every path. valgrind --leak-check=full --track-fds=yes on "
    "puzzled-run shows the place.";

static footprint growth_over(exam *self, const request *job, int64_t count, bool is_quick)
{
    footprint before = workers_measure(&self->stage->daemon.local);
    exam_run_again(self, job, (size_t)count, is_quick);
    footprint after = workers_measure(&self->stage->daemon.local);
    return (footprint){after.bytes - before.bytes, after.descriptors - before.descriptors};
}

/* Each round has twice the jobs of the one before, so a leak grows by about twice as much. A table
 * that is built once, or a heap that a collector keeps in bounds, does not. */
static bool keeps_growing(int64_t earlier, int64_t later, int64_t least)
{
    return later >= least && later >= earlier * 3 / 2 && later <= earlier * 3;
}

static void warn_of_leak(exam *self, const request *job, int64_t jobs, double amount,
                         const char *unit)
{
    if (finding_set(&self->found, VERDICT_WARNED, leak_advice,
                    "the worker grows by %.3g %s with each %s, over %" PRId64 " jobs",
                    amount / (double)jobs, unit, call_name(job), jobs))
        exam_cite(self, job);
    self->jobs_per_worker = (size_t)(4 * jobs);
    exam_renew_worker(self);
}

static void watch_for_leak(exam *self, const request *job)
{
    /* A job that fails at once is another test's business. */
    double started = seconds_now();
    reply *first = exam_call(self, job);
    bool works = !is_fault(first), is_quick = seconds_now() - started < 0.005;
    puzzled_client_reply_destroy(first);

    /* A sanitizer holds freed memory back for a while. */
    int64_t noise = self->stage->is_sanitized ? 48 * MEBIBYTE : MEBIBYTE / 4,
            plenty = 64 * MEBIBYTE;
    footprint earlier = {0};
    for (int64_t jobs = FIRST_ROUND; works && jobs <= LAST_ROUND && exam_goes_on(self); jobs *= 2) {
        footprint later = growth_over(self, job, jobs, is_quick);
        if (keeps_growing(earlier.descriptors, later.descriptors, 32)) {
            warn_of_leak(self, job, jobs, (double)later.descriptors, "open files");
            return;
        }
        if (keeps_growing(earlier.bytes, later.bytes, jobs == LAST_ROUND ? noise : plenty)) {
            bool is_large = later.bytes / jobs >= MEBIBYTE / 2;
            warn_of_leak(self, job, jobs, (double)later.bytes / (is_large ? 1 << 20 : 1 << 10),
                         is_large ? "MiB" : "KiB");
            return;
        }
        earlier = later;
    }
}

void test_leaks(exam *self)
{
    if (!exam_needs_library(self) || !exam_needs_example(self))
        return;
    request jobs[4] = {exam_example_job(self)};
    size_t count = 1;
    if (exam_can_check(self, self->solved))
        jobs[count++] = exam_check_job(jobs[0], self->solved);
    if (self->plugin->can_generate)
        jobs[count++] = exam_generate_job(self, 0);
    /* Half a puzzle, since leaks like to hide on the way out after an error. */
    jobs[count] = exam_brief_job(self, jobs[0]);
    jobs[count++].puzzle_size /= 2;
    for (size_t i = 0; i < count && self->found.verdict == VERDICT_PASSED; i++)
        watch_for_leak(self, &jobs[i]);
}

/* Returns the puzzle's size if it was solved within the time that a job has to stop, or else 0. */
static size_t solve_generated_with(exam *self, const puzzled_client_pair *option)
{
    size_t size = 0;
    request job = exam_generate_job(self, 0);
    job.options = option;
    job.option_count = 1;
    reply *made = exam_try(self, &job);
    if (made && made->status == PUZZLED_STATUS_OK && exam_can_read(self, made)) {
        job = exam_solve_job(self, made->data, made->size, made->format);
        job.options = option;
        job.option_count = 1;
        reply *solved = exam_try(self, &job);
        if (solved && solved->status == PUZZLED_STATUS_OK && solved->solve_us < STOP_GRACE_US)
            size = made->size;
        puzzled_client_reply_destroy(solved);
    }
    puzzled_client_reply_destroy(made);
    return size;
}

/* A plugin may ask only in long jobs, and one of its options is likely to be a puzzle's size.
 * Returns the size of the largest puzzle that needed no stopping. */
static size_t try_large_puzzles(exam *self)
{
    static const char *const values[] = {"100", "2000", "200000"};
    const Puzzled__V1__PluginInfo *plugin = self->plugin;
    size_t largest = 0;
    for (size_t value = 0; plugin->can_generate && value < sizeof values / sizeof *values; value++)
        for (size_t i = 0; i < plugin->n_options && !self->asked_to_stop && exam_goes_on(self);
             i++) {
            puzzled_client_pair option = {plugin->options[i]->name, values[value]};
            size_t size = solve_generated_with(self, &option);
            largest = MAX(largest, size);
        }
    return largest;
}

void test_should_stop(exam *self)
{
    if (!exam_needs_library(self) || !exam_needs_example(self))
        return;
    size_t largest = try_large_puzzles(self);
    if (!self->asked_to_stop && largest >= MEBIBYTE)
        finding_skip(&self->found,
                     "it did not ask, but solves a puzzle of over 1 MiB too quickly to need to");
    else if (!self->asked_to_stop)
        finding_set(&self->found, VERDICT_WARNED,
                    "That is fine if every job is quick, or if it asks only in long ones. "
                    "Otherwise each timeout or cancel kills a worker, and loses the best answer so "
                    "far: ask job->host->should_stop in the solver's main loop.",
                    "it never called should_stop, in any job of these tests");
}

void test_sandbox(exam *self)
{
    if (!self->plugin->confined)
        finding_skip(&self->found, "it runs unconfined");
    else if (*self->stage->denied)
        finding_set(&self->found, VERDICT_WARNED,
                    "Many libraries try something and do without it. If the plugin needs a file, "
                    "list it under read in its settings; for anything else, name the plugin in "
                    "the daemon's --unconfined.",
                    "the sandbox denied %s", self->stage->denied);
    else if (*self->stage->note)
        finding_set(&self->found, VERDICT_PASSED, NULL, "%s", self->stage->note);
}
