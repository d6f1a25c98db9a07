#include "check.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/try.h"
#include "read/answer.h"
#include "read/input.h"
#include "replay.h"
#include "solve.h"

enum { MAX_REASON_SIZE = 200 };

typedef struct {
    const puzzled_job *job;
    workspace *memory;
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

static puzzled_outcome judge_impossible(const judge *self, const board *lights, const claim *said)
{
    const rules *game = &self->task.rules;
    if (said->cells.cells)
        return replay_proves(game, lights, &said->cells)
                   ? PUZZLED_OK
                   : reject(self, "the proof does not show that the board has no solution");
    bool solvable;
    TRY(solve_verdict(self->job, self->memory, game, lights, &solvable));
    return solvable ? reject(self, "the answer says that there is no solution, but there is one")
                    : PUZZLED_OK;
}

static puzzled_outcome judge_places(const judge *self, const board *lights, const board *presses)
{
    if (presses->rows != lights->rows || presses->columns != lights->columns)
        return reject(self, "the answer is %u x %u (rows x columns), but the board is %u x %u",
                      presses->rows, presses->columns, lights->rows, lights->columns);
    for (size_t i = 0; !lights->packed && i < board_cell_count(lights); i++) {
        if (board_cell(lights, i) == BOARD_HOLE && board_cell(presses, i))
            return reject(self, "the press at row %zu, column %zu is on a hole",
                          i / lights->columns + 1, i % lights->columns + 1);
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
    board after = replay_presses(game, lights, presses, room);

    uint32_t row, column;
    if (!board_find_other(&after, game->target, &row, &column))
        return PUZZLED_OK;
    if (game->states == 2)
        return reject(self, "the presses leave the light at row %u, column %u %s", row + 1,
                      column + 1, game->target ? "off" : "on");
    return reject(self, "the presses leave the cell at row %u, column %u in state %d, not %d",
                  row + 1, column + 1, board_at(&after, row, column), game->target);
}

static puzzled_outcome judge_boards(judge *self, answer *given)
{
    const puzzled_job *job = self->job;
    uint64_t steps = 0;
    for (board lights = self->task.first;; lights = store_next(&lights)) {
        claim said;
        TRY(answer_next(given, &lights, &said));
        TRY(said.impossible ? judge_impossible(self, &lights, &said)
                            : judge_presses(self, &lights, &said.cells));
        steps += said.steps;
        if (++self->index == self->task.count)
            break;
        if (job->host->should_stop(job))
            return PUZZLED_STOPPED;
    }
    job->host->set_steps(job, steps);
    return PUZZLED_OK;
}

puzzled_outcome check_job(const puzzled_job *job, workspace *memory)
{
    judge self = {job, memory};
    answer given;
    TRY(input_read(&self.task, job, memory));
    job->host->set_format(job, format_name(self.task.format));
    TRY(answer_open(&given, job, memory, &self.task));
    puzzled_outcome outcome = judge_boards(&self, &given);
    answer_close(&given);
    return outcome;
}
