#include "fewest.h"

#include <stdlib.h>

#include "checkpoint.h"
#include "common/try.h"
#include "engine.h"
#include "totals.h"

/* An answer to several boards is written whole each time, so that gets only a share of the time. */
enum { QUIET_START_MS = 10, QUIET_TIMES_WRITING = 10 };

typedef struct {
    const puzzled_job *job;
    workspace *memory;
    ledger *answers;
    output *out;
    totals before; /* of the boards before the one at hand */
    board lights;  /* that one */
    size_t place;  /* in the ledger */
    /* An answer in which a board has no solution is no answer for the host to keep. */
    bool is_solvable;
    int64_t quiet_until;
    puzzled_outcome failure; /* to write an answer */
} course;

static puzzled_outcome write_answer(course *self, totals *all)
{
    const puzzle *task = self->answers->task;
    *all = (totals){self->job, task->count};
    board lights = task->first;
    for (size_t place = 0;; lights = board_list_next(&lights)) {
        const solution found = ledger_get(self->answers, place, &lights);
        TRY(output_solution(self->out, &lights, &found));
        totals_add(all, &found.result);
        if (all->done == task->count)
            break;
        place = ledger_next(self->answers, place, &lights);
    }
    output_close(self->out);
    return PUZZLED_OK;
}

static void publish_answer(course *self)
{
    const puzzle *task = self->answers->task;
    const int64_t start = engine_now_ms();
    totals all;
    if (!self->is_solvable || self->failure || (task->count > 1 && start < self->quiet_until))
        return;
    self->failure = write_answer(self, &all);
    if (self->failure)
        return;
    totals_describe(&all, SOLVER_GOAL_FEWEST);
    self->job->host->publish(self->job);
    self->failure = output_open(self->out, self->job, task);
    self->quiet_until = start + (engine_now_ms() - start + 1) * QUIET_TIMES_WRITING;
}

static void note_solution(course *self, const solution *found)
{
    ledger_put(self->answers, self->place, found);
    totals_describe_kernel(&self->before, &found->result);
}

static void publish(void *context, const solver_result *so_far)
{
    course *self = context;
    const solution found =
        solution_of(&self->answers->task->rules, &self->lights, so_far, self->memory->presses.data);
    note_solution(self, &found);
    publish_answer(self);
}

static bool should_stop(void *context)
{
    const course *self = context;
    return self->failure || self->job->host->should_stop(self->job);
}

static bool should_save(void *context)
{
    const course *self = context;
    return self->job->host->should_save(self->job);
}

static void save(void *context, archive *state)
{
    const course *self = context;
    checkpoint_save(self->job, state, self->answers->bytes, self->place);
}

static void report(void *context, double fraction, uint64_t best_steps, uint64_t lower_bound)
{
    const course *self = context;
    totals_report_search(&self->before, fraction, best_steps, lower_bound);
}

static solver_result result_at_hand(const course *self)
{
    return ledger_get(self->answers, self->place, &self->lights).result;
}

/* Returns false after the last board. */
static bool advance(course *self)
{
    const solver_result result = result_at_hand(self);
    totals_add(&self->before, &result);
    if (self->before.done == self->before.count)
        return false;
    self->place = ledger_next(self->answers, self->place, &self->lights);
    self->lights = board_list_next(&self->lights);
    return true;
}

static bool are_all_solvable(course ahead)
{
    while (advance(&ahead))
        continue;
    return ahead.before.unsolvable == 0;
}

/* Goes to the board that the job's checkpoint is at, and returns the state of its search. */
static archive_reader resume(course *self)
{
    const checkpoint saved = checkpoint_open(self->job);
    if (saved.finished.left >= self->answers->size)
        return (archive_reader){0};
    if (saved.finished.left > 0)
        memcpy(self->answers->bytes, saved.finished.at, saved.finished.left);
    while (self->place < saved.finished.left && self->before.done + 1 < self->before.count)
        advance(self);
    return saved.search;
}

/* Many quick searches make a long job too. Returns false if it must stop. */
static bool pause_between_boards(course *self)
{
    totals_report_board(&self->before);
    const bool must_stop = should_stop(self);
    if (should_save(self)) {
        archive state = {0};
        save(self, &state);
        free(state.data);
    }
    if (!must_stop)
        publish_answer(self);
    return !must_stop;
}

static puzzled_outcome search_boards(course *self, solver_options *options)
{
    const bool is_alone = self->before.count == 1;
    do {
        const solver_result known = result_at_hand(self);
        if (!is_alone && (known.optimal || known.status != SOLVER_SOLVED))
            continue;
        if (!is_alone && options->checkpoint.left == 0 && !pause_between_boards(self))
            break;
        solution found;
        const puzzled_outcome outcome = engine_solve(self->memory, &self->answers->task->rules,
                                                     &self->lights, options, NULL, &found);
        if (outcome == PUZZLED_STOPPED && !is_alone)
            break;
        TRY(outcome);
        options->checkpoint = (archive_reader){0};
        note_solution(self, &found);
        if (found.result.stopped_early)
            break;
    } while (advance(self));
    return self->failure;
}

puzzled_outcome fewest_solve(const puzzled_job *job, workspace *memory, solver_options options,
                             ledger *answers, output *out)
{
    const puzzle *task = answers->task;
    course self = {job, memory, answers, out, {job, task->count}, task->first};
    self.is_solvable = task->count == 1 || are_all_solvable(self);
    self.quiet_until = engine_now_ms() + QUIET_START_MS;
    options.context = &self;
    options.should_stop = should_stop;
    options.progress = report;
    options.should_save = should_save;
    options.publish = publish;
    options.save = save;
    options.checkpoint = resume(&self);

    totals all;
    TRY(search_boards(&self, &options));
    TRY(write_answer(&self, &all));
    return totals_conclude(&all, SOLVER_GOAL_FEWEST, &task->rules);
}
