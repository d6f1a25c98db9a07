/* A member for races, which serves under many names through `library`. Its puzzle has a line
 * "NAME: STEP, STEP, ..." for each, and $NAME says which is its own. */

#include <puzzled/plugin.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *name(void)
{
    return getenv("NAME") ? getenv("NAME") : "";
}

/* False if it is asked to stop first. An empty path is never there. */
static bool await_file(const puzzled_job *job, const char *path)
{
    while (access(path, F_OK) != 0) {
        if (job->host->should_stop(job))
            return false;
        job->host->progress(job, 0.5, "waiting");
        usleep(1000);
    }
    return true;
}

static void publish(const puzzled_job *job, const char *value, puzzled_sense sense)
{
    job->host->print(job, "%s %s", name(), value);
    job->host->set_objective(job, strtod(value, NULL), NAN, sense);
    job->host->publish(job);
}

static puzzled_outcome take_step(const puzzled_job *job, const char *verb, const char *rest)
{
    if (strcmp(verb, "await") == 0)
        return await_file(job, rest) ? PUZZLED_OK : PUZZLED_STOPPED;
    if (strcmp(verb, "unsolvable") == 0)
        return PUZZLED_UNSOLVABLE;
    if (strcmp(verb, "invalid") == 0)
        return job->host->fail_at(job, PUZZLED_INVALID_INPUT, PUZZLED_IN_PUZZLE, 2, 3, "no good");
    if (strcmp(verb, "crash") == 0)
        abort();
    while (strcmp(verb, "hang") == 0)
        pause();
    if (strcmp(verb, "say") == 0)
        job->host->print(job, "%s", rest);
    else if (strcmp(verb, "depth") == 0)
        job->host->print(job, "%s", job->host->option(job, "depth"));
    else if (strcmp(verb, "log") == 0)
        job->host->log_line("%s", rest);
    else if (strcmp(verb, "optimal") == 0)
        job->host->set_optimal(job, true);
    else
        publish(job, rest,
                strcmp(verb, "min") == 0   ? PUZZLED_MINIMIZE
                : strcmp(verb, "max") == 0 ? PUZZLED_MAXIMIZE
                                           : PUZZLED_SENSE_UNKNOWN);
    return PUZZLED_OK;
}

static puzzled_outcome solve(const puzzled_job *job)
{
    char label[80], line[4096];
    snprintf(label, sizeof label, "%s: ", name());
    const char *own = strstr(job->puzzle, label);
    own = own ? own + strlen(label) : "await";
    snprintf(line, sizeof line, "%.*s", (int)strcspn(own, "\n"), own);
    puzzled_outcome outcome = PUZZLED_OK;
    for (char *steps = line, *step; outcome == PUZZLED_OK && (step = strsep(&steps, ","));) {
        step += *step == ' ';
        const char *verb = strsep(&step, " ");
        outcome = take_step(job, verb, step ? step : "");
    }
    return outcome;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_option options[] = {{"depth", "is only shown", "1"}, {NULL}};
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI, .name = "racer", .version = "1", .options = options, .solve = solve};
    return &plugin;
}
