/* A long search in miniature. It counts to a goal, publishes each step and saves checkpoints.
 *
 * Its puzzle is "GOAL MICROSECONDS CHECKPOINT ANSWER": the time for a step, and the bytes to add to
 * each checkpoint and answer. With no bytes for a checkpoint, it saves none. */

#include <puzzled/plugin.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char filler(long step, size_t place)
{
    return (char)((size_t)step + place / 4099);
}

static void save(const puzzled_job *job, long step, size_t size)
{
    char *bytes = malloc(size);
    if (!bytes)
        abort();
    for (size_t i = 0; i < size; i++)
        bytes[i] = filler(step, i);
    memcpy(bytes, &step, sizeof step);
    job->host->save(job, bytes, size);
    free(bytes);
}

/* -1 unless every byte is as it was saved. */
static long step_in(const char *checkpoint, size_t size, size_t expected)
{
    long step;
    if (size != expected)
        return -1;
    memcpy(&step, checkpoint, sizeof step);
    for (size_t i = sizeof step; i < size; i++)
        if (checkpoint[i] != filler(step, i))
            return -1;
    return step;
}

static void write_answer(const puzzled_job *job, long step, size_t padding)
{
    char text[32];
    job->host->write(job, text, (size_t)snprintf(text, sizeof text, "%ld", step));
    memset(job->host->reserve(job, padding), ' ', padding);
    job->host->commit(job, padding);
    job->host->set_objective(job, (double)step, NAN, PUZZLED_MAXIMIZE);
}

static puzzled_outcome solve(const puzzled_job *job)
{
    char *at = (char *)job->puzzle;
    long goal = strtol(at, &at, 10), pause = strtol(at, &at, 10);
    size_t saved = strtoul(at, &at, 10), padding = strtoul(at, &at, 10);
    long step = job->checkpoint_size ? step_in(job->checkpoint, job->checkpoint_size, saved) : 0;
    fprintf(stderr, "from %ld\n", step);
    while (step < goal) {
        write_answer(job, ++step, padding);
        job->host->publish(job);
        bool must_stop = job->host->should_stop(job);
        if (saved > 0 && job->host->should_save(job))
            save(job, step, saved);
        if (must_stop)
            return PUZZLED_STOPPED;
        usleep((useconds_t)pause);
    }
    write_answer(job, step, padding);
    return PUZZLED_OK;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "climber",
        .version = "VERSION-ONE",
        .summary = "Counts to a goal, and keeps its work",
        .example = "1 0 0 0\n",
        .solve = solve,
    };
    return &plugin;
}
