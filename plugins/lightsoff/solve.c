#include "solve.h"

#include <stdlib.h>

#include "common/option.h"
#include "common/try.h"
#include "engine.h"
#include "fewest.h"
#include "read/input.h"
#include "totals.h"

enum { OVERTIME_MS = 100 }; /* of the 250 that a job has to return in, once it is told to stop */

/* A job on its way through a puzzle's boards. */
typedef struct {
    totals sum;
    int64_t overtime_end; /* or 0 before the deadline */
} run;

static bool should_stop(void *context)
{
    const run *self = context;
    if (self->overtime_end)
        return engine_now_ms() >= self->overtime_end;
    return self->sum.job->host->should_stop(self->sum.job);
}

static void report_search(void *context, double fraction, uint64_t best_steps, uint64_t lower_bound)
{
    const run *self = context;
    totals_report_search(&self->sum, fraction, best_steps, lower_bound);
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

/* Between two boards. The deadline ends the search, but an answer needs every board: the rest get
 * their first solution, if there is time for that. */
static puzzled_outcome keep_time(run *self, solver_options *options)
{
    if (!should_stop(self))
        return PUZZLED_OK;
    if (self->overtime_end)
        return PUZZLED_STOPPED;
    self->overtime_end = engine_now_ms() + OVERTIME_MS;
    options->goal = SOLVER_GOAL_ANY;
    return PUZZLED_OK;
}

/* Solves the boards in turn, and writes each solution as it comes. */
static puzzled_outcome solve_to_output(run *self, workspace *memory, solver_options options,
                                       output *out)
{
    const puzzle *task = out->task;
    const solver_goal asked = options.goal;
    for (board lights = task->first;; lights = board_list_next(&lights)) {
        solution found;
        TRY(engine_solve(memory, &task->rules, &lights, &options, output_room(out), &found));
        TRY(output_solution(out, &lights, &found));
        totals_add(&self->sum, &found.result);
        totals_describe_kernel(&self->sum, &found.result);
        if (self->sum.done == task->count)
            break;
        totals_report_board(&self->sum);
        TRY(keep_time(self, &options));
    }
    output_close(out);
    return totals_conclude(&self->sum, asked, &task->rules);
}

/* Gives each board its first solution, so that a whole answer is at hand during any search. */
static puzzled_outcome solve_to_ledger(run *self, workspace *memory, solver_options options,
                                       ledger *answers)
{
    const puzzle *task = answers->task;
    options.goal = SOLVER_GOAL_ANY;
    board lights = task->first;
    for (size_t done = 1, place = 0;; done++, lights = board_list_next(&lights)) {
        solution found;
        TRY(engine_solve(memory, &task->rules, &lights, &options, NULL, &found));
        ledger_put(answers, place, &found);
        if (done == task->count)
            return PUZZLED_OK;
        place = ledger_next(answers, place, &lights);
        TRY(keep_time(self, &options));
    }
}

puzzled_outcome solve_job(const puzzled_job *job, workspace *memory)
{
    run self = {{job}};
    solver_options options = {.context = &self, .should_stop = should_stop, report_search};
    puzzle task;
    output out;
    TRY(solve_read_options(job, &options));
    TRY(option_require(job, &(bool){false})); /* it is for check, which gets the same options */
    TRY(input_read(&task, job, memory));
    TRY(output_open(&out, job, &task));
    options.want_proof = output_shows_proofs(&out);
    self.sum.count = task.count;
    if (options.goal != SOLVER_GOAL_FEWEST)
        return solve_to_output(&self, memory, options, &out);

    ledger answers;
    if (!ledger_init(&answers, &task, options.want_proof))
        return PUZZLED_OUT_OF_MEMORY;
    puzzled_outcome outcome =
        task.count > 1 ? solve_to_ledger(&self, memory, options, &answers) : PUZZLED_OK;
    if (outcome == PUZZLED_OK)
        outcome = fewest_solve(job, memory, options, &answers, &out);
    free(answers.bytes);
    return outcome;
}
