/* A plugin that uses what ABI 1.2 added, each with an effect that a client sees. */
#include <puzzled/plugin.h>

static puzzled_outcome solve(const puzzled_job *job)
{
    const puzzled_host *host = job->host;
    if (!PUZZLED_HAS(job, file_count) || !PUZZLED_HAS(host, save) || job->file_count != 2)
        return PUZZLED_FAILED;
    const puzzled_file *second = &job->files[1];
    host->print(job, "%lu %s %s %s %lu [%s] %lu %d %d", (unsigned long)job->threads,
                job->puzzle_name, second->name, second->data, (unsigned long)second->size,
                job->checkpoint, (unsigned long)job->checkpoint_size, host->should_save(job),
                host->save(job, "x", 1));
    host->set_objective(job, 2.5, 4, PUZZLED_MAXIMIZE);
    host->publish(job);
    return PUZZLED_GAVE_UP;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_option options[] = {{"threads", "2", "cores"}, {0}};
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI, .name = "latest", .version = "1.2", .options = options, .solve = solve};
    return &plugin;
}
