#include "jobs/ending.h"

#include "jobs/queue.h"

#include <inttypes.h>
#include <sys/param.h>

static const struct {
    wire_status status;
    wire_stop_reason reason;
    const char *words;
} endings[] = {
    [STOP_DEADLINE] = {STATUS(TIMEOUT), STOP_REASON(DEADLINE), "the job passed its deadline"},
    [STOP_RUN_TIMEOUT] = {STATUS(TIMEOUT), STOP_REASON(RUN_TIMEOUT),
                          "the job used up its run timeout"},
    [STOP_RULE] = {STATUS(GAVE_UP), STOP_REASON(RULE), "the job met its rule to stop"},
    [STOP_CANCEL] = {STATUS(CANCELLED), STOP_REASON(CANCEL), "the job was cancelled"},
    [STOP_KILL] = {STATUS(CANCELLED), STOP_REASON(CANCEL), "the job was killed"},
    [STOP_ABANDONED] = {STATUS(CANCELLED), STOP_REASON(CANCEL),
                        "its client left or stopped reading"},
    [STOP_SHUTDOWN] = {STATUS(SHUTTING_DOWN), STOP_REASON(SHUTDOWN),
                       "the daemon is stopping, and ended the job"},
    [STOP_REASSIGNED] = {STATUS(CANCELLED), STOP_REASON(CANCEL),
                         "the store gave the job to another daemon"},
    [STOP_LOST] = {STATUS(CANCELLED), STOP_REASON(CANCEL), "the job lost its race"},
};

static stop_cause cause_to_tell(const job *self)
{
    bool is_deadline = self->stop == STOP_RUN_TIMEOUT && self->group->run_timeout_is_deadline;
    return is_deadline ? STOP_DEADLINE : self->stop;
}

wire_stop_reason ending_stop_reason(const job *self)
{
    return endings[cause_to_tell(self)].reason;
}

wire_status ending_explain_stop(const job *self, const char *how, error_text *message)
{
    wire_status status = endings[self->stop].status;
    const char *words = endings[cause_to_tell(self)].words;
    nanos limit = self->stop == STOP_DEADLINE ? self->group->timeout : self->group->run_timeout;
    if (status == STATUS(TIMEOUT))
        error_text_set(message, "%s of %g s %s", words, in_seconds(limit), how);
    else
        error_text_set(message, "%s %s", words, how);
    return status;
}

bool ending_is_failure(wire_status status)
{
    return status != STATUS(OK) && status != STATUS(GAVE_UP) && status != STATUS(TIMEOUT) &&
           status != STATUS(CANCELLED) && status != STATUS(SHUTTING_DOWN);
}

/* The best answer */

static void add_warnings(wire_result *to, const wire_result *from)
{
    for (size_t i = 0; i < MIN(from->n_warnings, REPORT_MAX_WARNINGS); i++)
        to->warnings[to->n_warnings++] = from->warnings[i];
}

/* A result with no data speaks of what its own run has published. */
static bool is_about_worse_answer(const wire_result *latest, const job_work *work)
{
    const wire_result *best = answer_of(work->best);
    if (latest->data.len > 0)
        return answer_is_better(best, latest);
    return work->has_run_objective && best->objective_value_case &&
           objective_is_better(best->objective, work->run_objective, best->sense);
}

static void take_latest_facts(wire_result *to, const wire_result *latest, const job_work *work)
{
    add_warnings(to, latest);
    to->stopped_early = latest->stopped_early;
    to->stop_reason = latest->stop_reason;
    if (is_about_worse_answer(latest, work)) {
        if (latest->optimal)
            to->warnings[to->n_warnings++] = "the plugin calls a worse answer than this optimal";
        return;
    }
    to->optimal |= latest->optimal;
    if (latest->n_details > 0) {
        to->details = latest->details;
        to->n_details = latest->n_details;
    }
    if (latest->bound_value_case) {
        to->bound_value_case = latest->bound_value_case;
        to->bound = latest->bound;
    }
}

static void mark_as_stopped(wire_result *result, const job *self, const wire_reply *reply)
{
    bool is_failure = ending_is_failure(reply->status);
    result->stopped_early = true;
    result->stop_reason = is_failure                ? STOP_REASON(FAILURE)
                          : self->stop == STOP_NONE ? STOP_REASON(RULE)
                                                    : ending_stop_reason(self);
    if ((is_failure || self->stop == STOP_NONE) && *reply->message)
        result->warnings[result->n_warnings++] = reply->message;
}

