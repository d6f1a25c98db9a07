/* A plugin that uses every field and service of ABI 1.0, each with an effect that a client sees. */
#include <puzzled/plugin.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *data_dir;

static puzzled_outcome init(const puzzled_setup *setup)
{
    data_dir = setup->data_dir;
    setup->host->log_line("host ABI %u", setup->host->abi_major);
    return PUZZLED_OK;
}

static void fini(void)
{
    puts("frozen fini");
}

static puzzled_outcome wait_for_stop(const puzzled_job *job)
{
    while (!job->host->should_stop(job))
        job->host->progress(job, 0.25, "a %s", "quarter");
    return PUZZLED_STOPPED;
}

static puzzled_outcome solve(const puzzled_job *job)
{
    const puzzled_host *host = job->host;
    if (strcmp(job->puzzle, "wait") == 0)
        return wait_for_stop(job);
    if (strncmp(job->puzzle, "end ", 4) == 0)
        return host->fail(job, (puzzled_outcome)atoi(job->puzzle + 4), "as %s", "asked");

    host->write(job, job->puzzle, job->puzzle_size);
    host->print(job, " %s %s %s %zu", job->format, job->output_format, host->option(job, "second"),
                job->max_output);
    *host->reserve(job, 8) = '!';
    host->commit(job, 1);
    host->set_format(job, "bytes");
    host->set_steps(job, UINT64_C(1) << 40);
    host->set_optimal(job, true);
    host->set_detail(job, "data", "%s", data_dir);
    host->warn(job, "warning %d", 1);
    return PUZZLED_OK;
}

static puzzled_outcome check(const puzzled_job *job)
{
    return job->host->fail_at(job, PUZZLED_INVALID_INPUT, PUZZLED_IN_ANSWER, 2, job->answer_size,
                              "%s as %s", job->answer, job->answer_format);
}

static puzzled_outcome generate(const puzzled_job *job)
{
    job->host->print(job, "%llu", (unsigned long long)job->seed);
    return PUZZLED_OK;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_format formats[] = {
        {"text", PUZZLED_FORMAT_READ | PUZZLED_FORMAT_WRITE, "words"},
        {"bytes", PUZZLED_FORMAT_WRITE | PUZZLED_FORMAT_BINARY, "no words"},
        {NULL, 0, NULL},
    };
    static const puzzled_option options[] = {
        {"first", NULL, NULL},
        {"second", "2", "a number"},
        {NULL, NULL, NULL},
    };
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "frozen",
        .version = "1.0",
        .summary = "as it was",
        .formats = formats,
        .options = options,
        .example = "a\0b",
        .example_size = 3,
        .example_format = "text",
        .schema = "syntax = \"proto3\";",
        .solve = solve,
        .check = check,
        .generate = generate,
        .init = init,
        .fini = fini,
    };
    return &plugin;
}
