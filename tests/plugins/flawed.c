/*
 * A plugin for test-plugin to find fault with. It adds up numbers, and is sound unless the file
 * flawed.d/flaw names one of the flaws below.
 */
#include <puzzled/plugin.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char flaw[64];
static void *volatile kept;

static bool has(const char *name)
{
    return strcmp(flaw, name) == 0;
}

static puzzled_outcome init(const puzzled_setup *setup)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/flaw", setup->data_dir);
    FILE *file = fopen(path, "r");
    if (file) {
        flaw[fread(flaw, 1, sizeof flaw - 1, file)] = '\0';
        fclose(file);
    }
    return PUZZLED_OK;
}

static bool add_up(const char *text, size_t size, unsigned long *sum)
{
    *sum = 0;
    if (size == 0 || strspn(text, "0123456789 \n") != size)
        return false;
    for (char *end;; text = end) {
        *sum += strtoul(text, &end, 10);
        if (end == text)
            return true;
    }
}

static void misuse_memory(const puzzled_job *job)
{
    static int jobs;
    if (has("leaks 4 MB") || has("leaks 2 kB"))
        kept = malloc(has("leaks 4 MB") ? 4 << 20 : 2 << 10);
    if (has("leaks files"))
        open("/dev/null", O_RDONLY);
    if (has("builds a table") && ++jobs == 20)
        kept = malloc(100 << 20);
    if (has("wears out") && ++jobs == 50)
        abort();
    if (has("reads past a block") && job->puzzle_size == 0) {
        kept = calloc(8, 1);
        job->host->set_steps(job, ((unsigned char *)kept)[8]);
    }
}

static puzzled_outcome solve(const puzzled_job *job)
{
    const puzzled_host *host = job->host;
    misuse_memory(job);
    if ((has("tries a socket") || has("needs a socket")) && close(socket(AF_UNIX, SOCK_DGRAM, 0)) &&
        has("needs a socket"))
        return host->fail(job, PUZZLED_FAILED, "no socket");
    if ((has("crashes on writing hex") && strcmp(job->output_format, "hex") == 0) ||
        (has("crashes on reading list") && strcmp(job->format, "list") == 0))
        abort();

    unsigned long sum, modulus = strtoul(host->option(job, "modulus"), NULL, 10);
    if (modulus == 0 && has("crashes on option 0"))
        abort();
    while (modulus == 1 && has("hangs on option 1"))
        pause();
    if (modulus == 0 || !add_up(job->puzzle, job->puzzle_size, &sum))
        return PUZZLED_INVALID_INPUT;
    if (!has("never asks") && host->should_stop(job))
        return PUZZLED_STOPPED;

    static unsigned long first_sum;
    if (!first_sum)
        first_sum = sum;
    if (has("keeps its first answer"))
        sum = first_sum;
    if (has("ignores the puzzle"))
        sum = 60;
    host->print(job, strcmp(job->output_format, "hex") ? "%lu\n" : "%lx\n", sum % modulus);
    return PUZZLED_OK;
}

static puzzled_outcome check(const puzzled_job *job)
{
    unsigned long sum, claim, modulus = strtoul(job->host->option(job, "modulus"), NULL, 10);
    if (has("accepts anything"))
        return PUZZLED_OK;
    if (modulus == 0 || !add_up(job->puzzle, job->puzzle_size, &sum) ||
        !add_up(job->answer, job->answer_size, &claim))
        return PUZZLED_INVALID_INPUT;
    return claim == sum % modulus || has("accepts any number") ? PUZZLED_OK : PUZZLED_WRONG_ANSWER;
}

static puzzled_outcome generate(const puzzled_job *job)
{
    job->host->print(job, "%d 7\n", (int)(job->seed % 1000));
    return PUZZLED_OK;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_format formats[] = {
        {"decimal", PUZZLED_FORMAT_READ | PUZZLED_FORMAT_WRITE},
        {"list", PUZZLED_FORMAT_READ},
        {"hex", PUZZLED_FORMAT_WRITE},
        {NULL},
    };
    static const puzzled_option options[] = {{"modulus", "1000003"}, {NULL}};
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "flawed",
        .version = "1",
        .formats = formats,
        .options = options,
        .example = "10 20 30\n",
        .solve = solve,
#ifndef ONLY_SOLVE
        .check = check,
        .generate = generate,
#endif
        .init = init,
    };
    return &plugin;
}
