#include "jetpack/check.h"

#include "common/option.h"
#include "common/try.h"
#include "jetpack/replay.h"

typedef struct {
    const puzzled_job *job;
    const field *course;
    pilot *solver;
    bool wants_fewest;
    claim answer;
} judge;

/* The format that gives an answer's numbers their meaning, if the puzzle is in this one. */
static format_id dialect_of(const judge *self, format_id puzzle)
{
    return self->answer.format == FORMAT_UNKNOWN ? puzzle : self->answer.format;
}

static puzzled_outcome find_best(const judge *self, format_id format, flight *best)
{
    finish ending;
    TRY(format_finish(self->job, format, dialect_of(self, format), &ending));
    return pilot_fly(self->solver, self->course, ending, LAUNCH_IF_BETTER, best)
               ? PUZZLED_OK
               : PUZZLED_OUT_OF_MEMORY;
}

static puzzled_outcome check_impossible(const judge *self, format_id format)
{
    const puzzled_job *job = self->job;
    flight best;
    TRY(find_best(self, format, &best));
    if (!best.exists)
        return PUZZLED_OK;
    return job->host->fail(job, PUZZLED_WRONG_ANSWER,
                           "the answer says impossible, but a flight of %zu operation%s exists",
                           best.steps, best.steps == 1 ? "" : "s");
}

static puzzled_outcome check_length(const judge *self, format_id format, size_t count)
{
    const puzzled_job *job = self->job;
    flight best;
    TRY(find_best(self, format, &best));
    job->host->set_optimal(job, count == best.steps);
    if (count == best.steps)
        return PUZZLED_OK;
    job->host->set_detail(job, "fewest", "%zu", best.steps);
    return job->host->fail(job, PUZZLED_WRONG_ANSWER,
                           "the flight obeys the rules with %zu operation%s, but %zu is the fewest",
                           count, count == 1 ? "" : "s", best.steps);
}

/* PUZZLED_WRONG_ANSWER comes with a fault, and with no message yet. */
static puzzled_outcome replay_as(const judge *self, format_id format, fault *found)
{
    format_id dialect = dialect_of(self, format);
    finish ending;
    TRY(format_finish(self->job, format, dialect, &ending));
    return replay(self->course, &self->answer, dialect, ending, found) ? PUZZLED_OK
                                                                       : PUZZLED_WRONG_ANSWER;
}

/* A field without obstacles is in both dialects. */
static puzzled_outcome replay_as_both(const judge *self, fault *found)
{
    const puzzled_job *job = self->job;
    puzzled_outcome as_toggle = replay_as(self, FORMAT_TOGGLE, found);
    puzzled_outcome as_coci = replay_as(self, FORMAT_COCI, found);
    if (as_coci == as_toggle)
        return as_coci;
    return job->host->fail(job, PUZZLED_INVALID_INPUT,
                           "the field has no obstacle to tell its dialect by, and the answer is "
                           "right only in %s; give --format coci or --format toggle",
                           as_coci == PUZZLED_OK ? "coci" : "toggle");
}

static puzzled_outcome reject(const judge *self, const fault *found)
{
    const puzzled_job *job = self->job;
    if (found->operation)
        job->host->set_detail(job, "operation", "%zu", found->operation);
    if (found->column) {
        job->host->set_detail(job, "row", "%d", found->row);
        job->host->set_detail(job, "column", "%zu", found->column);
    }
    const char *place =
        found->operation ? self->answer.operations[found->operation - 1].place : NULL;
    return place ? text_fail(&self->answer.source, PUZZLED_WRONG_ANSWER, place, "%s", found->reason)
                 : job->host->fail(job, PUZZLED_WRONG_ANSWER, "%s", found->reason);
}

/* Whether the answer's first operation only keeps the jetpack on. */
static bool carries_on(const judge *self, format_id format)
{
    const player *start = &self->course->start;
    return start->is_on && self->answer.count > 0 &&
           self->answer.operations[0].first ==
               start->column + (dialect_of(self, format) == FORMAT_TOGGLE);
}

static puzzled_outcome check_flight(const judge *self, format_id format)
{
    fault found = {0};
    puzzled_outcome outcome =
        format == FORMAT_UNKNOWN ? replay_as_both(self, &found) : replay_as(self, format, &found);
    if (outcome == PUZZLED_WRONG_ANSWER)
        return reject(self, &found);
    TRY(outcome);
    size_t steps = self->answer.count - carries_on(self, format);
    self->job->host->set_steps(self->job, steps);
    return self->wants_fewest ? check_length(self, format, steps) : PUZZLED_OK;
}

puzzled_outcome check_answer(const puzzled_job *job, const field *course, format_id format,
                             pilot *solver)
{
    judge self = {job, course, solver};
    TRY(option_require(job, &self.wants_fewest));
    /* No two operations start together, so one of the first columns + 1 must go wrong. */
    puzzled_outcome outcome = claim_read(&self.answer, job, format, course->columns + 1);
    if (format == FORMAT_UNKNOWN && self.answer.format != FORMAT_PROTO)
        format = self.answer.format;
    if (outcome == PUZZLED_OK)
        outcome = (self.answer.impossible ? check_impossible : check_flight)(&self, format);
    claim_release(&self.answer);
    return outcome;
}
