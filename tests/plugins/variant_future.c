/* A plugin as it would be built with the header of ABI 1.7, where every struct has grown. */
#include <puzzled/plugin.h>

#include <stdlib.h>

typedef struct future_host {
    size_t struct_size;
    char known[sizeof(puzzled_host) - sizeof(size_t)];
    void (*new_service)(void);
} future_host;

typedef struct future_format {
    puzzled_format known;
    const char *new_field;
} future_format;

typedef struct future_option {
    puzzled_option known;
    const char *new_fields[3];
} future_option;

typedef struct future_plugin {
    puzzled_plugin known;
    void (*new_calls[4])(void);
} future_plugin;

enum { NEW_FLAG = 1 << 20 };

static puzzled_outcome solve(const puzzled_job *job)
{
    const future_host *host = (const future_host *)job->host;
    job->host->print(job, "%s %s, log_line %d, new_service %d", job->host->option(job, "left"),
                     job->host->option(job, "right"), PUZZLED_HAS(job->host, log_line),
                     PUZZLED_HAS(host, new_service));
    return PUZZLED_OK;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const future_format formats[] = {
        {{"first", PUZZLED_FORMAT_READ | NEW_FLAG, "one"}, "new"},
        {{"second", PUZZLED_FORMAT_WRITE, "two"}, "new"},
        {{NULL}},
    };
    static const future_option options[] = {
        {{"left", "l", "one"}, {"new", "new", "new"}},
        {{"right", "r", "two"}, {"new", "new", "new"}},
        {{NULL}},
    };
    static const future_plugin plugin = {
        .known = {.abi = {1, 7, sizeof plugin, sizeof *formats, sizeof *options},
                  .name = "future",
                  .version = "1",
                  .formats = &formats->known,
                  .options = &options->known,
                  .solve = solve},
        .new_calls = {abort, abort, abort, abort},
    };
    return &plugin.known;
}
