#include "pool/result.h"

#include "jobs/ending.h"
#include "jobs/news.h"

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

/* A Result, and the lists that it points to. */
typedef struct full_result {
    wire_result result;
    wire_detail details[REPORT_MAX_DETAILS], *detail_list[REPORT_MAX_DETAILS];
} full_result;

static wire_result *read_result(full_result *room, const job *of, const report *from,
                                const char *plugin_version)
{
    const report_facts *facts = &from->facts;
    wire_result *result = &room->result;
    *result = (wire_result)PUZZLED__V1__RESULT__INIT;
    result->data = (ProtobufCBinaryData){facts->data_size, (uint8_t *)from->data};
    result->format = from->format;
    result->plugin_version = (char *)plugin_version;
    result->binary = facts->binary != 0;
    result->steps = facts->steps;
    result->optimal = facts->optimal != 0;
    result->stopped_early = facts->stopped_early != 0;
    result->queue_us = microseconds_between(of->group->arrival, facts->started);
    result->solve_us = microseconds_between(0, facts->duration);
    result->cpu_us = microseconds_between(0, facts->cpu_time);
    result->peak_memory_bytes = facts->peak_memory;
    result->sense = facts->sense;
    result->objective = facts->objective;
    result->bound = facts->bound;
    if (facts->has_objective)
        result->objective_value_case = PUZZLED__V1__RESULT__OBJECTIVE_VALUE_OBJECTIVE;
    if (facts->has_bound)
        result->bound_value_case = PUZZLED__V1__RESULT__BOUND_VALUE_BOUND;

    result->n_warnings = facts->warning_count;
    result->warnings = (char **)from->warnings;
    result->n_details = facts->detail_count;
    result->details = room->detail_list;
    for (size_t i = 0; i < facts->detail_count; i++) {
        room->details[i] = (wire_detail)PUZZLED__V1__RESULT__DETAILS_ENTRY__INIT;
        room->details[i].key = from->details[i].key;
        room->details[i].value = from->details[i].value;
        room->detail_list[i] = &room->details[i];
    }
    return result;
}

bool result_publish(job *running, const report *from, const char *plugin_version)
{
    full_result room;
    wire_result *result = read_result(&room, running, from, plugin_version);
    if (running->work)
        result->solve_us += (uint64_t)running->work->earlier_run_time / MICROSECOND;
    return job_offer_answer(running, result);
}

/* A plugin that watches time_left can stop at a limit before the daemon has asked it to. */
static stop_cause limit_reached(const job *done, nanos duration)
{
    if (done->record->run_limit > 0 && duration >= done->record->run_limit)
        return STOP_RUN_TIMEOUT;
    return clock_now() >= done->group->arrival + done->group->timeout ? STOP_DEADLINE : STOP_NONE;
}

/* The reply's status and message. `words` is room for the second. */
static wire_reply read_outcome(const job *done, const report *from, error_text *words)
{
    uint32_t outcome = from->facts.outcome;
    if (outcome == PUZZLED_STOPPED && done->stop != STOP_NONE) {
        error_text how;
        error_text_set(&how, "before the plugin %s%s%s",
                       job_best(done) ? "was done" : "had an answer", *from->message ? ": " : "",
                       from->message);
        return reply_saying(ending_explain_stop(done, how.chars, words), words->chars);
    }
    if (outcome >= sizeof meanings / sizeof *meanings) {
        error_text_set(words, "the plugin returned %d, which is no puzzled_outcome", (int)outcome);
        return reply_saying(STATUS(PLUGIN_FAILED), words->chars);
    }
    if (outcome == PUZZLED_STOPPED && job_best(done))
        outcome = PUZZLED_GAVE_UP;
    return reply_saying(meanings[outcome].status,
                        *from->message ? from->message : meanings[outcome].message);
}

void result_deliver(job *done, const report *from, const char *plugin_version)
{
    const report_facts *facts = &from->facts;
    if (done->stop == STOP_NONE && (facts->stopped_early || facts->outcome == PUZZLED_STOPPED))
        done->stop = limit_reached(done, facts->duration);
    /* A stored job goes back now, and keeps only what it has published. */
    if (done->group->ticket && done->stop == STOP_SHUTDOWN && facts->outcome == PUZZLED_OK &&
        facts->stopped_early && facts->data_size > 0)
        result_publish(done, from, plugin_version);
    full_result room;
    wire_result *result = read_result(&room, done, from, plugin_version);
    plugin_stats *stats = &done->group->lane->queue->stats;
    histogram_add(&stats->queue_time, result->queue_us);
    histogram_add(&stats->solve_time, result->solve_us);

    error_text words;
    wire_reply reply = read_outcome(done, from, &words);
    Puzzled__V1__Location location = PUZZLED__V1__LOCATION__INIT;
    if (facts->input == PUZZLED_IN_PUZZLE || facts->input == PUZZLED_IN_ANSWER) {
        location.input = facts->input == PUZZLED_IN_PUZZLE ? PUZZLED__V1__INPUT__INPUT_PUZZLE
                                                           : PUZZLED__V1__INPUT__INPUT_ANSWER;
        location.line = facts->line;
        location.column = facts->column;
        reply.location = &location;
    }

    /* A job's best answer takes the latest facts from its result, whatever the outcome. */
    if (outcome_has_result(facts->outcome) || job_best(done)) {
        reply.body_case = BODY(RESULT);
        reply.result = result;
        if (result->stopped_early)
            result->stop_reason = ending_stop_reason(done);
        if (result->stopped_early && done->stop == STOP_KILL && !*reply.message)
            reply.message = KILLED_WITH_ANSWER;
    } else {
        reply.queue_us = result->queue_us;
        reply.solve_us = result->solve_us;
        reply.cpu_us = result->cpu_us;
        reply.peak_memory_bytes = result->peak_memory_bytes;
    }
    job_end(done, &reply);
}