static void use_best(ending *room, const job *self, wire_reply *reply)
{
    const wire_result *best = job_best(self);
    const wire_result *own = reply->body_case == BODY(RESULT) ? reply->result : NULL;
    if (reply->status == STATUS(OK) && own && own->data.len > 0 && !answer_is_better(best, own))
        return;
    wire_result *result = &room->result;
    *result = *best;
    result->warnings = room->warnings;
    result->n_warnings = 0;
    add_warnings(result, best);
    result->queue_us = own ? own->queue_us : reply->queue_us;
    result->solve_us = own ? own->solve_us : reply->solve_us;
    result->cpu_us = own ? own->cpu_us : reply->cpu_us;
    result->peak_memory_bytes = own ? own->peak_memory_bytes : reply->peak_memory_bytes;
    if (own)
        take_latest_facts(result, own, self->work);
    if (reply->status != STATUS(OK))
        mark_as_stopped(result, self, reply);

    *reply = reply_saying(STATUS(OK), reply->status == STATUS(OK) ? reply->message : "");
    reply->body_case = BODY(RESULT);
    reply->result = result;
    if (result->stopped_early && self->stop == STOP_KILL)
        reply->message = KILLED_WITH_ANSWER;
}

/* A result and a reply without one have these fields in common. */
#define ADD_COSTS(to, work)                                                                        \
    do {                                                                                           \
        (to)->solve_us += (uint64_t)(work)->earlier_run_time / MICROSECOND;                        \
        (to)->cpu_us = (to)->cpu_us ? (to)->cpu_us : (uint64_t)(work)->cpu_time / MICROSECOND;     \
        (to)->cpu_us += (uint64_t)(work)->earlier_cpu_time / MICROSECOND;                          \
        (to)->peak_memory_bytes = MAX((to)->peak_memory_bytes, (work)->peak_memory);               \
    } while (0)

void ending_add_work(ending *room, const job *self, wire_reply *reply)
{
    const job_work *work = self->work;
    if (work->best)
        use_best(room, self, reply);
    if (reply->body_case == BODY(RESULT))
        ADD_COSTS(reply->result, work);
    else
        ADD_COSTS(reply, work);
    reply->log = work_log_since(work, 0);
    reply->log_end = work->log_end;
}

/* The log */

static log_level level_for(wire_status status)
{
    switch (status) {
    case STATUS(OK):
    case STATUS(UNSOLVABLE):
    case STATUS(WRONG_ANSWER):
        return LOG_LEVEL_DEBUG;
    case STATUS(OUT_OF_MEMORY):
    case STATUS(PLUGIN_FAILED):
    case STATUS(INTERNAL):
        return LOG_LEVEL_WARNING;
    default:
        return LOG_LEVEL_INFO;
    }
}

void ending_log(const job *self, const wire_reply *reply, log_throttle throttles[LOG_LEVEL_DEBUG],
                nanos now)
{
    const job_group *group = self->group;
    log_level level = self->stop == STOP_LOST ? LOG_LEVEL_DEBUG : level_for(reply->status);
    if (!log_shows(level) ||
        (level != LOG_LEVEL_DEBUG && !log_throttle_allows(&throttles[level], now, "failed jobs")))
        return;
    const char *plugin = group->lane->queue->stats.plugin, *status = status_name(reply->status);
    uint64_t run_us = reply->body_case == BODY(RESULT) ? reply->result->solve_us : reply->solve_us;
    const log_field fields[] = {
        {"plugin", .text = plugin, .is_in_message = true},
        {"job", .number = (int64_t)job_number(self), .is_in_message = true},
        {"status", .text = status, .is_in_message = true},
        {"client", .text = group->client},
        {"tag", .text = group->tag},
        {"age_ms", .number = (now - group->arrival) / MILLISECOND},
        {"run_ms", .number = (int64_t)(run_us / 1000)},
    };
    log_write_fields(level, fields, sizeof fields / sizeof *fields, "%s: job %" PRIu64 ": %s%s%s",
                     plugin, job_number(self), status, *reply->message ? ": " : "", reply->message);
}
