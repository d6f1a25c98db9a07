#include "exam.h"

#include "damage.h"

#include <stdlib.h>
#include <string.h>

typedef puzzled_client_request request;
typedef puzzled_client_reply reply;

enum { SEEDS = 5 };

#define PURITY                                                                                     \
    "A result must depend on the job alone: look for uninitialised memory, rand, the clock, and "  \
    "what an earlier job left behind."

static const char *const call_names[] = {
    [PUZZLED_CLIENT_SOLVE] = "solve",
    [PUZZLED_CLIENT_CHECK] = "check",
    [PUZZLED_CLIENT_GENERATE] = "generate",
};

/* Jobs */

static request job_of(const exam *self, puzzled_client_kind kind)
{
    return (request){.struct_size = sizeof(request),
                     .kind = kind,
                     .plugin = self->plugin->name,
                     .timeout_ms = self->timeout_ms};
}

static request solve_job(const exam *self, const void *puzzle, size_t size, const char *format)
{
    request job = job_of(self, PUZZLED_CLIENT_SOLVE);
    job.puzzle = puzzle;
    job.puzzle_size = size;
    job.format = format;
    return job;
}

static request example_job(const exam *self)
{
    const Puzzled__V1__PluginInfo *plugin = self->plugin;
    return solve_job(self, plugin->example.data, plugin->example.len, plugin->example_format);
}

static request check_job(request job, const reply *solved)
{
    job.kind = PUZZLED_CLIENT_CHECK;
    job.answer = solved->data;
    job.answer_size = solved->size;
    job.answer_format = solved->format;
    return job;
}

static bool can_read(const exam *self, const reply *output)
{
    for (size_t i = 0; i < self->plugin->n_formats; i++)
        if (strcmp(self->plugin->formats[i]->name, output->format) == 0)
            return self->plugin->formats[i]->readable;
    return true;
}

static bool can_check(const exam *self, const reply *solved)
{
    return self->plugin->can_check && can_read(self, solved);
}

/* Judging */

/* NULL for a status that is a fair answer to bad input. */
static const char *advice_on_fault(puzzled_client_status status)
{
    switch (status) {
    case PUZZLED_STATUS_OK:
    case PUZZLED_STATUS_UNSOLVABLE:
    case PUZZLED_STATUS_WRONG_ANSWER:
    case PUZZLED_STATUS_INVALID_INPUT:
    case PUZZLED_STATUS_UNSUPPORTED:
    case PUZZLED_STATUS_TOO_LARGE:
    case PUZZLED_STATUS_GAVE_UP:
        return NULL;
    case PUZZLED_STATUS_PLUGIN_FAILED:
        return "No input may crash a plugin: answer a bad one with PUZZLED_INVALID_INPUT. gdb or "
               "valgrind on puzzled-run shows the place.";
    case PUZZLED_STATUS_TIMEOUT:
        return "Look for a loop that never ends. If the job is just slow, raise --timeout.";
    case PUZZLED_STATUS_OUT_OF_MEMORY:
        return "Check the sizes in the input before allocating, and answer huge ones with "
               "PUZZLED_TOO_LARGE.";
    default:
        return "This is a fault of the private daemon or the machine; try again.";
    }
}

/* Returns the reply, or NULL after failing the finding. A fault always fails it. With advice, so
 * does every other status but OK. */
static reply *run(const exam *self, const request *job, const char *advice, finding *found)
{
    reply *got = allocated(puzzled_client_call(self->client, job));
    const char *on_fault = advice_on_fault(got->status);
    if (got->status == PUZZLED_STATUS_OK || (!on_fault && !advice))
        return got;
    finding_fail(found, on_fault ? on_fault : advice, "%s ended as %s%s%s", call_names[job->kind],
                 puzzled_client_status_name(got->status), *got->message ? ": " : "", got->message);
    finding_set_job(found, self->file, job);
    puzzled_client_reply_destroy(got);
    return NULL;
}

static bool passes(const exam *self, const request *job, const char *advice, finding *found)
{
    reply *got = run(self, job, advice, found);
    bool passed = got != NULL;
    puzzled_client_reply_destroy(got);
    return passed;
}

static bool passes_check(const exam *self, const request *job, const reply *solved, finding *found)
{
    request checking = check_job(*job, solved);
    return passes(self, &checking, "check must accept every answer that solve writes.", found);
}

