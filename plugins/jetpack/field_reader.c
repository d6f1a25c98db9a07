#include "jetpack/field_reader.h"

#include "common/json_input.h"
#include "common/message.h"
#include "common/option.h"
#include "common/try.h"
#include "jetpack.pb-c.h"
#include "jetpack/field_json.h"
#include "jetpack/field_text.h"

static puzzled_outcome read_text(field_memory *self, const puzzled_job *job, uint32_t on,
                                 field *course, format_id *format)
{
    text source;
    titles skipped;
    alphabet symbols = field_text_alphabet(on, *format);
    TRY(text_open(&source, job, PUZZLED_IN_PUZZLE));
    TRY(titles_skip(&skipped, &source, &symbols, NULL, json_input_starts));
    if (*format == FORMAT_UNKNOWN && json_input_starts(text_skip_space(source.at)))
        *format = FORMAT_JSON;
    if (*format != FORMAT_JSON)
        return field_text_read(self, &source, &skipped, &symbols, course, format);
    titles_warn(&skipped);
    return field_json_read(self, &source, course);
}

static puzzled_outcome take_columns(field_memory *self, const puzzled_job *job,
                                    const Puzzled__Jetpack__V1__Puzzle *puzzle, field *course)
{
    if (puzzle->n_columns > FIELD_MAX_COLUMNS)
        return PUZZLED_TOO_LARGE;
    if (puzzle->n_columns == 0)
        return job->host->fail(job, PUZZLED_INVALID_INPUT, "found no columns, expected at least 1");
    if (puzzle->start_row > FIELD_ROWS)
        return job->host->fail(job, PUZZLED_INVALID_INPUT, "start_row: found %u, expected 1 to 10",
                               puzzle->start_row);
    const char *name = format_merge_start(&course->start, puzzle->start_row, puzzle->start_column,
                                          puzzle->start_on);
    if (name)
        return job->host->fail(job, PUZZLED_UNSUPPORTED, "%s: " FORMAT_TWO_STARTS, name);
    player start = course->start;
    if (start.column < puzzle->n_columns && puzzle->columns[start.column] >> start.height & 1)
        return job->host->fail(job, PUZZLED_INVALID_INPUT, FIELD_BLOCKED_START,
                               FIELD_ROWS - start.height, start.column + 1);
    uint16_t *open = scratch_reserve(&self->open, puzzle->n_columns * sizeof *open);
    if (!open)
        return PUZZLED_OUT_OF_MEMORY;
    for (size_t i = 0; i < puzzle->n_columns; i++) {
        if (puzzle->columns[i] > FIELD_ALL_ROWS)
            return job->host->fail(job, PUZZLED_INVALID_INPUT,
                                   "columns[%zu]: found %u, expected a mask from 0 to 1023", i,
                                   puzzle->columns[i]);
        open[i] = (uint16_t)(puzzle->columns[i] ^ FIELD_ALL_ROWS);
    }
    *course = (field){puzzle->n_columns, open, start};
    return PUZZLED_OK;
}

static puzzled_outcome read_proto(field_memory *self, const puzzled_job *job, field *course)
{
    /* Twice what the widest field needs, for encoders that send the list in many parts. */
    const size_t memory_limit = 2 * sizeof(uint32_t) * FIELD_MAX_COLUMNS;
    message puzzle;
    puzzled_outcome outcome = message_read(&puzzle, job, PUZZLED_IN_PUZZLE,
                                           &puzzled__jetpack__v1__puzzle__descriptor, memory_limit);
    if (outcome == PUZZLED_OK)
        outcome = take_columns(self, job, puzzle.root, course);
    message_release(&puzzle);
    if (outcome == PUZZLED_TOO_LARGE)
        return job->host->fail(job, outcome, FIELD_TOO_WIDE ", or a long list that is not packed");
    return outcome;
}

puzzled_outcome field_read(field_memory *self, const puzzled_job *job, field *course,
                           format_id *format)
{
    *format = format_named(job->format, FORMAT_UNKNOWN);
    uint32_t on = 0;
    TRY(option_symbol(job, "on", &on));
    uint64_t columns = 0;
    TRY(option_integer(job, "columns", 1, FIELD_MAX_COLUMNS, &columns));
    course->columns = columns;
    TRY(format_start(job, &course->start));
    TRY(*format == FORMAT_PROTO ? read_proto(self, job, course)
                                : read_text(self, job, on, course, format));
    if (on && (*format == FORMAT_PROTO || *format == FORMAT_JSON))
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "the option on is for coci and toggle, but the puzzle is %s",
                               format_list[*format].name);
    if (columns && columns != course->columns)
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "the field has %zu columns, but the option columns asks for %zu",
                               course->columns, (size_t)columns);
    if (course->start.column >= course->columns)
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "start_column: found %zu, expected one of the field's %zu columns",
                               course->start.column + 1, course->columns);
    return PUZZLED_OK;
}
