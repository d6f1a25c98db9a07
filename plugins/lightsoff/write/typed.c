#include "write/typed.h"

#include <stdlib.h>

#include "common/message.h"
#include "messages.h"
#include "write/walk.h"

/* Each of these fills in a field, with memory that it returns for the caller to free. NULL means
 * that there was none. */

static void *fill_bitmap(ProtobufCBinaryData *field, const board *cells)
{
    field->len = bitmap_size(cells->rows, cells->columns);
    field->data = malloc(field->len);
    if (field->data)
        board_pack(cells, field->data);
    return field->data;
}

static void *fill_numbers(uint32_t **field, size_t *count, const board *cells)
{
    *count = board_cell_count(cells);
    uint32_t *next = *field = malloc(*count * sizeof **field);
    for (uint32_t row = 0; next && row < cells->rows; row++) {
        for (uint32_t column = 0; column < cells->columns; column++)
            *next++ = board_at(cells, row, column);
    }
    return *field;
}

static void *fill_presses(pb_solution *typed, const board *presses, size_t steps)
{
    pb_position *positions = malloc(steps * (sizeof(pb_position) + sizeof(pb_position *)) + 1);
    if (!positions)
        return NULL;
    typed->presses = (pb_position **)(positions + steps);
    for (uint32_t row = 0; row < presses->rows; row++) {
        walk along = {presses, row};
        for (uint32_t column; walk_next(&along, &column);) {
            pb_position *next = &positions[typed->n_presses];
            *next = (pb_position)PB(POSITION__INIT);
            next->row = row + 1;
            next->column = column + 1;
            typed->presses[typed->n_presses++] = next;
        }
    }
    return positions;
}

static void *fill_solution(pb_solution *typed, const puzzle *task, const solution *found)
{
    bool as_bitmap = task->as_bitmaps;
    const solver_result *result = &found->result;
    if (result->has_nullity) {
        typed->optional_nullity_case = PB(SOLUTION__OPTIONAL_NULLITY_NULLITY);
        typed->nullity = result->nullity;
    }
    if (result->status != SOLVER_SOLVED) {
        typed->impossible = true;
        return as_bitmap ? fill_bitmap(&typed->proof_bitmap, &found->cells)
                         : fill_numbers(&typed->proof, &typed->n_proof, &found->cells);
    }
    typed->steps = result->steps;
    typed->optimal = result->optimal;
    if (task->rules.buttons)
        return fill_numbers(&typed->button_presses, &typed->n_button_presses, &found->cells);
    return as_bitmap ? fill_bitmap(&typed->presses_bitmap, &found->cells)
                     : fill_presses(typed, &found->cells, result->steps);
}

puzzled_outcome typed_write_solution(writer *out, const puzzle *task, const solution *found,
                                     size_t room, size_t *size)
{
    const puzzled_job *job = out->job;
    if (!task->as_bitmaps && found->result.status == SOLVER_SOLVED &&
        found->result.steps > PB_MAX_PRESSES)
        return job->host->fail(job, PUZZLED_TOO_LARGE,
                               "the solution has %" PRIu64 " presses, but a typed list may have "
                               "8,000,000; send the board as a bitmap, or ask for pbm",
                               found->result.steps);

    /* Messages that follow each other merge, so each board is written as an Answer of its own. */
    pb_solution typed = PB(SOLUTION__INIT), *list = &typed;
    pb_answer whole = PB(ANSWER__INIT);
    whole.n_solutions = 1;
    whole.solutions = &list;
    void *memory = fill_solution(&typed, task, found);
    if (!memory)
        return PUZZLED_OUT_OF_MEMORY;
    *size = protobuf_c_message_get_packed_size(&whole.base);
    if (*size <= room) {
        protobuf_c_message_pack(&whole.base, (uint8_t *)writer_room(out, *size));
        out->at += *size;
    }
    free(memory);
    return PUZZLED_OK;
}

static void fill_rules(pb_rules *typed, pb_mask *mask, const rules *game)
{
    typed->wrap = game->wrap;
    typed->states = game->states;
    typed->target = game->target;
    if (game->press != PRESS_MASK) {
        typed->press_case = PB(RULES__PRESS_PATTERN);
        typed->pattern = (Puzzled__Lightsoff__V1__Pattern)game->press;
        return;
    }
    typed->press_case = PB(RULES__PRESS_MASK);
    typed->mask = mask;
    mask->rows = game->mask.rows;
    mask->columns = game->mask.columns;
    mask->n_cells = board_cell_count(&game->mask);
    for (size_t i = 0; i < mask->n_cells; i++)
        mask->cells[i] = game->mask.cells[i];
}

puzzled_outcome typed_write_puzzle(const puzzled_job *job, const puzzle *task)
{
    const board *lights = &task->first;
    pb_board typed = PB(BOARD__INIT), *list = &typed;
    typed.rows = lights->rows;
    typed.columns = lights->columns;
    void *memory = task->as_bitmaps ? fill_bitmap(&typed.bitmap, lights)
                                    : fill_numbers(&typed.cells, &typed.n_cells, lights);
    if (!memory)
        return PUZZLED_OUT_OF_MEMORY;

    protobuf_c_boolean mask_cells[RULES_MAX_MASK_CELLS];
    pb_mask mask = PB(MASK__INIT);
    mask.cells = mask_cells;
    pb_rules game = PB(RULES__INIT);
    fill_rules(&game, &mask, &task->rules);
    const board *targets = &task->rules.targets;
    if (targets->cells && !fill_numbers(&game.targets, &game.n_targets, targets)) {
        free(memory);
        return PUZZLED_OUT_OF_MEMORY;
    }

    pb_puzzle whole = PB(PUZZLE__INIT);
    whole.n_boards = 1;
    whole.boards = &list;
    bool are_default = rules_are_classic(&task->rules) && !task->rules.target && !targets->cells;
    whole.rules = are_default ? NULL : &game;
    message_write(job, &whole.base);
    free(game.targets);
    free(memory);
    return PUZZLED_OK;
}
