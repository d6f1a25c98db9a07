#include "read/target.h"

#include <stdlib.h>

#include "common/try.h"
#include "read/readings.h"

int target_named(const char *name, uint8_t states)
{
    if (strcmp(name, "off") == 0)
        return 0;
    if (strcmp(name, "on") == 0)
        return states - 1;
    return name[0] >= '0' && name[0] < '0' + states && !name[1] ? name[0] - '0' : -1;
}

/* A target may be written in digits even if the board is not. */
static puzzled_outcome parse_board(const text *source, const notation *style, uint8_t states,
                                   workspace *memory, board *targets)
{
    notation digits = {.hole = style->hole, .rows = style->rows, .columns = style->columns};
    bool is_in_style =
        style->on && strstr(source->at, source->job->host->option(source->job, "on"));
    builder start;
    board_range found;
    memory->targets.size = 0;
    builder_open(&start, source, is_in_style || !strpbrk(source->at, "01") ? style : &digits,
                 states, &memory->targets, memory);
    TRY(readings_choose(&start, READING_BARE, &found));
    *targets = board_list_at(&memory->targets, found.place);
    return PUZZLED_OK;
}

static puzzled_outcome check_fit(const puzzled_job *job, const board *targets, const board *lights)
{
    if (targets->rows != lights->rows || targets->columns != lights->columns)
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "option target: found %u x %u cells (rows x columns), expected the "
                               "board's %u x %u",
                               targets->rows, targets->columns, lights->rows, lights->columns);
    for (size_t i = 0; !targets->packed && i < board_cell_count(targets); i++) {
        if (board_cell(targets, i) == BOARD_HOLE && board_cell(lights, i) != BOARD_HOLE)
            return job->host->fail(job, PUZZLED_INVALID_INPUT,
                                   "option target: found a hole at row %zu, column %zu, where the "
                                   "board has a light",
                                   i / targets->columns + 1, i % targets->columns + 1);
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_board(puzzle *task, const puzzled_job *job, const char *given,
                                  notation style, workspace *memory)
{
    size_t size = strlen(given);
    char *copy = calloc(size + PUZZLED_INPUT_PADDING, 1);
    if (!copy)
        return PUZZLED_OUT_OF_MEMORY;
    text source;
    text_open_option(&source, job, "target", memcpy(copy, given, size + 1));
    style.rows = task->first.rows;
    style.columns = task->first.columns;
    board *targets = &task->rules.targets;
    puzzled_outcome outcome = parse_board(&source, &style, task->rules.states, memory, targets);
    free(copy);
    TRY(outcome);
    board lights = task->first;
    for (size_t i = 1; i < task->count; i++, lights = board_list_next(&lights))
        TRY(check_fit(job, targets, &lights));
    return check_fit(job, targets, &lights);
}

/* A single character or a word was meant as a state. */
static bool is_meant_as_board(const char *given)
{
    size_t size = strlen(given);
    return size > 1 &&
           (strspn(given, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") < size);
}

puzzled_outcome target_read(puzzle *task, const puzzled_job *job, const notation *style,
                            workspace *memory)
{
    rules *game = &task->rules;
    const char *given = job->host->option(job, "target");
    int state = target_named(given, game->states);
    if (state < 0 && !is_meant_as_board(given))
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "option target: found \"%.100s\", expected off, on, a state from 0 "
                               "to %d, or a board such as 111/101/111",
                               given, game->states - 1);
    if (task->has_target && state != 0)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "the puzzle has its own rules, so it does not go with the option "
                               "target");
    if (state < 0)
        return read_board(task, job, given, *style, memory);
    if (!task->has_target)
        game->target = (uint8_t)state;
    return PUZZLED_OK;
}
