#include "check.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/option.h"
#include "common/try.h"
#include "engine.h"
#include "read/answer.h"
#include "read/input.h"
#include "replay.h"
#include "solve.h"

enum { MAX_REASON_SIZE = 200 };

typedef struct {
    const puzzled_job *job;
    workspace *memory;
    bool wants_fewest;
    puzzle task;
    size_t index; /* of the board that is being judged */
} judge;

PUZZLED_PRINTF(2) static puzzled_outcome reject(const judge *self, const char *wording, ...)
{
    const puzzled_job *job = self->job;
    char reason[MAX_REASON_SIZE];
    va_list arguments;
    va_start(arguments, wording);
    vsnprintf(reason, sizeof reason, wording, arguments);
    va_end(arguments);
    if (self->task.count == 1)
        return job->host->fail(job, PUZZLED_WRONG_ANSWER, "%s", reason);
    return job->host->fail(job, PUZZLED_WRONG_ANSWER, "board %zu: %s", self->index + 1, reason);
}

/* Gives the cell that an answer fails at as details. It counts from 0 here. */
static void point_at(const judge *self, const board *lights, size_t row, size_t column)
{
    const puzzled_job *job = self->job;
    job->host->set_detail(job, "row", "%zu", row + 1);
    job->host->set_detail(job, "column", "%zu", column + 1);
    if (self->task.rules.buttons)
        job->host->set_detail(job, "light", "%zu", row * lights->columns + column + 1);
}

static puzzled_outcome judge_impossible(const judge *self, const board *lights, const claim *said)
{
    const rules *game = &self->task.rules;
    if (said->cells.cells) {
        board excess;
        if (!rules_subtract_targets(game, lights, &self->memory->excess, &excess))
            return PUZZLED_OUT_OF_MEMORY;
        return replay_proves(game, &excess, &said->cells)
                   ? PUZZLED_OK
                   : reject(self, "the proof does not show that the board has no solution");
    }
    solution found;
    TRY(engine_search(self->job, self->memory, game, lights, SOLVER_GOAL_ANY, 0, &found));
    return found.result.status == SOLVER_SOLVED
               ? reject(self, "the answer says that there is no solution, but there is one")
               : PUZZLED_OK;
}

static puzzled_outcome judge_places(const judge *self, const board *lights, const board *presses)
{
    uint32_t buttons = self->task.rules.buttons;
    if (buttons && (presses->rows != 1 || presses->columns != buttons))
        return reject(self, "the answer is %u x %u (rows x columns), but the buttons are 1 x %u",
                      presses->rows, presses->columns, buttons);
    if (buttons)
        return PUZZLED_OK;
    if (presses->rows != lights->rows || presses->columns != lights->columns)
        return reject(self, "the answer is %u x %u (rows x columns), but the board is %u x %u",
                      presses->rows, presses->columns, lights->rows, lights->columns);
    for (size_t i = 0; !lights->packed && i < board_cell_count(lights); i++) {
        if (board_cell(lights, i) != BOARD_HOLE || !board_cell(presses, i))
            continue;
        size_t row = i / lights->columns, column = i % lights->columns;
        point_at(self, lights, row, column);
        return reject(self, "the press at row %zu, column %zu is on a hole", row + 1, column + 1);
    }
    return PUZZLED_OK;
}

static puzzled_outcome judge_presses(const judge *self, const board *lights, const board *presses)
{
    const rules *game = &self->task.rules;
    TRY(judge_places(self, lights, presses));
    uint8_t *room = scratch_reserve(&self->memory->lights, replay_room_size(game, lights));
    if (!room)
        return PUZZLED_OUT_OF_MEMORY;
    board after = replay_presses(game, lights, presses, room), excess;
    if (!rules_subtract_targets(game, &after, &self->memory->excess, &excess))
        return PUZZLED_OUT_OF_MEMORY;

    uint32_t row, column;
    if (!board_find_other(&excess, game->target, &row, &column))
        return PUZZLED_OK;
    point_at(self, lights, row, column);
    int state = board_at(&after, row, column);
    char place[MAX_REASON_SIZE / 2];
    if (game->buttons)
        snprintf(place, sizeof place, "light %u", row * lights->columns + column + 1);
    else
        snprintf(place, sizeof place, "the %s at row %u, column %u",
                 game->states == 2 ? "light" : "cell", row + 1, column + 1);
    if (game->states == 2)
        return reject(self, "the presses leave %s %s", place, state ? "on" : "off");
    return reject(self, "the presses leave %s in state %d, not %d", place, state,
                  game->targets.cells ? board_at(&game->targets, row, column) : game->target);
}

/* One shorter solution is enough to reject an answer, but only a proof can accept it. */
static puzzled_outcome judge_length(const judge *self, const board *lights, uint64_t steps)
{
    const puzzled_job *job = self->job;
    solution found;
    TRY(engine_search(job, self->memory, &self->task.rules, lights, SOLVER_GOAL_FEWEST, steps,
                      &found));
    const solver_result *best = &found.result;
    if (best->steps >= steps && best->optimal)
        return PUZZLED_OK;
    if (best->steps >= steps)
        return job->host->fail(job, PUZZLED_STOPPED,
                               "%" PRIu64 " presses solve the board, but are not yet proven the "
                               "fewest; it needs at least %" PRIu64,
                               steps, best->lower_bound);
    if (best->optimal)
        job->host->set_detail(job, "fewest", "%" PRIu64, best->steps);
    return reject(self, "the answer solves the board with %" PRIu64 " presses, but %" PRIu64 " %s",
                  steps, best->steps, best->optimal ? "is the fewest" : "or fewer will do");
}

static puzzled_outcome judge_boards(judge *self, answer *given)
{
    const puzzled_job *job = self->job;
    uint64_t steps = 0;
    bool all_solved = true;
    for (board lights = self->task.first;; lights = board_list_next(&lights)) {
        claim said;
        TRY(answer_next(given, &lights, &said));
        TRY(said.impossible ? judge_impossible(self, &lights, &said)
                            : judge_presses(self, &lights, &said.cells));
        if (self->wants_fewest && !said.impossible)
            TRY(judge_length(self, &lights, said.steps));
        steps += said.steps;
        all_solved &= !said.impossible;
        if (++self->index == self->task.count)
            break;
        if (job->host->should_stop(job))
            return PUZZLED_STOPPED;
    }
    job->host->set_steps(job, steps);
    job->host->set_optimal(job, self->wants_fewest && all_solved);
    return PUZZLED_OK;
}

puzzled_outcome check_job(const puzzled_job *job, workspace *memory)
{
    judge self = {job, memory};
    answer given;
    TRY(solve_read_options(job, &(solver_options){0}));
    TRY(option_require(job, &self.wants_fewest));
    TRY(input_read(&self.task, job, memory));
    job->host->set_format(job, format_name(self.task.format));
    TRY(answer_open(&given, job, memory, &self.task));
    puzzled_outcome outcome = judge_boards(&self, &given);
    answer_close(&given);
    if (outcome == PUZZLED_WRONG_ANSWER)
        job->host->set_detail(job, "board", "%zu", self.index + 1);
    return outcome;
}
