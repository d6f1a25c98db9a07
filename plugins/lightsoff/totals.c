#include "totals.h"

#include <stdio.h>

#include "common/writer.h"

enum { BOARDS_PER_REPORT = 1024, MAX_NOTE_SIZE = 160 };

void totals_add(totals *self, const solver_result *result)
{
    bool solved = result->status == SOLVER_SOLVED;
    self->steps += solved ? result->steps : 0;
    self->lower_bound += solved ? result->lower_bound : 0;
    self->unproven += solved && !result->optimal;
    if (!solved && self->unsolvable++ == 0)
        self->first_unsolvable = self->done;
    self->done++;
}

/* The note is about the current board, and the numbers about the whole answer. That has no count
 * until its last board is reached. */
void totals_report_search(const totals *self, double fraction, uint64_t best_steps,
                          uint64_t lower_bound)
{
    const puzzled_job *job = self->job;
    char note[MAX_NOTE_SIZE];
    int size =
        self->count == 1 ? 0 : sprintf(note, "board %zu of %zu: ", self->done + 1, self->count);
    sprintf(note + size, "%" PRIu64 " presses so far, at least %" PRIu64 " needed", best_steps,
            lower_bound);
    double whole = fraction < 0 ? fraction : ((double)self->done + fraction) / (double)self->count;
    uint64_t steps = self->done + 1 == self->count ? self->steps + best_steps : 0;
    job->host->search_progress(job, whole, steps, self->lower_bound + lower_bound, "%s", note);
}

void totals_report_board(const totals *self)
{
    if (self->done > 0 && self->done % BOARDS_PER_REPORT == 0)
        self->job->host->progress(self->job, (double)self->done / (double)self->count,
                                  "board %zu of %zu", self->done + 1, self->count);
}

void totals_describe_kernel(const totals *self, const solver_result *result)
{
    const puzzled_job *job = self->job;
    if (self->count > 1)
        return;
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

void totals_describe(const totals *self, solver_goal asked)
{
    const puzzled_job *job = self->job;
    job->host->set_steps(job, self->steps);
    job->host->set_optimal(job, self->unproven == 0 && self->unsolvable == 0);
    if (asked != SOLVER_GOAL_ANY && self->unsolvable == 0)
        job->host->set_objective(job, (double)self->steps, (double)self->lower_bound,
                                 PUZZLED_MINIMIZE);
}

/* Says how far from a proof a search has ended, and how to get one. */
static void describe_doubt(const totals *self, solver_goal asked, uint8_t states)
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

puzzled_outcome totals_conclude(const totals *self, solver_goal asked, const rules *game)
{
    const puzzled_job *job = self->job;
    totals_describe(self, asked);
    if (self->unproven > 0 && asked != SOLVER_GOAL_ANY)
        describe_doubt(self, asked, game->states);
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
