#include "store/verdict.h"

#include "base/alloc.h"

static outcome *outcome_with(const verdict *self, const wire_result *best, char *cause)
{
    wire_result result = *best;
    result.stopped_early = true;
    result.stop_reason = self->is_killed ? STOP_REASON(CANCEL) : STOP_REASON(FAILURE);
    result.solve_us = (uint64_t)self->costs.run_ms * 1000;
    result.cpu_us = (uint64_t)self->costs.cpu_us;
    result.peak_memory_bytes = (uint64_t)self->costs.peak_memory;
    result.warnings = must(calloc(best->n_warnings + 1, sizeof *result.warnings));
    for (size_t i = 0; i < best->n_warnings; i++)
        result.warnings[i] = best->warnings[i];
    if (!self->is_killed)
        result.warnings[result.n_warnings++] = cause;

    wire_reply reply = reply_saying(STATUS(OK), self->is_killed ? cause : "");
    reply.body_case = BODY(RESULT);
    reply.result = &result;
    outcome *made = outcome_of_reply(&self->tenure, &reply);
    free(result.warnings);
    return made;
}

static outcome *outcome_without(const verdict *self, const char *cause)
{
    wire_reply reply = reply_saying(self->is_killed ? STATUS(CANCELLED) : STATUS(INTERNAL), cause);
    reply.solve_us = (uint64_t)self->costs.run_ms * 1000;
    reply.cpu_us = (uint64_t)self->costs.cpu_us;
    reply.peak_memory_bytes = (uint64_t)self->costs.peak_memory;
    return outcome_of_reply(&self->tenure, &reply);
}

outcome *verdict_outcome(const verdict *self, const saved_work *best)
{
    error_text cause = {"the job was killed while it was stored"};
    if (!self->is_killed)
        error_text_set(&cause,
                       "the job was cut off %d times in a row, and is not run again; the last "
                       "time, %s",
                       MAX_LOSSES, self->last_loss.chars);
    wire_result *answer = saved_answer_unpack(best);
    if (!answer)
        return outcome_without(self, cause.chars);
    outcome *made = outcome_with(self, answer, cause.chars);
    made->answer_count = best->mark;
    puzzled__v1__result__free_unpacked(answer, NULL);
    return made;
}
