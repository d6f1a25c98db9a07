#include "host/example.h"

#include <stdlib.h>

job_input example_as_job(const puzzled_plugin *plugin)
{
    return (job_input){.call = JOB_SOLVE,
                       .format = plugin->example_format,
                       .puzzle = plugin->example,
                       .puzzle_size = vtable_example_size(plugin)};
}

bool example_refuse(const host_outlet *outlet, error_text *why)
{
    static report last;
    size_t room = channel_report_room(outlet->max_answer);
    if (!report_read(&last, outlet->record, room, outlet->max_answer))
        return refuse(why, "it overwrote the worker's memory while it solved its example");
    if (*last.message)
        return refuse(why, "it fails on its own example: %s", last.message);
    return refuse(why, "it fails on its own example: solve returned %u, not PUZZLED_OK",
                  last.facts.outcome);
}

bool example_try(const vtable *table, const host_outlet *outlet, nanos time, error_text *why)
{
    if (!table->plugin.example)
        return true;
    job_input parts = example_as_job(&table->plugin);
    parts.deadline = clock_now() + time;
    job_record *job = malloc(job_record_size(&parts));
    if (!job)
        return refuse(why, "it has left no memory for its own example");
    job_record_write(job, &parts);
    uint32_t outcome = host_run_until_deadline(table, job, outlet)->outcome;
    free(job);
    return outcome == PUZZLED_OK || clock_now() >= parts.deadline || example_refuse(outlet, why);
}
