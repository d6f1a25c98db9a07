#include "pool/result.h"

#include "jobs/queue.h"

typedef Puzzled__V1__Result__DetailsEntry wire_detail;

/* Each outcome's status, and what to say if the plugin said nothing. */
static const struct meaning {
    wire_status status;
    const char *message;
} meanings[] = {
    [PUZZLED_OK] = {STATUS(OK), ""},
    [PUZZLED_UNSOLVABLE] = {STATUS(UNSOLVABLE), "the puzzle has no solution"},
    [PUZZLED_WRONG_ANSWER] = {STATUS(WRONG_ANSWER), "the answer is wrong"},
    [PUZZLED_INVALID_INPUT] = {STATUS(INVALID_INPUT), "the plugin cannot read the input"},
    [PUZZLED_UNSUPPORTED] = {STATUS(UNSUPPORTED), "the plugin cannot do this"},
    [PUZZLED_TOO_LARGE] = {STATUS(TOO_LARGE), "the puzzle is too large for the plugin"},
    [PUZZLED_GAVE_UP] = {STATUS(GAVE_UP), "the plugin gave up"},
    [PUZZLED_STOPPED] = {STATUS(PLUGIN_FAILED), "the plugin stopped, though it was not asked to"},
    [PUZZLED_OUT_OF_MEMORY] = {STATUS(OUT_OF_MEMORY),
                               "the plugin ran out of memory (--worker-memory)"},
    [PUZZLED_FAILED] = {STATUS(PLUGIN_FAILED), "the plugin failed, and gave no reason"},
};

static uint64_t microseconds_between(nanos start, nanos end)
{
    return end > start ? ((uint64_t)end - (uint64_t)start) / MICROSECOND : 0;
}

static void list_details(const report *from, wire_detail *details, wire_detail **list)
{
    for (size_t i = 0; i < from->facts.detail_count; i++) {
        details[i] = (wire_detail)PUZZLED__V1__RESULT__DETAILS_ENTRY__INIT;
        details[i].key = from->details[i].key;
        details[i].value = from->details[i].value;
        list[i] = &details[i];
    }
}

static void fill_result(Puzzled__V1__Result *result, const report *from)
{
    const report_facts *facts = &from->facts;
    result->data = (ProtobufCBinaryData){facts->data_size, (uint8_t *)from->data};
    result->format = from->format;
    result->binary = facts->binary != 0;
    result->steps = facts->steps;
    result->optimal = facts->optimal != 0;
    result->stopped_early = facts->stopped_early != 0;
    result->n_warnings = facts->warning_count;
    result->warnings = (char **)from->warnings;
    result->n_details = facts->detail_count;
}

/* A plugin that watches time_left can stop at a limit before the daemon has asked it to. */
static stop_cause limit_reached(const job_group *group, nanos duration)
{
    if (group->run_timeout > 0 && duration >= group->run_timeout)
        return STOP_RUN_TIMEOUT;
    return clock_now() >= group->arrival + group->timeout ? STOP_DEADLINE : STOP_NONE;
}

void result_deliver(job *done, const report *from, const char *plugin_version)
{
    const report_facts *facts = &from->facts;
    if (done->stop == STOP_NONE && (facts->stopped_early || facts->outcome == PUZZLED_STOPPED))
        done->stop = limit_reached(done->group, facts->duration);
    Puzzled__V1__Result result = PUZZLED__V1__RESULT__INIT;
    result.queue_us = microseconds_between(done->group->arrival, facts->started);
    result.solve_us = microseconds_between(0, facts->duration);
    plugin_stats *stats = &done->group->lane->queue->stats;
    histogram_add(&stats->queue_time, result.queue_us);
    histogram_add(&stats->solve_time, result.solve_us);

    if (facts->outcome == PUZZLED_STOPPED && done->stop != STOP_NONE) {
        error_text how;
        error_text_set(&how, "before the plugin had an answer%s%s", *from->message ? ": " : "",
                       from->message);
        job_end_stopped(done, how.chars);
        return;
    }
    if (facts->outcome >= sizeof meanings / sizeof *meanings) {
        job_fail(done, STATUS(PLUGIN_FAILED), "the plugin returned %d, which is no puzzled_outcome",
                 (int)facts->outcome);
        return;
    }
    const struct meaning *meaning = &meanings[facts->outcome];
    wire_reply reply =
        reply_saying(meaning->status, *from->message ? from->message : meaning->message);

    Puzzled__V1__Location location = PUZZLED__V1__LOCATION__INIT;
    if (facts->input == PUZZLED_IN_PUZZLE || facts->input == PUZZLED_IN_ANSWER) {
        location.input = facts->input == PUZZLED_IN_PUZZLE ? PUZZLED__V1__INPUT__INPUT_PUZZLE
                                                           : PUZZLED__V1__INPUT__INPUT_ANSWER;
        location.line = facts->line;
        location.column = facts->column;
        reply.location = &location;
    }

    wire_detail details[REPORT_MAX_DETAILS], *detail_list[REPORT_MAX_DETAILS];
    if (outcome_has_result(facts->outcome)) {
        fill_result(&result, from);
        list_details(from, details, detail_list);
        result.details = detail_list;
        result.plugin_version = (char *)plugin_version;
        reply.body_case = BODY(RESULT);
        reply.result = &result;
    }
    if (result.stopped_early)
        result.stop_reason = job_stop_reason(done);
    if (result.stopped_early && done->stop == STOP_KILL && !*reply.message)
        reply.message = "the job was killed, and this is the best answer that it had";
    job_end(done, &reply);
}
