/* A plugin that uses what ABI 1.1 added, each with an effect that a client sees. */
#include <puzzled/plugin.h>

static const puzzled_setup *setup;

static puzzled_outcome init(const puzzled_setup *given)
{
    setup = given;
    return PUZZLED_HAS(setup, cache_dir) && PUZZLED_HAS(setup->host, time_left) ? PUZZLED_OK
                                                                                : PUZZLED_FAILED;
}

static puzzled_outcome solve(const puzzled_job *job)
{
    job->host->print(job, "%s\n%s\n%f", setup->data_dir, setup->cache_dir ? setup->cache_dir : "",
                     job->host->time_left(job));
    return PUZZLED_OK;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI, .name = "later", .version = "1.1", .solve = solve, .init = init};
    return &plugin;
}
