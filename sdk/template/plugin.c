/*
 * A plugin for puzzled. Until you put your own puzzle here, it splits a number into two factors:
 * the puzzle "91" has the answer "7 13". <puzzled/plugin.h> is the reference.
 */
#include <puzzled/plugin.h>

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/* Reads a text that holds just `count` numbers, each at least 2. Inputs come from strangers and
 * may be any bytes, but a NUL always follows them. */
static bool read_numbers(const char *text, size_t size, long long *numbers, int count)
{
    const char *at = text;
    for (int i = 0; i < count; i++) {
        char *end;
        errno = 0;
        numbers[i] = strtoll(at, &end, 10);
        if (errno != 0 || numbers[i] < 2)
            return false;
        at = end;
    }
    while (isspace((unsigned char)*at))
        at++;
    return at == text + size;
}

/* The outcome becomes the client's status. `fail` adds a message, and returns the outcome. */
static puzzled_outcome refuse_puzzle(const puzzled_job *job)
{
    return job->host->fail(job, PUZZLED_INVALID_INPUT, "expected one number from 2 to 2^63 - 1");
}

static puzzled_outcome solve(const puzzled_job *job)
{
    const puzzled_host *host = job->host;
    long long number;
    if (!read_numbers(job->puzzle, job->puzzle_size, &number, 1))
        return refuse_puzzle(job);

    for (long long factor = 2; factor <= number / factor; factor++) {
        /* True at the deadline and after a cancel. A job that carries on is killed. */
        if (host->should_stop(job))
            return PUZZLED_STOPPED;
        if (number % factor == 0) {
            host->print(job, "%lld %lld\n", factor, number / factor);
            return PUZZLED_OK;
        }
    }
    return host->fail(job, PUZZLED_UNSOLVABLE, "%lld is a prime", number);
}

/* Optional: judges an answer, which need not be the one that solve would give. */
static puzzled_outcome check(const puzzled_job *job)
{
    long long number, factors[2];
    if (!read_numbers(job->puzzle, job->puzzle_size, &number, 1))
        return refuse_puzzle(job);
    if (!read_numbers(job->answer, job->answer_size, factors, 2))
        return job->host->fail(job, PUZZLED_INVALID_INPUT, "expected two factors of at least 2");
    if (number % factors[0] != 0 || number / factors[0] != factors[1])
        return job->host->fail(job, PUZZLED_WRONG_ANSWER, "their product is not %lld", number);
    return PUZZLED_OK;
}

/* Optional: writes a solvable puzzle. The same seed must give the same puzzle. */
static puzzled_outcome generate(const puzzled_job *job)
{
    long long first = 2 + (long long)(job->seed % 997), second = 2 + (long long)(job->seed % 1009);
    job->host->print(job, "%lld\n", first * second);
    return PUZZLED_OK;
}

/* The one symbol that a plugin exports. `puzzlectl plugins` shows what it says. */
const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "@NAME@", /* the library's file must have this name, and ".so" */
        .version = "0.1",
        .summary = "Splits a number into two factors",
        .example = "91\n",
        .solve = solve,
        .check = check,
        .generate = generate,
    };
    return &plugin;
}
