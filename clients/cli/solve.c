/* solve, check, generate and fetch: the commands whose jobs are named on the command line. */
#include "commands.h"
#include "input.h"
#include "output_dir.h"
#include "pipeline.h"

#include <inttypes.h>
#include <sodium/randombytes.h>
#include <stdlib.h>
#include <string.h>

/* Jobs that are one request, with another operand or seed for each. */
typedef struct series {
    puzzled_client_request request;
    const char *const *operands;
    const char *answer_file;
    uint64_t count;
    uint64_t made;
} series;

static bool read_file(job *next, const char *path, size_t max_bytes, const void **data,
                      size_t *size)
{
    if (!path || max_bytes == 0)
        return true;
    input contents;
    int error = input_read(&contents, path, max_bytes);
    if (error) {
        free(contents.data);
        contents = (input){.data = input_explain(path, error, &next->refusal)};
        next->complaint = contents.data;
    }
    next->memory[next->memory[0] ? 1 : 0] = contents.data;
    *data = contents.data;
    *size = contents.size;
    return !error;
}

static source_state next_in_series(void *state, job *next, size_t max_bytes)
{
    series *self = state;
    if (self->made == self->count)
        return SOURCE_ENDED;
    puzzled_client_request *request = &next->request;
    *request = self->request;
    if (request->kind == PUZZLED_CLIENT_GENERATE)
        request->seed += self->made;
    else if (request->kind == PUZZLED_CLIENT_FETCH)
        request->ticket = self->operands[self->made];
    else
        next->about.puzzle_file = self->operands[self->made];
    self->made++;
    next->about.answer_file = self->answer_file;
    if (read_file(next, next->about.puzzle_file, max_bytes, &request->puzzle,
                  &request->puzzle_size))
        read_file(next, self->answer_file, max_bytes, &request->answer, &request->answer_size);
    return SOURCE_READY;
}

static exit_status check_stdin_is_read_once(const arguments *args)
{
    size_t count = 0;
    for (size_t i = 1; i < args->operands.count; i++)
        count += strcmp(args->operands.items[i], "-") == 0;
    return count > 1 ? complain(EXIT_USAGE, "only one file can be -, the standard input") : EXIT_OK;
}

static exit_status run(session *daemon, const arguments *args, series *jobs)
{
    if (check_stdin_is_read_once(args) != EXIT_OK)
        return EXIT_USAGE;
    if (args->idempotency_key && (!jobs->request.detach || jobs->count > 1))
        return complain(EXIT_USAGE, "--idempotency-key names one job, and needs --detach");
    /* As from a shell variable that is not set. The library would make up a key. */
    if (args->idempotency_key && !*args->idempotency_key)
        return complain(EXIT_USAGE, "--idempotency-key is empty");
    if (args->output_dir && jobs->request.detach)
        return complain(EXIT_USAGE, "--detach gives tickets, so there is nothing for --output-dir");
    if (args->output_dir && output_dir_prepare(args->output_dir, &jobs->request, jobs->operands,
                                               jobs->operands ? jobs->count : 0) != EXIT_OK)
        return EXIT_USAGE;
    return pipeline_run(daemon, &(source){next_in_series, jobs, .count = jobs->count,
                                          .is_stream = !jobs->operands && jobs->count > 1,
                                          .output_dir = args->output_dir});
}

exit_status command_solve(session *daemon, const arguments *args)
{
    static const char *const standard_input[] = {"-"};
    bool has_files = args->operands.count > 1;
    series jobs = {.request = job_request(PUZZLED_CLIENT_SOLVE, args),
                   .operands = has_files ? args->operands.items + 1 : standard_input,
                   .count = has_files ? args->operands.count - 1 : 1};
    return run(daemon, args, &jobs);
}

exit_status command_check(session *daemon, const arguments *args)
{
    series jobs = {.request = job_request(PUZZLED_CLIENT_CHECK, args),
                   .operands = args->operands.items + 1,
                   .answer_file = args->operands.items[2],
                   .count = 1};
    return run(daemon, args, &jobs);
}

exit_status command_generate(session *daemon, const arguments *args)
{
    series jobs = {.request = job_request(PUZZLED_CLIENT_GENERATE, args),
                   .count = args->count ? args->count : 1};
    bool is_random = !(args->given & FLAG_SEED);
    if (is_random && args->idempotency_key)
        return complain(EXIT_USAGE, "--idempotency-key needs --seed, or each run is another job");
    if (is_random)
        jobs.request.seed = randombytes_random();
    exit_status status = run(daemon, args, &jobs);
    if (status == EXIT_OK && is_random && !daemon->json)
        complain(EXIT_OK, "to make %s again, use --seed %" PRIu64,
                 jobs.count > 1 ? "these puzzles" : "this puzzle", jobs.request.seed);
    return status;
}

exit_status command_fetch(session *daemon, const arguments *args)
{
    bool waits = args->given & FLAG_WAIT;
    if (args->timeout_ms && !waits)
        return complain(EXIT_USAGE, "--timeout bounds the time that fetch waits, and needs --wait");
    uint32_t wait_ms = args->timeout_ms ? args->timeout_ms : PUZZLED_CLIENT_WAIT_FOREVER;
    series jobs = {.request = {.struct_size = sizeof jobs.request,
                               .kind = PUZZLED_CLIENT_FETCH,
                               .wait_ms = waits ? wait_ms : 0},
                   .operands = args->operands.items,
                   .count = args->operands.count};
    return run(daemon, args, &jobs);
}
