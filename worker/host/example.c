#include "host/example.h"

#include <stdlib.h>

job_input example_as_job(const puzzled_plugin *plugin)
{
    return (job_input){.call = JOB_SOLVE,
                       .format = plugin->example_format,
                       .puzzle = plugin->example,
                       .puzzle_size = vtable_example_size(plugin)};
}

/* The report of the last call, and whether that was the check. */
static report last;
static bool is_checking;

static bool read_report(const host_outlet *outlet, error_text *why)
{
    size_t room = channel_report_room(outlet->max_answer);
    return report_read(&last, outlet->record, room, outlet->max_answer) ||
           refuse(why, "it overwrote the worker's memory while it solved its example");
}

bool example_refuse(const host_outlet *outlet, error_text *why)
{
    if (!read_report(outlet, why))
        return false;
    error_text_set(why, is_checking ? "its own check does not accept its answer to its example: "
                                    : "it fails on its own example: ");
    if (last.facts.outcome == PUZZLED_STOPPED)
        error_text_append(why, "it ran out of time; give a smaller one, or raise load_timeout");
    else if (*last.message)
        error_text_append(why, "%s", last.message);
    else if (last.facts.outcome == PUZZLED_WRONG_ANSWER)
        error_text_append(why, "the answer is wrong");
    else if (last.facts.outcome == PUZZLED_UNSOLVABLE)
        error_text_append(why, "it calls it unsolvable");
    else
        error_text_append(why, "it returned %u, not PUZZLED_OK", last.facts.outcome);
    return false;
}

/* Leaves the report in `last`. */
static bool run(const vtable *table, const host_outlet *outlet, job_input parts, nanos time,
                error_text *why)
{
    parts.deadline = clock_now() + time;
    job_record *job = malloc(job_record_size(&parts));
    if (!job)
        return refuse(why, "it has left no memory for its own example");
    job_record_write(job, &parts);
    is_checking = parts.call == JOB_CHECK;
    host_run_until_deadline(table, job, outlet);
    free(job);
    return read_report(outlet, why);
}

static bool solve_and_check(const vtable *table, const host_outlet *outlet, nanos time,
                            error_text *why)
{
    job_input parts = example_as_job(&table->plugin);
    if (!run(table, outlet, parts, time, why))
        return false;
    if (last.facts.outcome != PUZZLED_OK)
        return example_refuse(outlet, why);
    if (!table->plugin.check ||
        (*last.format && !vtable_format(table, last.format, PUZZLED_FORMAT_READ)))
        return true;
    parts.call = JOB_CHECK;
    parts.answer = last.data;
    parts.answer_size = last.facts.data_size;
    parts.answer_format = last.format;
    return run(table, outlet, parts, time, why) &&
           (last.facts.outcome == PUZZLED_OK || example_refuse(outlet, why));
}

/* The example was not written for the defaults of NAME.conf, which may make it unsolvable, slow or
 * the wrong size. So only a failure counts, or a complaint that is about no place in the puzzle. */
static bool try_defaults(const vtable *table, const host_outlet *outlet, nanos time,
                         error_text *why)
{
    if (!run(table, outlet, example_as_job(&table->plugin), time, why))
        return false;
    uint32_t outcome = last.facts.outcome;
    return (outcome != PUZZLED_FAILED && (outcome != PUZZLED_INVALID_INPUT || last.facts.input)) ||
           refuse(why, "it fails on its own example with these [options]: %s", last.message);
}

bool example_try(const vtable *table, const host_outlet *outlet, nanos time, error_text *why)
{
    static vtable own;
    if (!table->plugin.example)
        return true;
    own = *table;
    vtable_reset_defaults(&own);
    bool has_other_defaults = false;
    for (size_t i = 0; i < own.option_count; i++)
        has_other_defaults |= own.options[i].default_value != table->options[i].default_value;
    return solve_and_check(&own, outlet, time, why) &&
           (!has_other_defaults || try_defaults(table, outlet, time / 4, why));
}
