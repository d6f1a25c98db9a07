#include "read/typed_answer.h"

#include "common/try.h"
#include "messages.h"
#include "read/tally.h"
#include "read/typed_board.h"

puzzled_outcome typed_answer_open(message *self, const puzzled_job *job, size_t count)
{
    TRY(message_read(self, job, PUZZLED_IN_ANSWER, PB_DESCRIPTOR(answer), PB_MAX_MEMORY));
    size_t given = ((const pb_answer *)self->root)->n_solutions;
    if (given == count)
        return PUZZLED_OK;
    message_release(self);
    return job->host->fail(job, PUZZLED_WRONG_ANSWER,
                           "found %zu solutions in the answer, expected %zu: one for each board",
                           given, count);
}

static puzzled_outcome count_presses(const pb_solution *given, const puzzled_job *job, size_t index,
                                     tally *counts)
{
    for (uint64_t i = 0; i < given->n_presses; i++) {
        uint64_t row = given->presses[i]->row, column = given->presses[i]->column;
        const char *fault = tally_add(counts, row, column);
        if (!fault)
            continue;
        tally_point_at(job, i + 1, row, column);
        return job->host->fail(job, PUZZLED_WRONG_ANSWER, TALLY_BAD_PRESS, i + 1, index + 1, row,
                               column, fault);
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_button_presses(const pb_solution *given, const puzzled_job *job,
                                           size_t index, const rules *game, board_list *memory,
                                           claim *said)
{
    typed_board source = {index + 1, "button_presses", given->n_button_presses,
                          given->button_presses};
    uint8_t *cells;
    said->cells = (board){1, game->buttons};
    TRY(typed_board_read(&source, job, &said->cells, game->states, memory, &cells));
    said->cells.cells = cells;
    said->steps = board_sum(&said->cells);
    return PUZZLED_OK;
}

puzzled_outcome typed_answer_read(const message *self, const puzzled_job *job, size_t index,
                                  const rules *game, const board *lights, board_list *memory,
                                  claim *said)
{
    const pb_solution *given = ((const pb_answer *)self->root)->solutions[index];
    bool has_positions = given->n_presses || given->presses_bitmap.len;
    bool has_presses = has_positions || given->n_button_presses;
    bool has_proof = given->n_proof || given->proof_bitmap.len;
    if (given->impossible ? has_presses : has_proof)
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "solution %zu: expected either presses, or impossible with or "
                               "without a proof",
                               index + 1);
    if (game->buttons ? has_positions : given->n_button_presses)
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "solution %zu: expected button_presses if the rules have buttons, "
                               "and only then",
                               index + 1);
    said->impossible = given->impossible;
    if (game->buttons && !given->impossible)
        return read_button_presses(given, job, index, game, memory, said);

    if (has_proof || given->presses_bitmap.len) {
        typed_board source = has_proof ? (typed_board){index + 1, "weights", given->n_proof,
                                                       given->proof, given->proof_bitmap}
                                       : (typed_board){index + 1, "presses", given->n_presses, NULL,
                                                       given->presses_bitmap};
        uint8_t *cells;
        said->cells = (board){lights->rows, lights->columns, game->states == 2};
        TRY(typed_board_read(&source, job, &said->cells, game->states, memory, &cells));
        said->cells.cells = cells;
        said->steps = has_proof ? 0 : board_sum(&said->cells);
    } else if (!given->impossible) {
        tally counts;
        if (!tally_begin(&counts, game, lights, memory))
            return PUZZLED_OUT_OF_MEMORY;
        TRY(count_presses(given, job, index, &counts));
        said->cells = counts.presses;
        said->steps = given->n_presses;
    }
    return PUZZLED_OK;
}
