#include "read/input.h"

#include "common/try.h"
#include "read/flip.h"
#include "read/notation.h"
#include "read/opening.h"
#include "read/pbm.h"
#include "read/readings.h"
#include "read/typed_puzzle.h"

static puzzled_outcome read_rows(puzzle *task, const text *source, const notation *style,
                                 workspace *memory)
{
    const puzzled_job *job = source->job;
    reading first = task->format == FORMAT_GRID ? READING_SIZED : READING_CODECHEF;
    reading last = task->format == FORMAT_CODECHEF ? READING_CODECHEF : READING_BARE;
    if (style->header == HEADER_ABSENT)
        first = READING_BARE;
    if (style->header == HEADER_PRESENT && last == READING_BARE)
        last = READING_SIZED;
    if (first > last)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "codechef always has sizes, so it does not go with header=false");

    builder start = {
        .text = *source,
        .symbols = {task->rules.states, .lit = style->on, .hole = style->hole, style->on != 0},
        .variant = !rules_are_classic(&task->rules),
        .store = &memory->boards,
        .joined = &memory->row,
        .level = cpu_best(),
    };
    shelf found;
    TRY(readings_choose(&start, first, last, &found));
    task->format = found.reading == READING_CODECHEF ? FORMAT_CODECHEF : FORMAT_GRID;
    task->count = found.count;
    task->first = store_board(&memory->boards, found.place);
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

/* With letters for both options and a third for off, a row would pass for a title. */
static bool may_have_titles(const notation *style)
{
    return style->on < 'A' || style->hole < 'A';
}

puzzled_outcome input_read(puzzle *task, const puzzled_job *job, workspace *memory)
{
    notation style;
    *task = (puzzle){format_named(job->format, FORMAT_NONE), .count = 1};
    memory->boards.size = 0;
    TRY(rules_read(&task->rules, job, &memory->pattern));
    TRY(notation_read(&style, job, task->rules.states));
    if (task->format == FORMAT_PROTO) {
        TRY(notation_refuse(&style, job, "proto"));
        return typed_puzzle_read(task, job, memory);
    }

    text source;
    format shown;
    TRY(opening_read(&source, job, PUZZLED_IN_PUZZLE, may_have_titles(&style), &shown));
    if (task->format == FORMAT_NONE)
        task->format = shown;
    if (task->format != FORMAT_PBM && task->format != FORMAT_FLIP)
        return read_rows(task, &source, &style, memory);
    TRY(notation_refuse(&style, job, format_name(task->format)));
    return task->format == FORMAT_PBM ? read_pbm(task, &source, memory)
                                      : read_flip(task, &source, memory);
}