/* Runs a job, and has its answer checked if it is a solve that wrote one. */
static bool passes_with_check(const exam *self, const request *job, const char *advice,
                              finding *found)
{
    reply *got = run(self, job, advice, found);
    bool passed = got != NULL;
    if (got && job->kind == PUZZLED_CLIENT_SOLVE && got->status == PUZZLED_STATUS_OK &&
        can_check(self, got))
        passed = passes_check(self, job, got, found);
    puzzled_client_reply_destroy(got);
    return passed;
}

static bool repeats(const exam *self, const request *job, const reply *first, finding *found)
{
    reply *again = run(self, job, PURITY, found);
    if (!again)
        return false;
    size_t same = 0;
    while (same < first->size && same < again->size && first->data[same] == again->data[same])
        same++;
    /* What a search has found at its deadline depends on the machine. */
    bool passed = (same == first->size && same == again->size) || first->stopped_early ||
                  again->stopped_early;
    puzzled_client_reply_destroy(again);
    if (passed)
        return true;
    finding_fail(found, PURITY, "%s wrote something else the second time, from byte %zu on",
                 call_names[job->kind], same + 1);
    finding_set_job(found, self->file, job);
    return false;
}

/* The tests */

void exam_release(exam *self)
{
    puzzled_client_reply_destroy(self->solved);
}

bool exam_example(exam *self, finding *found)
{
    if (self->plugin->example.len == 0)
        return finding_skip(found, "it has no .example");
    request job = example_job(self);
    self->solved =
        run(self, &job, "solve must answer .example with PUZZLED_OK, under the default options.",
            found);
    return self->solved != NULL;
}

bool exam_repeat(exam *self, finding *found)
{
    if (!self->solved)
        return finding_skip(found, "it needs a solved example");
    request job = example_job(self);
    return repeats(self, &job, self->solved, found);
}

bool exam_check(exam *self, finding *found)
{
    if (!self->plugin->can_check)
        return finding_skip(found, "it has no .check");
    if (!self->solved)
        return finding_skip(found, "it needs a solved example");
    if (!can_read(self, self->solved))
        return finding_skip(found, "it does not read the format of its answer");
    request job = example_job(self);
    return passes_check(self, &job, self->solved, found);
}

static bool solves_generated(const exam *self, const reply *made, finding *found)
{
    if (!can_read(self, made))
        return finding_skip(found, "it does not read the format that it generates");
    request job = solve_job(self, made->data, made->size, made->format);
    return passes_with_check(self, &job, "generate must write a puzzle that solve answers.", found);
}

bool exam_generate(exam *self, finding *found)
{
    if (!self->plugin->can_generate)
        return finding_skip(found, "it has no .generate");
    request job = job_of(self, PUZZLED_CLIENT_GENERATE);
    bool passed = true;
    for (job.seed = 0; passed && job.seed < SEEDS; job.seed++) {
        reply *made = run(self, &job, "generate must work under the default options.", found);
        passed = made && repeats(self, &job, made, found) && solves_generated(self, made, found);
        puzzled_client_reply_destroy(made);
    }
    return passed;
}

/* Runs the job with each damaged copy of its answer if it has one, or else of its puzzle. */
static bool survives_copies(const exam *self, request job, damage kind, finding *found)
{
    bool is_check = job.kind == PUZZLED_CLIENT_CHECK;
    const void **input = is_check ? &job.answer : &job.puzzle, *good = *input ? *input : "";
    size_t *input_size = is_check ? &job.answer_size : &job.puzzle_size, size = *input_size;
    char *copy = allocated(malloc(size + 1));
    *input = copy;
    bool passed = true;
    for (size_t i = 0; passed && i < damage_count(kind, size); i++) {
        *input_size = damage_apply(kind, i, memcpy(copy, good, size), size);
        passed = passes_with_check(self, &job, NULL, found);
    }
    free(copy);
    return passed;
}

static bool survives(const exam *self, damage kind, finding *found)
{
    if (!self->solved && kind != DAMAGE_EMPTY)
        return finding_skip(found, "it needs a solved example");
    request job = example_job(self);
    if (!survives_copies(self, job, kind, found))
        return false;
    return !self->solved || !can_check(self, self->solved) ||
           survives_copies(self, check_job(job, self->solved), kind, found);
}

bool exam_empty(exam *self, finding *found)
{
    return survives(self, DAMAGE_EMPTY, found);
}

bool exam_cut_off(exam *self, finding *found)
{
    return survives(self, DAMAGE_CUT_OFF, found);
}

bool exam_scrambled(exam *self, finding *found)
{
    return survives(self, DAMAGE_SCRAMBLED, found);
}
