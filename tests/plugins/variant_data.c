/*
 * A plugin that shows what it was started with. It answers "TABLE WORD": the content that
 * NAME.d/sub/table had at init, and $WORD. The puzzle "take" first asks for 300 MiB.
 *
 * $EXAMPLE makes its example "crash", "fail", "hang" or "last" until it is asked to stop. With
 * $WRITES, its init and its jobs append to NAME.d/written.
 */
#include <puzzled/plugin.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *data_dir;
static char table[64] = "none";

static bool is_set(const char *name, const char *value)
{
    const char *found = getenv(name);
    return found && strcmp(found, value) == 0;
}

static void write_to_own_folder(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/written", data_dir);
    FILE *file = getenv("WRITES") ? fopen(path, "a") : NULL;
    if (file) {
        fputc('x', file);
        fclose(file);
    }
}

static puzzled_outcome init(const puzzled_setup *setup)
{
    char path[PATH_MAX];
    data_dir = setup->data_dir;
    snprintf(path, sizeof path, "%s/sub/table", data_dir);
    FILE *file = fopen(path, "r");
    if (file) {
        table[fread(table, 1, sizeof table - 1, file)] = '\0';
        fclose(file);
    }
    write_to_own_folder();
    return strcmp(table, "bad") == 0 ? setup->host->fail(NULL, PUZZLED_FAILED, "a bad table")
                                     : PUZZLED_OK;
}

static puzzled_outcome solve_example(const puzzled_job *job)
{
    if (is_set("EXAMPLE", "crash"))
        abort();
    if (is_set("EXAMPLE", "fail"))
        return job->host->fail(job, PUZZLED_INVALID_INPUT, "no such puzzle");
    while (is_set("EXAMPLE", "hang") || (is_set("EXAMPLE", "last") && !job->host->should_stop(job)))
        usleep(1000);
    return is_set("EXAMPLE", "last") ? PUZZLED_STOPPED : PUZZLED_OK;
}

static puzzled_outcome solve(const puzzled_job *job)
{
    if (strcmp(job->puzzle, "example") == 0)
        return solve_example(job);
    if (strcmp(job->puzzle, "take") == 0) {
        char *volatile block = malloc(300 << 20);
        if (!block)
            return PUZZLED_OUT_OF_MEMORY;
        free(block);
    }
    write_to_own_folder();
    job->host->print(job, "%s %s", table, getenv("WORD") ? getenv("WORD") : "none");
    return PUZZLED_OK;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "shown",
        .version = "1",
        .example = "example",
        .solve = solve,
        .init = init,
    };
    return &plugin;
}
