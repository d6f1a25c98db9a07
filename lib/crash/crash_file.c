#include "crash/crash_file.h"

#include "base/amount.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "puzzled crash "
#define FORMAT_VERSION "1"

static const char *const call_names[] = {
    [JOB_SOLVE] = "solve", [JOB_CHECK] = "check", [JOB_GENERATE] = "generate"};

static const struct text_field {
    const char *name;
    size_t offset;
} text_fields[] = {
    {"plugin", offsetof(crash_file, plugin)},
    {"sha256", offsetof(crash_file, sha256)},
    {"settings", offsetof(crash_file, settings)},
    {"backtrace", offsetof(crash_file, backtrace)},
    {"format", offsetof(crash_file, job.format)},
    {"output_format", offsetof(crash_file, job.output_format)},
    {"answer_format", offsetof(crash_file, job.answer_format)},
    {"puzzle_name", offsetof(crash_file, job.puzzle_name)},
};
enum { TEXT_FIELD_COUNT = sizeof text_fields / sizeof *text_fields };

static void write_field(FILE *out, const char *name, const void *bytes, size_t size)
{
    fprintf(out, "%s %zu\n", name, size);
    if (size > 0)
        fwrite(bytes, 1, size, out);
    fputc('\n', out);
}

static void write_text(FILE *out, const char *name, const char *text)
{
    write_field(out, name, text, strlen(text));
}

void crash_file_write(const crash_file *self, FILE *out)
{
    const job_input *job = &self->job;
    fputs(MAGIC FORMAT_VERSION "\n", out);
    for (size_t i = 0; i < TEXT_FIELD_COUNT; i++) {
        const char *text = *(const char *const *)((const char *)self + text_fields[i].offset);
        if (text && *text)
            write_text(out, text_fields[i].name, text);
    }
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, job->seed);
    write_text(out, "call", call_names[job->call]);
    write_text(out, "seed", seed);
    for (size_t i = 0; i < job->option_count; i++) {
        write_text(out, "option", job->options[2 * i]);
        write_text(out, "value", job->options[2 * i + 1]);
    }
    for (size_t i = 0; i < job->file_count; i++) {
        write_text(out, "file", job->files[i].name);
        write_field(out, "data", job->files[i].data, job->files[i].size);
    }
    write_field(out, "puzzle", job->puzzle, job->puzzle_size);
    write_field(out, "answer", job->answer, job->answer_size);
    write_text(out, "end", "");
}

typedef struct field {
    char *name, *bytes; /* both end with a NUL */
    uint64_t size;
} field;

/* Ends the line at `*at` with a NUL, and steps past it. */
static char *take_line(char **at, const char *end)
{
    char *line = *at, *newline = memchr(line, '\n', (size_t)(end - line));
    if (!newline)
        return NULL;
    *newline = '\0';
    *at = newline + 1;
    return line;
}

static bool take_field(field *self, char **at, const char *end)
{
    self->name = take_line(at, end);
    char *space = self->name ? strchr(self->name, ' ') : NULL;
    if (!space || !parse_count(space + 1, 10, &self->size) || self->size >= (uint64_t)(end - *at) ||
        (*at)[self->size] != '\n')
        return false;
    *space = '\0';
    self->bytes = *at;
    self->bytes[self->size] = '\0';
    *at += self->size + 1;
    return true;
}

static bool set_call(job_input *job, const char *name)
{
    for (job->call = JOB_SOLVE; job->call <= JOB_GENERATE; job->call++)
        if (strcmp(name, call_names[job->call]) == 0)
            return true;
    return false;
}

static bool set_field(crash_file *self, const field *next)
{
    job_input *job = &self->job;
    for (size_t i = 0; i < TEXT_FIELD_COUNT; i++)
        if (strcmp(next->name, text_fields[i].name) == 0)
            *(const char **)((char *)self + text_fields[i].offset) = next->bytes;
    if (strcmp(next->name, "call") == 0)
        return set_call(job, next->bytes);
    if (strcmp(next->name, "seed") == 0)
        return parse_count(next->bytes, 10, &job->seed);
    if (strcmp(next->name, "option") == 0) {
        if (job->option_count == JOB_MAX_OPTIONS)
            return false;
        self->lists.options[2 * job->option_count++] = next->bytes;
    } else if (strcmp(next->name, "value") == 0) {
        if (job->option_count == 0)
            return false;
        self->lists.options[2 * job->option_count - 1] = next->bytes;
    } else if (strcmp(next->name, "file") == 0) {
        if (job->file_count == JOB_MAX_FILES)
            return false;
        self->lists.files[job->file_count++] = (puzzled_file){next->bytes, ""};
    } else if (strcmp(next->name, "data") == 0) {
        if (job->file_count == 0)
            return false;
        self->lists.files[job->file_count - 1].data = next->bytes;
        self->lists.files[job->file_count - 1].size = next->size;
    } else if (strcmp(next->name, "puzzle") == 0) {
        job->puzzle = next->bytes;
        job->puzzle_size = next->size;
    } else if (strcmp(next->name, "answer") == 0) {
        job->answer = next->bytes;
        job->answer_size = next->size;
    }
    return true;
}

bool crash_file_read(crash_file *self, char *bytes, size_t size, error_text *why)
{
    *self = (crash_file){.job = {.options = self->lists.options, .files = self->lists.files}};
    char *at = bytes;
    const char *end = bytes + size, *first = take_line(&at, end);
    if (!first || strncmp(first, MAGIC, strlen(MAGIC)) != 0)
        return refuse(why, "it is not a crash file; the daemon writes those to STATE/crashes");
    if (strchr(first, '\r'))
        return refuse(why, "its line ends have been changed; copy it again, as a binary file");
    if (strcmp(first + strlen(MAGIC), FORMAT_VERSION) != 0)
        return refuse(why,
                      "its format is version %.20s, and this program reads version " FORMAT_VERSION
                      "; use the puzzled-run that came with the daemon",
                      first + strlen(MAGIC));

    for (field next = {.name = ""}; strcmp(next.name, "end") != 0;) {
        size_t offset = (size_t)(at - bytes);
        if (!take_field(&next, &at, end) || !set_field(self, &next))
            return refuse(why, "it is damaged or cut short after %zu bytes", offset);
    }
    return self->plugin ? job_input_check_names(&self->job, why)
                        : refuse(why, "it names no plugin");
}
