#include "solve.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "common/option.h"
#include "common/try.h"
#include "engine.h"
#include "read/input.h"
#include "write/output.h"

enum {
    BOARDS_PER_REPORT = 1024,
    MAX_NOTE_SIZE = 160,
    OVERTIME_MS = 100, /* of the 250 that a job has to return in, once it is told to stop */
};

/* A job on its way through a puzzle's boards. */
typedef struct {
    const puzzled_job *job;
    size_t done, count;
    uint64_t steps, lower_bound;
    bool optimal;
    bool is_unproven; /* some board's search ended short of a proof */
    size_t unsolvable, first_unsolvable;
    int64_t overtime_end; /* or 0 before the deadline */
} run;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool should_stop(void *context)
{
    const run *self = context;
    if (self->overtime_end)
        return now_ms() >= self->overtime_end;
    return self->job->host->should_stop(self->job);
}

/* The note is about the current board, and the numbers about the whole answer. That has no count
 * until its last board is reached. */
static void report_search(void *context, double fraction, uint64_t best_steps, uint64_t lower_bound)
{
    const run *self = context;
    const puzzled_job *job = self->job;
    char note[MAX_NOTE_SIZE];
    int size =
        self->count == 1 ? 0 : sprintf(note, "board %zu of %zu: ", self->done + 1, self->count);
    sprintf(note + size, "%" PRIu64 " presses so far, at least %" PRIu64 " needed", best_steps,
            lower_bound);
    double whole = fraction < 0 ? fraction : ((double)self->done + fraction) / (double)self->count;
    uint64_t steps = self->done + 1 == self->count ? self->steps + best_steps : 0;
    if (PUZZLED_HAS(job->host, search_progress))
        job->host->search_progress(job, whole, steps, self->lower_bound + lower_bound, "%s", note);
    else
        job->host->progress(job, whole, "%s", note);
}

puzzled_outcome solve_read_options(const puzzled_job *job, solver_options *options)
{
    static const solver_goal goals[] = {[GOAL_AUTO] = SOLVER_GOAL_AUTO,
                                        [GOAL_ANY] = SOLVER_GOAL_ANY,
                                        [GOAL_FEWEST] = SOLVER_GOAL_FEWEST};
    goal given;
    TRY(option_goal(job, &given));
    options->goal = goals[given];
    return engine_read_threads(job, &options->threads);
}

static void count_result(run *self, const solver_result *result)
{
    bool solved = result->status == SOLVER_SOLVED;
    self->steps += solved ? result->steps : 0;
    self->lower_bound += solved ? result->lower_bound : 0;
    self->is_unproven |= solved && !result->optimal;
    self->optimal &= solved && result->optimal;
    if (!solved && self->unsolvable++ == 0)
        self->first_unsolvable = self->done;
    self->done++;
}

/* Between two boards. The deadline ends the search, but an answer needs every board: the rest get
 * their first solution, if there is time for that. */
static puzzled_outcome keep_time(run *self, solver_options *options)
{
    const puzzled_job *job = self->job;
    if (self->done % BOARDS_PER_REPORT == 0)
        job->host->progress(job, (double)self->done / (double)self->count, "board %zu of %zu",
                            self->done + 1, self->count);
    if (!should_stop(self))
        return PUZZLED_OK;
    if (self->overtime_end)
        return PUZZLED_STOPPED;
    self->overtime_end = now_ms() + OVERTIME_MS;
    options->goal = SOLVER_GOAL_ANY;
    return PUZZLED_OK;
}

/* Says how many solutions a solvable board of this kind has. */
static void describe_kernel(const puzzled_job *job, const solver_result *result)
{
    if (result->has_nullity) {
        char digits[NUMBER_ROOM + 1];
        *put_number(digits, result->nullity) = '\0';
        job->host->set_detail(job, "nullity", "%s", digits);
        return;
    }
    const solver_count *count = &result->solutions;
    const uint32_t powers[][2] = {
        {2, count->twos}, {3, count->threes}, {5, count->fives}, {7, count->sevens}};
    char product[64] = "";
    for (size_t i = 0, size = 0; i < sizeof powers / sizeof *powers; i++) {
        if (powers[i][1])
            size += (size_t)snprintf(product + size, sizeof product - size, "%s%u^%u",
                                     size ? " * " : "", powers[i][0], powers[i][1]);
    }
    job->host->set_detail(job, "solutions", "%s", product);
}

/* Says how far from a proof a search has ended, and how to get one. */
static void describe_doubt(const run *self, solver_goal asked, uint8_t states)
{
    const puzzled_job *job = self->job;
    const char *advice = asked == SOLVER_GOAL_AUTO ? "the option goal=fewest searches for a proof"
                         : states > 2              ? "a proof needs more time"
                                      : "a proof needs more time, or the option threads";
    job->host->set_detail(job, "lower_bound", "%" PRIu64, self->lower_bound);
    job->host->warn(job,
                    "%" PRIu64 " presses are not proven the fewest, but at least %" PRIu64
                    " are needed; %s",
                    self->steps, self->lower_bound, advice);
}

static puzzled_outcome conclude(const run *self)
{
    const puzzled_job *job = self->job;
    job->host->set_steps(job, self->steps);
    job->host->set_optimal(job, self->optimal);
    if (self->unsolvable == 0)
        return PUZZLED_OK;
    if (self->count == 1)
        return job->host->fail(job, PUZZLED_UNSOLVABLE, "the board has no solution");
    if (self->unsolvable == 1)
        return job->host->fail(job, PUZZLED_UNSOLVABLE, "board %zu of %zu has no solution",
                               self->first_unsolvable + 1, self->count);
    return job->host->fail(job, PUZZLED_UNSOLVABLE,
                           "%zu of the %zu boards have no solution; the first is board %zu",
                           self->unsolvable, self->count, self->first_unsolvable + 1);
}

puzzled_outcome solve_job(const puzzled_job *job, workspace *memory)
{
    run self = {job, .optimal = true};
    solver_options options = {.context = &self, .should_stop = should_stop, report_search};
    puzzle task;
    output out;
    TRY(solve_read_options(job, &options));
    TRY(option_require(job, &(bool){false})); /* it is for check, which gets the same options */
    TRY(input_read(&task, job, memory));
    TRY(output_open(&out, job, &task));
    options.want_proof = output_shows_proofs(&out);
    self.count = task.count;
    const solver_goal asked = options.goal;

    for (board lights = task.first;; lights = board_list_next(&lights)) {
        solution found;
        TRY(engine_solve(memory, &task.rules, &lights, &options, output_room(&out), &found));
        TRY(output_solution(&out, &lights, &found));
        count_result(&self, &found.result);
        if (task.count == 1)
            describe_kernel(job, &found.result);
        if (self.done == task.count)
            break;
        TRY(keep_time(&self, &options));
    }
    output_close(&out);
    if (self.is_unproven && asked != SOLVER_GOAL_ANY)
        describe_doubt(&self, asked, task.rules.states);
    return conclude(&self);
}
