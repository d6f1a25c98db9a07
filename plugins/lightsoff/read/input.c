#include "read/input.h"

#include "common/try.h"
#include "read/flip.h"
#include "read/json_puzzle.h"
#include "read/opening.h"
#include "read/pbm.h"
#include "read/readings.h"
#include "read/target.h"
#include "read/typed_puzzle.h"

static puzzled_outcome read_rows(puzzle *task, const text *source, const titles *skipped,
                                 workspace *memory)
{
    const puzzled_job *job = source->job;
    unsigned ways = (task->format == FORMAT_GRID ? 0 : READING_CODECHEF) |
                    (task->format == FORMAT_CODECHEF ? 0 : ~READING_CODECHEF);
    if (task->style.header != HEADER_AUTO)
        ways &=
            task->style.header == HEADER_ABSENT ? READING_BARE : READING_CODECHEF | READING_SIZED;
    if (!ways)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "codechef always has sizes, so it does not go with header=false");

    builder start;
    board_range found;
    builder_open(&start, source, &task->style, task->rules.states, &memory->boards, memory);
    start.variant = !rules_are_classic(&task->rules);
    start.style.above = skipped;
    TRY(readings_choose(&start, ways, &found));
    task->format = found.reading == READING_CODECHEF ? FORMAT_CODECHEF : FORMAT_GRID;
    task->count = found.count;
    task->first = board_list_at(&memory->boards, found.place);
    if (found.reading != READING_BARE) {
        titles_warn(skipped);
        return PUZZLED_OK;
    }
    grid_warn(source, &start.style, &found.last);
    notation_warn_of_square(&task->style, job, &task->first);
    return PUZZLED_OK;
}

static puzzled_outcome read_pbm(puzzle *task, text *source, workspace *memory)
{
    const puzzled_job *job = source->job;
    if (task->rules.states > 2)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "pbm holds only two states; give the board as a grid");
    task->as_bitmaps = true;
    return pbm_read(source, !rules_are_classic(&task->rules), &memory->boards, &memory->row,
                    &task->first);
}

static puzzled_outcome read_flip(puzzle *task, text *source, workspace *memory)
{
    const puzzled_job *job = source->job;
    if (!rules_are_classic(&task->rules))
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "a Flip ID says what each press does, so it does not go with the "
                               "options wrap, press and states");
    return flip_read(source, memory, task);
}

#define WRONG_SIZE                                                                                 \
    "the board is %u x %u (rows x columns), but the options size, rows and columns ask for "       \
    "%" PRIu64 " x %" PRIu64

/* `source` is at the start of the boards, or is NULL for a typed puzzle. */
static puzzled_outcome check_sizes(const puzzle *task, const puzzled_job *job, const text *source)
{
    const notation *style = &task->style;
    board lights = task->first;
    for (size_t i = 1; notation_fits(style, &lights); i++, lights = board_list_next(&lights)) {
        if (i == task->count || !(style->rows || style->columns))
            return PUZZLED_OK;
    }
    uint64_t rows = style->rows ? style->rows : lights.rows;
    uint64_t columns = style->columns ? style->columns : lights.columns;
    if (source)
        return text_fail(source, PUZZLED_INVALID_INPUT, text_skip_space(source->at), WRONG_SIZE,
                         lights.rows, lights.columns, rows, columns);
    return job->host->fail(job, PUZZLED_INVALID_INPUT, WRONG_SIZE, lights.rows, lights.columns,
                           rows, columns);
}

static puzzled_outcome read_text(puzzle *task, const puzzled_job *job, workspace *memory)
{
    text source;
    titles skipped;
    format shown;
    TRY(opening_read(&source, job, PUZZLED_IN_PUZZLE, &task->style, task->rules.states, &skipped,
                     &shown));
    if (task->format == FORMAT_NONE)
        task->format = shown;
    if (task->format == FORMAT_NONE || task->format == FORMAT_GRID ||
        task->format == FORMAT_CODECHEF) {
        TRY(read_rows(task, &source, &skipped, memory));
    } else {
        text rest = source;
        titles_warn(&skipped);
        TRY(notation_refuse(&task->style, job, format_name(task->format)));
        TRY(task->format == FORMAT_PBM    ? read_pbm(task, &rest, memory)
            : task->format == FORMAT_FLIP ? read_flip(task, &rest, memory)
                                          : json_puzzle_read(task, &rest, memory));
    }
    return check_sizes(task, job, &source);
}

puzzled_outcome input_read(puzzle *task, const puzzled_job *job, workspace *memory)
{
    *task = (puzzle){format_named(job->format, FORMAT_NONE), .count = 1};
    memory->boards.size = 0;
    TRY(rules_read(&task->rules, job, &memory->pattern));
    TRY(notation_read(&task->style, job, task->rules.states));
    if (task->format == FORMAT_LIST)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "list holds presses and no board; name it with --to or "
                               "--answer-format");
    if (task->format == FORMAT_PROTO) {
        TRY(notation_refuse(&task->style, job, "proto"));
        TRY(typed_puzzle_read(task, job, memory));
        TRY(check_sizes(task, job, NULL));
    } else {
        TRY(read_text(task, job, memory));
    }
    return target_read(task, job, &task->style, memory);
}
