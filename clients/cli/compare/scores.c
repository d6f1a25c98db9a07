#include "scores.h"

#include "amounts.h"

#include <math.h>
#include <stdlib.h>

/* Solvers that work in floating point print the same optimum a little differently. */
static const double TOLERANCE = 1e-6;

static ending ending_of_answer(const puzzled_client_reply *reply)
{
    if (!reply->stopped_early)
        return RUN_SOLVED;
    if (reply->stop_reason == PUZZLED_STOP_REASON_CANCEL ||
        reply->stop_reason == PUZZLED_STOP_REASON_SHUTDOWN)
        return RUN_UNMEASURED;
    return reply->stop_reason == PUZZLED_STOP_REASON_FAILURE ? RUN_FAILED : RUN_TIMED_OUT;
}

static ending ending_of(const puzzled_client_reply *reply)
{
    switch (reply->status) {
    case PUZZLED_STATUS_OK:
        return ending_of_answer(reply);
    case PUZZLED_STATUS_UNSOLVABLE:
        return RUN_SOLVED;
    case PUZZLED_STATUS_TIMEOUT:
        return RUN_TIMED_OUT;
    case PUZZLED_STATUS_WRONG_ANSWER:
    case PUZZLED_STATUS_INVALID_INPUT:
    case PUZZLED_STATUS_UNSUPPORTED:
    case PUZZLED_STATUS_TOO_LARGE:
    case PUZZLED_STATUS_GAVE_UP:
    case PUZZLED_STATUS_OUT_OF_MEMORY:
    case PUZZLED_STATUS_PLUGIN_FAILED:
        return RUN_FAILED;
    default:
        return RUN_UNMEASURED;
    }
}

run run_of_reply(const puzzled_client_reply *reply)
{
    bool has_answer = reply->status == PUZZLED_STATUS_OK;
    return (run){.ending = ending_of(reply),
                 .has_answer = has_answer,
                 .is_optimal = has_answer && reply->optimal,
                 .is_unsolvable = reply->status == PUZZLED_STATUS_UNSOLVABLE,
                 .sense = reply->sense,
                 .objective = has_answer ? reply->objective : NAN,
                 .seconds = (double)reply->solve_us / 1e6,
                 .cpu_seconds = (double)reply->cpu_us / 1e6,
                 .peak_memory_bytes = reply->peak_memory_bytes};
}

static const run *runs_on(const scores *self, size_t file)
{
    return &self->runs[file * self->plugins.count];
}

static bool has_objective(const run *self)
{
    return self->has_answer && !isnan(self->objective);
}

static bool differ(double a, double b)
{
    bool are_whole = a == floor(a) && b == floor(b);
    return fabs(a - b) > (are_whole ? 0 : TOLERANCE * fmax(1, fmax(fabs(a), fabs(b))));
}

/* A solver that has found only one answer may not have shown which way is better. */
static puzzled_client_sense sense_of(const scores *self, size_t file)
{
    const run *runs = runs_on(self, file);
    for (size_t i = 0; i < self->plugins.count; i++)
        if (has_objective(&runs[i]) && runs[i].sense)
            return runs[i].sense;
    return PUZZLED_CLIENT_SENSE_UNKNOWN;
}

/* Where no run tells which way is better, only a proof does. */
static bool beats(const run *one, const run *other, puzzled_client_sense sense)
{
    if (!has_objective(one) || !has_objective(other) || !differ(one->objective, other->objective))
        return false;
    if (!sense)
        return one->is_optimal;
    return (one->objective < other->objective) == (sense == PUZZLED_CLIENT_MINIMIZE);
}

bool scores_count_file(const scores *self, size_t file)
{
    for (size_t i = 0; i < self->plugins.count; i++)
        if (runs_on(self, file)[i].ending == RUN_UNMEASURED)
            return false;
    return true;
}

bool scores_is_best(const scores *self, size_t file, const run *candidate)
{
    puzzled_client_sense sense = sense_of(self, file);
    for (size_t i = 0; i < self->plugins.count; i++)
        if (beats(&runs_on(self, file)[i], candidate, sense))
            return false;
    return has_objective(candidate);
}

const run *scores_run(const scores *self, size_t file, size_t plugin)
{
    const run *runs = runs_on(self, file), *best = runs;
    if (plugin < self->plugins.count)
        return &runs[plugin];
    for (const run *next = runs + 1; next < runs + self->plugins.count; next++)
        if (next->ending != best->ending ? next->ending < best->ending
                                         : next->seconds < best->seconds)
            best = next;
    return best;
}

const char *scores_name(const scores *self, size_t plugin)
{
    return plugin < self->plugins.count ? self->plugins.items[plugin] : "(best of all)";
}

static int compare_times(const void *a, const void *b)
{
    const solved_file *first = a, *second = b;
    return (first->seconds > second->seconds) - (first->seconds < second->seconds);
}

solved_file *scores_solved(const scores *self, size_t plugin, size_t *count)
{
    solved_file *solved = allocated(calloc(self->files.count + 1, sizeof *solved));
    *count = 0;
    for (size_t file = 0; file < self->files.count; file++) {
        const run *each = scores_run(self, file, plugin);
        if (scores_count_file(self, file) && each->ending == RUN_SOLVED)
            solved[(*count)++] = (solved_file){file, each->seconds};
    }
    qsort(solved, *count, sizeof *solved, compare_times);
    return solved;
}

static bool report_if_refuted(const scores *self, size_t file, size_t prover, size_t refuter)
{
    const run *proof = scores_run(self, file, prover), *answer = scores_run(self, file, refuter);
    const char *name = self->files.items[file];
    if (proof->is_unsolvable && answer->has_answer)
        console_line(stderr, "%s: contradiction: %s calls it unsolvable, and %s solves it", name,
                     scores_name(self, prover), scores_name(self, refuter));
    else if (proof->is_optimal && beats(answer, proof, sense_of(self, file)))
        console_line(stderr, "%s: contradiction: %s calls %s optimal, and %s finds %s", name,
                     scores_name(self, prover), number_text(proof->objective, "infinity").chars,
                     scores_name(self, refuter), number_text(answer->objective, "infinity").chars);
    else
        return false;
    return true;
}

bool scores_report_contradictions(const scores *self, size_t file)
{
    bool found = false;
    for (size_t prover = 0; prover < self->plugins.count; prover++)
        for (size_t refuter = 0; refuter < self->plugins.count; refuter++)
            found |= report_if_refuted(self, file, prover, refuter);
    return found;
}
