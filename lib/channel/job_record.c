#include "channel/job_record.h"

#include <puzzled/plugin.h>
#include <string.h>

static size_t string_size(const char *string)
{
    return string ? strlen(string) + 1 : 1;
}

size_t job_record_strings_size(const job_input *parts)
{
    size_t size = string_size(parts->format) + string_size(parts->output_format) +
                  string_size(parts->answer_format);
    for (size_t i = 0; i < 2 * parts->option_count; i++)
        size += string_size(parts->options[i]);
    return size;
}

size_t job_record_size(const job_input *parts)
{
    return job_record_size_with(parts, job_record_strings_size(parts));
}

size_t job_record_size_with(const job_input *parts, size_t strings_size)
{
    size_t size = sizeof(job_record) + strings_size + parts->puzzle_size + PUZZLED_INPUT_PADDING;
    if (parts->answer_size > 0)
        size += parts->answer_size + PUZZLED_INPUT_PADDING;
    return (size + 7) & ~(size_t)7;
}

static char *put_string(char *at, const char *string)
{
    return stpcpy(at, string ? string : "") + 1;
}

static char *put_input(char *at, const void *input, size_t size)
{
    if (size > 0)
        memcpy(at, input, size);
    memset(at + size, 0, PUZZLED_INPUT_PADDING);
    return at + size + PUZZLED_INPUT_PADDING;
}

static void put_inputs(job_record *self, const job_input *parts)
{
    self->size = job_record_size_with(parts, self->strings_size);
    self->seed = parts->seed;
    self->puzzle_size = parts->puzzle_size;
    self->answer_size = parts->answer_size;
    memset((char *)self + self->size - 8, 0, 8); /* what rounds the size up */
    char *at = put_input(self->strings + self->strings_size, parts->puzzle, parts->puzzle_size);
    if (parts->answer_size > 0)
        put_input(at, parts->answer, parts->answer_size);
}

void job_record_write_like(job_record *self, const job_record *model, const job_input *parts)
{
    memcpy(self, model, sizeof *model + model->strings_size);
    put_inputs(self, parts);
}

void job_record_write(job_record *self, const job_input *parts)
{
    *self = (job_record){
        .deadline = parts->deadline,
        .run_limit = parts->run_limit,
        .option_count = (uint16_t)parts->option_count,
        .call = (uint8_t)parts->call,
        .want_progress = parts->want_progress,
    };
    char *at = put_string(self->strings, parts->format);
    at = put_string(at, parts->output_format);
    at = put_string(at, parts->answer_format);
    for (size_t i = 0; i < 2 * parts->option_count; i++)
        at = put_string(at, parts->options[i]);
    self->strings_size = (uint32_t)(at - self->strings);
    put_inputs(self, parts);
}

const char *job_record_puzzle(const job_record *self)
{
    return self->strings + self->strings_size;
}

/* An empty answer shares the puzzle's padding. */
const char *job_record_answer(const job_record *self)
{
    const char *padding = job_record_puzzle(self) + self->puzzle_size;
    return self->answer_size > 0 ? padding + PUZZLED_INPUT_PADDING : padding;
}

bool job_record_is_sound(const job_record *self, size_t room)
{
    if (room < sizeof *self || self->puzzle_size > room || self->answer_size > room ||
        self->call > JOB_GENERATE || self->option_count > JOB_MAX_OPTIONS)
        return false;
    job_input sizes = {.puzzle_size = self->puzzle_size, .answer_size = self->answer_size};
    if (self->size > room || self->size != job_record_size_with(&sizes, self->strings_size))
        return false;
    size_t strings = 0;
    for (size_t i = 0; i < self->strings_size; i++)
        strings += self->strings[i] == '\0';
    return strings == 3 + 2 * (size_t)self->option_count;
}

const char *job_record_next_string(const char **at)
{
    const char *string = *at;
    *at += *string ? strlen(string) + 1 : 1;
    return string;
}

void job_record_read(const job_record *self, job_input *parts,
                     const char *options[2 * JOB_MAX_OPTIONS])
{
    *parts = (job_input){
        .call = self->call,
        .seed = self->seed,
        .options = options,
        .option_count = self->option_count,
        .puzzle = job_record_puzzle(self),
        .puzzle_size = self->puzzle_size,
        .answer = job_record_answer(self),
        .answer_size = self->answer_size,
    };
    const char *at = self->strings;
    parts->format = job_record_next_string(&at);
    parts->output_format = job_record_next_string(&at);
    parts->answer_format = job_record_next_string(&at);
    for (size_t i = 0; i < 2 * parts->option_count; i++)
        options[i] = job_record_next_string(&at);
}
