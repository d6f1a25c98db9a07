#include "jetpack/check.h"

#include "common/try.h"
#include "jetpack/replay.h"

static puzzled_outcome check_impossible(const puzzled_job *job, const field *course,
                                        format_id format, pilot *solver)
{
    finish ending;
    TRY(format_finish(job, format, format_named(job->answer_format, format), &ending));
    flight best;
    if (!pilot_fly(solver, course, ending, LAUNCH_IF_BETTER, &best))
        return PUZZLED_OUT_OF_MEMORY;
    if (!best.exists)
        return PUZZLED_OK;
    return job->host->fail(job, PUZZLED_WRONG_ANSWER,
                           "the answer says impossible, but a flight of %zu operation%s exists",
                           best.operations, best.operations == 1 ? "" : "s");
}

/* PUZZLED_WRONG_ANSWER comes with a fault, and with no message yet. */
static puzzled_outcome replay_as(const puzzled_job *job, const field *course, format_id format,
                                 const claim *answer, fault *found)
{
    format_id dialect = format_named(job->answer_format, format);
    finish ending;
    TRY(format_finish(job, format, dialect, &ending));
    return replay(course, answer, dialect, ending, found) ? PUZZLED_OK : PUZZLED_WRONG_ANSWER;
}

/* A field without obstacles is in both dialects. */
static puzzled_outcome replay_as_both(const puzzled_job *job, const field *course,
                                      const claim *answer, fault *found)
{
    puzzled_outcome as_toggle = replay_as(job, course, FORMAT_TOGGLE, answer, found);
    puzzled_outcome as_coci = replay_as(job, course, FORMAT_COCI, answer, found);
    if (as_coci == as_toggle)
        return as_coci;
    return job->host->fail(job, PUZZLED_INVALID_INPUT,
                           "the field has no obstacle to tell its dialect by, and the answer is "
                           "right only in %s; give --format coci or --format toggle",
                           as_coci == PUZZLED_OK ? "coci" : "toggle");
}

static puzzled_outcome check_flight(const puzzled_job *job, const field *course, format_id format,
                                    const claim *answer)
{
    fault found = {0};
    puzzled_outcome outcome = format == FORMAT_UNKNOWN
                                  ? replay_as_both(job, course, answer, &found)
                                  : replay_as(job, course, format, answer, &found);
    if (outcome == PUZZLED_OK)
        job->host->set_steps(job, answer->count);
    if (outcome != PUZZLED_WRONG_ANSWER)
        return outcome;
    return found.place ? text_fail(&answer->source, outcome, found.place, "%s", found.reason)
                       : job->host->fail(job, outcome, "%s", found.reason);
}

puzzled_outcome check_answer(const puzzled_job *job, const field *course, format_id format,
                             pilot *solver)
{
    format_id written = format_named(job->answer_format, format);
    if (format == FORMAT_UNKNOWN && written != FORMAT_PROTO)
        format = written;
    /* No two operations start together, so one of the first columns + 1 must go wrong. */
    claim answer;
    puzzled_outcome outcome =
        claim_read(&answer, job, written == FORMAT_PROTO, course->columns + 1);
    if (outcome == PUZZLED_OK)
        outcome = answer.impossible ? check_impossible(job, course, format, solver)
                                    : check_flight(job, course, format, &answer);
    claim_release(&answer);
    return outcome;
}
