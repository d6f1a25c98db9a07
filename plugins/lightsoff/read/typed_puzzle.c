#include "read/typed_puzzle.h"

#include "common/message.h"
#include "common/try.h"
#include "messages.h"
#include "read/typed_board.h"

#define INVALID(job, ...) (job)->host->fail(job, PUZZLED_INVALID_INPUT, __VA_ARGS__)

static puzzled_outcome read_mask(rules *game, const pb_mask *given, const puzzled_job *job,
                                 scratch *memory)
{
    if (given->n_cells > RULES_MAX_MASK_CELLS)
        return INVALID(job, "rules.mask: expected a mask of at most 10,000 cells");
    uint8_t *cells = scratch_reserve(memory, given->n_cells);
    if (!cells)
        return PUZZLED_OUT_OF_MEMORY;
    board mask = {given->rows, given->columns, false, cells};
    if (given->n_cells != board_cell_count(&mask))
        return INVALID(job, "rules.mask: found %zu cells, expected %zu for %u x %u", given->n_cells,
                       board_cell_count(&mask), mask.rows, mask.columns);
    for (size_t i = 0; i < given->n_cells; i++)
        cells[i] = given->cells[i] != 0;
    const char *expected = rules_set_mask(game, &mask);
    return expected ? INVALID(job, "rules.mask: expected %s", expected) : PUZZLED_OK;
}

static puzzled_outcome read_matrix(rules *game, ProtobufCBinaryData given, const puzzled_job *job,
                                   scratch *memory)
{
    if (game->wrap)
        return job->host->fail(job, PUZZLED_UNSUPPORTED, "rules.matrix does not go with wrap");
    if (given.len == 0)
        return INVALID(job, "rules.matrix is empty");
    uint8_t *matrix = scratch_reserve(memory, given.len);
    if (!matrix)
        return PUZZLED_OUT_OF_MEMORY;
    game->press = PRESS_MATRIX;
    game->matrix = memcpy(matrix, given.data, given.len);
    return PUZZLED_OK;
}

static puzzled_outcome read_rules(rules *game, const pb_rules *given, const puzzled_job *job,
                                  scratch *memory)
{
    if (!rules_are_classic(game))
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "the puzzle has its own rules, so it does not go with the options "
                               "wrap, press and states");
    uint32_t states = given->states ? given->states : 2;
    if (states < 2 || states > SOLVER_MAX_STATES)
        return INVALID(job, "rules.states: found %u, expected 2 to %d", states, SOLVER_MAX_STATES);
    if (given->target >= states)
        return INVALID(job, "rules.target: found %u, expected 0 to %u", given->target, states - 1);
    game->states = (uint8_t)states;
    game->target = (uint8_t)given->target;
    game->wrap = given->wrap;

    if (given->n_buttons && (given->press_case || given->wrap))
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "rules.buttons does not go with another press or with wrap");
    if (given->n_targets && given->target)
        return INVALID(job, "rules.targets does not go with rules.target");
    if (given->press_case == PB(RULES__PRESS_MASK))
        return read_mask(game, given->mask, job, memory);
    if (given->press_case == PB(RULES__PRESS_MATRIX))
        return read_matrix(game, given->matrix, job, memory);
    if ((unsigned)given->pattern >= PRESS_MASK)
        return INVALID(job, "rules.pattern: found %d, expected a Pattern", (int)given->pattern);
    rules_set_pattern(game, (press)given->pattern);
    return PUZZLED_OK;
}

static puzzled_outcome check_shape(const board *shape, size_t number, const pb_puzzle *given,
                                   const rules *game, const puzzled_job *job)
{
    uint64_t rows = shape->rows, columns = shape->columns;
    if (rows == 0 || columns == 0)
        return INVALID(job, "board %zu: expected rows and columns from 1 up", number);
    const pb_board *first = given->boards[0];
    if (given->rules && (given->rules->n_buttons || given->rules->n_targets) &&
        (rows != first->rows || columns != first->columns))
        return INVALID(job, "board %zu: with buttons or targets, expected the size of board 1",
                       number);
    bool is_wired = given->rules && given->rules->n_buttons;
    const char *limit = board_limit(rows, columns, is_wired || !rules_are_plain(game, shape));
    if (limit)
        return job->host->fail(job, PUZZLED_TOO_LARGE, "board %zu: " BOARD_TOO_LARGE, number, rows,
                               columns, limit);
    size_t matrix_size = rules_matrix_size(rows * columns, rows * columns);
    if (given->rules && game->matrix && given->rules->matrix.len != matrix_size)
        return INVALID(job, "rules.matrix: found %zu bytes, expected %zu for board %zu",
                       given->rules->matrix.len, matrix_size, number);
    return PUZZLED_OK;
}

