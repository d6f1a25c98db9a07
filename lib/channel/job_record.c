#include "channel/job_record.h"

#include "base/amount.h"

#include <string.h>
#include <sys/param.h>

static bool check_name(const char *name, error_text *why)
{
    bool is_plain =
        *name && strlen(name) <= 255 && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        is_plain &= *at != '/' && *at >= ' ' && *at != 0x7f;
    return is_plain || refuse(why,
                              "\"%.300s\" is no plain file name; it needs 1 to 255 bytes, with "
                              "no folder and no control character",
                              name);
}

bool job_input_check_names(const job_input *parts, error_text *why)
{
    const char *puzzle = parts->puzzle_name ? parts->puzzle_name : "";
    if (*puzzle && !check_name(puzzle, why))
        return false;
    for (size_t i = 0; i < parts->file_count; i++) {
        const char *name = parts->files[i].name;
        if (!check_name(name, why))
            return false;
        bool is_taken = strcmp(name, puzzle) == 0;
        for (size_t earlier = 0; earlier < i; earlier++)
            is_taken |= strcmp(name, parts->files[earlier].name) == 0;
        if (is_taken)
            return refuse(why, "two of the job's files are named \"%s\"", name);
    }
    return true;
}

static size_t string_size(const char *string)
{
    return string ? strlen(string) + 1 : 1;
}

size_t job_record_strings_size(const job_input *parts)
{
    size_t size = string_size(parts->format) + string_size(parts->output_format) +
                  string_size(parts->answer_format) + string_size(parts->puzzle_name);
    for (size_t i = 0; i < 2 * parts->option_count; i++)
        size += string_size(parts->options[i]);
    return size;
}

static size_t files_size(const job_input *parts)
{
    size_t size = 0;
    for (size_t i = 0; i < parts->file_count; i++)
        size += sizeof(uint32_t) + string_size(parts->files[i].name) + parts->files[i].size + 1;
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
    return (size + files_size(parts) + 7) & ~(size_t)7;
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

static char *put_file(char *at, const puzzled_file *file)
{
    uint32_t size = (uint32_t)file->size;
    at = put_string(mempcpy(at, &size, sizeof size), file->name);
    if (size > 0)
        memcpy(at, file->data, size);
    at[size] = '\0';
    return at + size + 1;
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
        at = put_input(at, parts->answer, parts->answer_size);
    for (size_t i = 0; i < parts->file_count; i++)
        at = put_file(at, &parts->files[i]);
}

void job_record_write_like(job_record *self, const job_record *model, const job_input *parts)
{
    memcpy(self, model, offsetof(job_record, strings) + model->strings_size);
    put_inputs(self, parts);
}

void job_record_write(job_record *self, const job_input *parts)
{
    *self = (job_record){
        .deadline = parts->deadline,
        .run_limit = parts->run_limit,
        .option_count = (uint16_t)parts->option_count,
        .files_size = (uint32_t)files_size(parts),
        .file_count = (uint8_t)parts->file_count,
        .call = (uint8_t)parts->call,
        .want_progress = parts->want_progress,
        .want_log = parts->want_log,
    };
    char *at = put_string(self->strings, parts->format);
    at = put_string(at, parts->output_format);
    at = put_string(at, parts->answer_format);
    at = put_string(at, parts->puzzle_name);
    for (size_t i = 0; i < 2 * parts->option_count; i++)
        at = put_string(at, parts->options[i]);
    self->strings_size = (uint32_t)(at - self->strings);
    put_inputs(self, parts);
}

const char *job_record_puzzle_name(const job_record *self)
{
    const char *at = self->strings;
    for (int formats = 0; formats < 3; formats++)
        job_record_next_string(&at);
    return at;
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

bool job_record_read_files(const job_record *self, puzzled_file files[JOB_MAX_FILES])
{
    const char *at = job_record_answer(self) + self->answer_size + PUZZLED_INPUT_PADDING;
    const char *end = at + self->files_size;
    for (size_t i = 0; i < self->file_count; i++) {
        uint32_t size;
        if ((size_t)(end - at) < sizeof size)
            return false;
        memcpy(&size, at, sizeof size);
        const char *name = at + sizeof size, *nul = memchr(name, '\0', (size_t)(end - name));
        if (!nul || size >= (size_t)(end - nul) - 1)
            return false;
        files[i] = (puzzled_file){name, nul + 1, size};
        at = files[i].data + size + 1;
    }
    return at == end;
}

bool job_record_is_sound(const job_record *self, size_t room)
{
    if (room < sizeof *self || self->puzzle_size > room || self->answer_size > room ||
        self->call > JOB_GENERATE || self->option_count > JOB_MAX_OPTIONS ||
        self->file_count > JOB_MAX_FILES)
        return false;
    job_input sizes = {.puzzle_size = self->puzzle_size, .answer_size = self->answer_size};
    size_t rest = (size_t)self->strings_size + self->files_size;
    if (self->size > room || self->size != job_record_size_with(&sizes, rest))
        return false;
    size_t strings = 0;
    for (size_t i = 0; i < self->strings_size; i++)
        strings += self->strings[i] == '\0';
    puzzled_file files[JOB_MAX_FILES];
    return strings == 4 + 2 * (size_t)self->option_count && job_record_read_files(self, files);
}

const char *job_record_next_string(const char **at)
{
    const char *string = *at;
    *at += *string ? strlen(string) + 1 : 1;
    return string;
}

void job_record_read(const job_record *self, job_input *parts, job_lists *lists)
{
    *parts = (job_input){
        .call = self->call,
        .seed = self->seed,
        .options = lists->options,
        .files = lists->files,
        .file_count = self->file_count,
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
    parts->puzzle_name = job_record_next_string(&at);
    for (size_t i = 0; i < 2 * parts->option_count; i++)
        lists->options[i] = job_record_next_string(&at);
    job_record_read_files(self, lists->files);
}

uint32_t job_threads_asked(const char *value)
{
    uint64_t count;
    return value && parse_count(value, 10, &count) && count > 0 ? MIN(count, UINT32_MAX) : 1;
}
