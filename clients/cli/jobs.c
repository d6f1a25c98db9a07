/* solve, check and generate. */
#include "batch.h"
#include "commands.h"

#include <inttypes.h>
#include <sodium/randombytes.h>
#include <stdlib.h>
#include <string.h>

static exit_status check_stdin_is_read_once(const arguments *args)
{
    size_t count = 0;
    for (size_t i = 1; i < args->operands.count; i++)
        count += strcmp(args->operands.items[i], "-") == 0;
    return count > 1 ? complain(EXIT_USAGE, "only one file can be -, the standard input") : EXIT_OK;
}

exit_status command_solve(session *daemon, const arguments *args)
{
    if (check_stdin_is_read_once(args) != EXIT_OK)
        return EXIT_USAGE;
    puzzled_client_request request = job_request(PUZZLED_CLIENT_SOLVE, args);
    size_t count = args->operands.count - 1;
    if (count == 0)
        return batch_run(daemon, &(subject){&request, "-"}, 1);

    subject *jobs = allocated(calloc(count, sizeof *jobs));
    for (size_t i = 0; i < count; i++)
        jobs[i] = (subject){&request, args->operands.items[i + 1]};
    exit_status status = batch_run(daemon, jobs, count);
    free(jobs);
    return status;
}

exit_status command_check(session *daemon, const arguments *args)
{
    if (check_stdin_is_read_once(args) != EXIT_OK)
        return EXIT_USAGE;
    puzzled_client_request request = job_request(PUZZLED_CLIENT_CHECK, args);
    subject job = {&request, args->operands.items[1], args->operands.items[2]};
    return batch_run(daemon, &job, 1);
}

exit_status command_generate(session *daemon, const arguments *args)
{
    puzzled_client_request request = job_request(PUZZLED_CLIENT_GENERATE, args);
    bool is_random = !(args->given & FLAG_SEED);
    if (is_random)
        request.seed = randombytes_random();
    exit_status status = batch_run(daemon, &(subject){&request}, 1);
    if (status == EXIT_OK && is_random && !daemon->json)
        complain(EXIT_OK, "to make this puzzle again, use --seed %" PRIu64, request.seed);
    return status;
}
