/* solve, check and generate: the commands whose jobs are named on the command line. */
#include "commands.h"
#include "output_dir.h"
#include "pipeline.h"

#include <inttypes.h>
#include <sodium/randombytes.h>
#include <stdlib.h>
#include <string.h>

/* Jobs that are one request, with another file or seed for each. */
typedef struct series {
    puzzled_client_request request;
    const char *const *files; /* or NULL */
    const char *answer_file;
    further_files further;
    uint64_t count;
    uint64_t made;
} series;

static source_state next_in_series(void *state, job *next, size_t max_bytes)
{
    series *self = state;
    if (self->made == self->count)
        return SOURCE_ENDED;
    next->request = self->request;
    next->request.seed += self->made;
    next->about.puzzle_file = self->files ? self->files[self->made] : NULL;
    next->about.answer_file = self->answer_file;
    next->about.is_text = self->request.puzzle != NULL;
    next->could_be_text = self->request.kind == PUZZLED_CLIENT_SOLVE;
    self->made++;
    job_read_files(next, &self->further, max_bytes);
    return SOURCE_READY;
}

static exit_status check_stdin_is_read_once(const series *jobs)
{
    size_t count = jobs->answer_file && strcmp(jobs->answer_file, "-") == 0;
    for (size_t i = 0; jobs->files && i < jobs->count; i++)
        count += strcmp(jobs->files[i], "-") == 0;
    for (size_t i = 0; i < jobs->further.paths.count; i++)
        count += strcmp(jobs->further.paths.items[i], "-") == 0;
    return count > 1 ? complain(EXIT_USAGE, "only one file can be -, the standard input") : EXIT_OK;
}

static exit_status run(session *daemon, const arguments *args, series *jobs)
{
    if (check_stdin_is_read_once(jobs) != EXIT_OK)
        return EXIT_USAGE;
    if (args->idempotency_key && (!jobs->request.detach || jobs->count > 1))
        return complain(EXIT_USAGE, "--idempotency-key names one job, and needs --detach");
    /* As from a shell variable that is not set. The library would make up a key. */
    if (args->idempotency_key && !*args->idempotency_key)
        return complain(EXIT_USAGE, "--idempotency-key is empty");
    flag_set for_fetch = args->given & (FLAG_OUTPUT_DIR | FLAG_FOLLOW | FLAG_LOG);
    if (for_fetch && jobs->request.detach)
        return complain(EXIT_USAGE,
                        "--detach gives tickets: give --%s to `puzzlectl fetch` instead",
                        flag_name(for_fetch));
    if (args->output_dir && output_dir_prepare(args->output_dir, &jobs->request, jobs->files,
                                               jobs->files ? jobs->count : 0) != EXIT_OK)
        return EXIT_USAGE;
    return pipeline_run(daemon, &(source){next_in_series, jobs, .count = jobs->count,
                                          .is_stream = !jobs->files && jobs->count > 1,
                                          .output_dir = args->output_dir,
                                          .shows_answers = args->given & FLAG_FOLLOW,
                                          .shows_log = args->given & FLAG_LOG});
}

exit_status command_solve(session *daemon, const arguments *args)
{
    static const char *const standard_input[] = {"-"};
    series jobs = {.request = job_request(PUZZLED_CLIENT_SOLVE, args),
                   .further.paths = args->files,
                   .count = 1};
    if (args->text && args->operands.count > 1)
        return complain(EXIT_USAGE, "--text is the puzzle, so solve takes no FILE; found '%s'",
                        args->operands.items[1]);
    if (args->text) {
        jobs.request.puzzle = args->text;
        jobs.request.puzzle_size = strlen(args->text);
    } else if (args->operands.count > 1) {
        jobs.files = args->operands.items + 1;
        jobs.count = args->operands.count - 1;
    } else {
        jobs.files = standard_input;
    }
    exit_status status = run(daemon, args, &jobs);
    further_files_close(&jobs.further);
    return status;
}

exit_status command_check(session *daemon, const arguments *args)
{
    series jobs = {.request = job_request(PUZZLED_CLIENT_CHECK, args),
                   .files = args->operands.items + 1,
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
