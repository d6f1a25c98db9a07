#include "job.h"

#include "input.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

puzzled_client_request job_request(puzzled_client_kind kind, const arguments *args)
{
    return (puzzled_client_request){.struct_size = sizeof(puzzled_client_request),
                                    .kind = kind,
                                    .timeout_ms = args->timeout_ms,
                                    .plugin = args->operands.items[0],
                                    .options = args->options,
                                    .option_count = args->option_count,
                                    .format = args->format,
                                    .output_format = args->output_format,
                                    .answer_format = args->answer_format,
                                    .seed = args->seed,
                                    .priority = args->priority,
                                    .run_timeout_ms = args->run_timeout_ms,
                                    .tag = args->tag,
                                    .detach = args->given & FLAG_DETACH,
                                    .idempotency_key = args->idempotency_key,
                                    .stop_at = args->stop_at,
                                    .has_stop_at = args->given & FLAG_STOP_AT,
                                    .stop_stalled_ms = args->stop_stalled_ms};
}

/* Returns the memory that the job must keep: the data, or else its complaint. */
static void *read_file(job *self, const char *path, size_t max_bytes, const void **data,
                       size_t *size)
{
    input contents;
    int error = input_read(&contents, path, max_bytes);
    if (!error) {
        *data = contents.data;
        *size = contents.size;
        return contents.data;
    }
    free(contents.data);
    char *cause = input_explain(path, error, &self->refusal);
    bool may_be_puzzle = self->could_be_text && (error == ENOENT || error == ENAMETOOLONG);
    char *complaint =
        formatted("%s%s", cause, may_be_puzzle ? "; to give the puzzle itself, use --text" : "");
    free(cause);
    self->complaint = complaint;
    return complaint;
}

static void read_further_files(further_files *self, size_t max_bytes)
{
    self->items = allocated(calloc(self->paths.count, sizeof *self->items));
    for (size_t i = 0; i < self->paths.count && !self->refusal; i++) {
        const char *path = self->paths.items[i];
        input contents;
        int error = input_read(&contents, path, max_bytes);
        self->items[i] =
            (puzzled_client_file){input_plain_name(path), contents.data, contents.size};
        if (error)
            self->complaint = input_explain(path, error, &self->refusal);
        else
            max_bytes -= contents.size;
    }
}

static void add_further_files(job *self, further_files *further, size_t max_bytes)
{
    if (!further->items)
        read_further_files(further, max_bytes);
    self->request.files = further->items;
    self->request.file_count = further->paths.count;
    self->refusal = further->refusal;
    self->complaint = further->complaint;
}

/* A file's name may hold bytes that the protocol's may not. Its ending is what solvers go by. */
static void name_puzzle(job *self, const char *path)
{
    char *name = self->memory[2] = printable(basename(path));
    if (strcmp(path, "-") != 0 && strlen(name) <= NAME_MAX)
        self->request.puzzle_name = name;
}

void job_read_files(job *self, further_files *further, size_t max_bytes)
{
    puzzled_client_request *request = &self->request;
    const subject *about = &self->about;
    if (max_bytes == 0)
        return;
    if (about->puzzle_file) {
        self->memory[0] =
            read_file(self, about->puzzle_file, max_bytes, &request->puzzle, &request->puzzle_size);
        name_puzzle(self, about->puzzle_file);
    }
    if (about->answer_file && !self->refusal)
        self->memory[1] =
            read_file(self, about->answer_file, max_bytes, &request->answer, &request->answer_size);
    if (further->paths.count > 0 && !self->refusal)
        add_further_files(self, further, max_bytes);
}

size_t job_input_size(const job *self)
{
    size_t size = self->request.puzzle_size + self->request.answer_size;
    for (size_t i = 0; i < self->request.file_count; i++)
        size += self->request.files[i].size;
    return size;
}

void job_close(job *self)
{
    for (size_t i = 0; i < sizeof self->memory / sizeof *self->memory; i++)
        free(self->memory[i]);
}

void further_files_close(further_files *self)
{
    for (size_t i = 0; self->items && i < self->paths.count; i++)
        free((void *)self->items[i].data);
    free(self->items);
    free(self->complaint);
}