static puzzled_outcome add_board(puzzle *task, const pb_puzzle *whole, size_t index,
                                 const puzzled_job *job, board_list *boards)
{
    const pb_board *given = whole->boards[index];
    const rules *game = &task->rules;
    board shape = {given->rows, given->columns, game->states == 2 && given->n_holes == 0};
    typed_board source = {index + 1, "cells", given->n_cells, given->cells, given->bitmap};
    uint8_t *cells;
    TRY(check_shape(&shape, index + 1, whole, game, job));
    TRY(typed_board_read(&source, job, &shape, game->states, boards, &cells));
    task->as_bitmaps |= given->bitmap.len > 0;

    for (size_t i = 0; i < given->n_holes; i++) {
        uint32_t row = given->holes[i]->row, column = given->holes[i]->column;
        if (row - 1 >= shape.rows || column - 1 >= shape.columns)
            return INVALID(job,
                           "board %zu: the hole at row %u, column %u is outside the board, whose "
                           "rows and columns count from 1",
                           index + 1, row, column);
        cells[(row - 1) * shape.columns + column - 1] = BOARD_HOLE;
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_buttons(puzzle *task, const pb_rules *given, const puzzled_job *job,
                                    scratch *memory)
{
    size_t cells = board_cell_count(&task->first);
    if (given->n_buttons > RULES_MAX_BUTTONS)
        return job->host->fail(job, PUZZLED_TOO_LARGE,
                               "rules.buttons: found %zu, but there may be at most 2,500",
                               given->n_buttons);
    uint8_t *matrix = rules_set_buttons(&task->rules, (uint32_t)given->n_buttons, cells, memory);
    if (!matrix)
        return PUZZLED_OUT_OF_MEMORY;
    for (size_t button = 0; button < given->n_buttons; button++) {
        for (size_t i = 0; i < given->buttons[button]->n_lights; i++) {
            uint32_t light = given->buttons[button]->lights[i];
            if (light - 1 >= cells || !rules_wire(matrix, cells, button, light - 1))
                return INVALID(job,
                               "button %zu: found light %u, expected lights from 1 to %zu, each "
                               "only once",
                               button + 1, light, cells);
        }
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_targets(puzzle *task, const pb_rules *given, const puzzled_job *job,
                                    board_list *memory)
{
    rules *game = &task->rules;
    typed_board source = {1, "targets", given->n_targets, given->targets};
    board shape = {task->first.rows, task->first.columns, game->states == 2};
    uint8_t *cells;
    memory->size = 0;
    TRY(typed_board_read(&source, job, &shape, game->states, memory, &cells));
    shape.cells = cells;
    game->targets = shape;
    return PUZZLED_OK;
}

static puzzled_outcome read_message(puzzle *task, const pb_puzzle *given, const puzzled_job *job,
                                    workspace *memory)
{
    if (given->n_boards == 0)
        return INVALID(job, "the puzzle has no boards");
    if (given->rules)
        TRY(read_rules(&task->rules, given->rules, job, &memory->pattern));
    for (size_t i = 0; i < given->n_boards; i++)
        TRY(add_board(task, given, i, job, &memory->boards));
    task->count = given->n_boards;
    task->first = board_list_at(&memory->boards, 0);
    task->has_target = given->rules;
    if (given->rules && given->rules->n_buttons)
        TRY(read_buttons(task, given->rules, job, &memory->pattern));
    if (given->rules && given->rules->n_targets)
        TRY(read_targets(task, given->rules, job, &memory->targets));
    return PUZZLED_OK;
}

puzzled_outcome typed_puzzle_read(puzzle *task, const puzzled_job *job, workspace *memory)
{
    message given;
    TRY(message_read(&given, job, PUZZLED_IN_PUZZLE, PB_DESCRIPTOR(puzzle), PB_MAX_MEMORY));
    puzzled_outcome outcome = read_message(task, given.root, job, memory);
    message_release(&given);
    return outcome;
}
