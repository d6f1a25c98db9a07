/*
 * A search to watch, stop, resume and compare. The puzzle is "FROM TO": each number from the first
 * down to the second is an answer, and the last is the best. The option `flaw` makes it unsound.
 */
#include <puzzled/plugin.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST = 9999 };

static bool has(const puzzled_job *job, const char *flaw)
{
    return strstr(job->host->option(job, "flaw"), flaw) != NULL;
}

static bool read_range(const puzzled_job *job, long *from, long *to)
{
    char *middle, *end;
    *from = strtol(job->puzzle, &middle, 10);
    *to = strtol(middle, &end, 10);
    return end > middle && labs(*from) <= LARGEST && labs(*to) <= LARGEST;
}

static void write_answer(const puzzled_job *job, long number)
{
    job->host->print(job, "%ld\n", number);
    job->host->set_objective(job, (double)number, NAN, PUZZLED_MINIMIZE);
}

/* Returns false if the job is to stop. */
static bool pause_at(const puzzled_job *job, long number)
{
    if (*job->host->option(job, "slow"))
        usleep(10000);
    bool stops = job->host->should_stop(job);
    if (job->host->should_save(job))
        job->host->save(job, &number, sizeof number);
    return !stops;
}

static puzzled_outcome solve(const puzzled_job *job)
{
    long from, to;
    if (!read_range(job, &from, &to))
        return PUZZLED_INVALID_INPUT;
    if (from < to || (has(job, "calls 13 unsolvable") && from == 13))
        return PUZZLED_UNSOLVABLE;
    if (job->checkpoint_size == sizeof from)
        memcpy(&from, job->checkpoint, sizeof from);
    to += has(job, "stops short") || (has(job, "resumes badly") && job->checkpoint_size > 0);
    to -= has(job, "goes too far");
    if (*job->host->option(job, "say"))
        fputs(job->host->option(job, "say"), stderr);

    for (long number = from; number >= to; number--) {
        write_answer(job, number + (has(job, "publishes nonsense") && number > to ? LARGEST : 0));
        job->host->publish(job);
        if (!pause_at(job, number))
            return PUZZLED_STOPPED;
    }
    if (has(job, "crashes"))
        abort();
    while (has(job, "never proves") && from > 20 && usleep(1000) == 0)
        if (job->host->should_stop(job))
            return PUZZLED_STOPPED;
    job->host->set_optimal(job, true);
    return PUZZLED_OK;
}

static puzzled_outcome check(const puzzled_job *job)
{
    char *end;
    long from, to, number = strtol(job->answer, &end, 10);
    if (!read_range(job, &from, &to) || end == job->answer)
        return PUZZLED_INVALID_INPUT;
    if (number < to || number > from)
        return job->host->fail(job, PUZZLED_WRONG_ANSWER, "%ld is out of range", number);
    return PUZZLED_OK;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_option options[] = {{"flaw", ""}, {"slow", ""}, {"say", ""}, {NULL}};
    static const puzzled_plugin plugin = {.abi = PUZZLED_ABI,
                                          .name = "countdown",
                                          .version = "1",
                                          .options = options,
                                          .example = "3 1\n",
                                          .solve = solve,
                                          .check = check};
    return &plugin;
}
