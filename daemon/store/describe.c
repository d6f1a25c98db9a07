#include "store/describe.h"

#include "base/amount.h"
#include "jobs/selection.h"

#include <inttypes.h>
#include <math.h>

static wire_progress *read_progress(wire_bytes packed, job_description *into)
{
    wire_progress *read = puzzled__v1__progress__unpack(NULL, packed.size, packed.data);
    if (!read)
        return NULL;
    error_text_set(&into->words, "%s", read->note);
    puzzled__v1__progress__init(&into->progress);
    into->progress.fraction = read->fraction;
    into->progress.elapsed_us = read->elapsed_us;
    into->progress.steps = read->steps;
    into->progress.lower_bound = read->lower_bound;
    into->progress.note = into->words.chars;
    puzzled__v1__progress__free_unpacked(read, NULL);
    return &into->progress;
}

/* Why this daemon would not claim the job even with a free core. Empty if it would. */
static void explain_wait(const job_row *row, const char *plugin, const backlogs *here,
                         error_text *reason)
{
    const pool *takers = backlogs_pool(here, plugin);
    job_needs most = takers ? backlogs_limits(here, takers) : (job_needs){0};
    if (row->pause_ms > 0)
        error_text_set(reason, "it runs again in %" PRId64 " s, since %s",
                       (row->pause_ms + 999) / 1000, row->last_loss);
    else if (!takers)
        error_text_set(reason, "it needs a daemon on which %s serves", plugin);
    else if (row->needs.size > most.size)
        error_text_set(reason, "it has %" PRId64 " bytes, and this daemon's --max-request is %s",
                       row->needs.size, format_bytes((uint64_t)most.size).chars);
    else if (row->needs.timeout_ms > most.timeout_ms)
        error_text_set(reason, "its timeout is %g s, and this daemon's max_timeout for %s is %g s",
                       (double)row->needs.timeout_ms / 1000, plugin,
                       (double)most.timeout_ms / 1000);
    else
        *reason->chars = '\0';
}

Puzzled__V1__JobInfo *describe_row(const job_row *row, const runner *running, const char *store_id,
                                   job_description *into)
{
    Puzzled__V1__JobInfo *info = &into->info;
    const job *held = row->state == JOB_STATE(FINISHED) ? NULL : runner_find(running, &row->ticket);
    if (held) {
        job_describe(held, info, &into->progress);
        return info;
    }
    puzzled__v1__job_info__init(info);
    if (lane_name_split(row->lane, &into->lane)) {
        info->plugin = into->lane.plugin;
        info->priority = priority_to_wire(into->lane.priority);
    }
    into->ticket = ticket_format(&row->ticket, store_id);
    info->ticket = into->ticket.chars;
    info->state = row->state;
    info->status = row->status;
    info->client = (char *)row->client;
    info->tag = (char *)row->tag;
    info->puzzle_name = (char *)row->puzzle_name;
    info->age_ms = (uint64_t)row->age_ms;
    info->run_ms = (uint64_t)row->run_ms;
    describe_answer(row, info);
    if (row->state == JOB_STATE(WAITING)) {
        explain_wait(row, info->plugin, &running->backlogs, &into->words);
        info->reason = into->words.chars;
    } else if (row->progress.size > 0) {
        info->progress = read_progress(row->progress, into);
    }
    return info;
}

void describe_answer(const job_row *row, Puzzled__V1__JobInfo *info)
{
    info->answer_count = (uint64_t)row->answer_count;
    info->objective = row->objective;
    info->objective_value_case = isnan(row->objective)
                                     ? PUZZLED__V1__JOB_INFO__OBJECTIVE_VALUE__NOT_SET
                                     : PUZZLED__V1__JOB_INFO__OBJECTIVE_VALUE_OBJECTIVE;
}
