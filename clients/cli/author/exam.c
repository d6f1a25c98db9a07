#include "exam.h"

#include "meter.h"
#include "run_command.h"
#include "workers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    TEST_SECONDS = 10,
    MAX_QUOTED_INPUT = 16 * 1024, /* a command with more would flood the screen */
    /* Odd input may be a hard puzzle. It gets this long, or ten times what the example took. */
    DAMAGED_INPUT_MS = 5000,
    ODD_OPTION_MS = 500,
};

void exam_begin_test(exam *self)
{
    free(stage_take_printout(self->stage));
    self->found = (finding){0};
    self->ends_at = seconds_now() + TEST_SECONDS;
}

bool exam_goes_on(exam *self)
{
    if (seconds_now() < self->ends_at)
        return self->found.verdict != VERDICT_FAILED;
    if (!self->found.message)
        self->found.message = allocated(strdup("as far as it got in 10 s"));
    return false;
}

static bool is_program(const exam *self)
{
    return *self->plugin->settings->command;
}

bool exam_needs_example(exam *self)
{
    if (!self->solved)
        finding_skip(&self->found, "it needs a solved example");
    return self->solved != NULL;
}

bool exam_needs_library(exam *self)
{
    if (is_program(self))
        finding_skip(&self->found, "it is only for libraries");
    return !is_program(self);
}

/* Jobs */

const char *call_name(const request *job)
{
    return job->kind == PUZZLED_CLIENT_SOLVE   ? "solve"
           : job->kind == PUZZLED_CLIENT_CHECK ? "check"
                                               : "generate";
}

request exam_solve_job(const exam *self, const void *puzzle, size_t size, const char *format)
{
    return (request){.struct_size = sizeof(request),
                     .plugin = self->plugin->name,
                     .timeout_ms = self->timeout_ms,
                     .puzzle = puzzle,
                     .puzzle_size = size,
                     .format = format};
}

request exam_example_job(const exam *self)
{
    const Puzzled__V1__PluginInfo *plugin = self->plugin;
    return exam_solve_job(self, plugin->example.data, plugin->example.len, plugin->example_format);
}

request exam_generate_job(const exam *self, uint64_t seed)
{
    request job = exam_solve_job(self, NULL, 0, NULL);
    job.kind = PUZZLED_CLIENT_GENERATE;
    job.seed = seed;
    return job;
}

request exam_check_job(request solve, const reply *solved)
{
    solve.kind = PUZZLED_CLIENT_CHECK;
    solve.output_format = NULL;
    solve.answer = solved->data;
    solve.answer_size = solved->size;
    solve.answer_format = solved->format;
    return solve;
}

size_t exam_damaged_count(const request *job, damage kind)
{
    return damage_count(kind,
                        job->kind == PUZZLED_CLIENT_CHECK ? job->answer_size : job->puzzle_size);
}

request exam_damaged_job(request job, damage kind, size_t index)
{
    static char *copy;
    bool is_check = job.kind == PUZZLED_CLIENT_CHECK;
    const void **input = is_check ? &job.answer : &job.puzzle;
    size_t *size = is_check ? &job.answer_size : &job.puzzle_size;
    copy = allocated(realloc(copy, *size + 1));
    *input = memcpy(copy, *input ? *input : "", *size);
    *size = damage_apply(kind, index, copy, *size);
    return job;
}

bool exam_can_read(const exam *self, const reply *output)
{
    for (size_t i = 0; i < self->plugin->n_formats; i++)
        if (strcmp(self->plugin->formats[i]->name, output->format) == 0)
            return self->plugin->formats[i]->readable;
    return true;
}

bool exam_can_check(const exam *self, const reply *solved)
{
    return self->plugin->can_check && exam_can_read(self, solved);
}

/* Running */

/* A job's deadline would otherwise run while the plugin loads. This job names a format that no
 * plugin can have, so the worker refuses it without calling the plugin. */
static void await_worker(const exam *self)
{
    request job = exam_solve_job(self, NULL, 0, "?");
    job.timeout_ms = self->plugin->settings->max_timeout_ms;
    puzzled_client_reply_destroy(puzzled_client_call(self->stage->daemon.client, &job));
}

void exam_renew_worker(exam *self)
{
    workers_kill(&self->stage->daemon.local);
    await_worker(self);
    self->jobs_on_worker = 0;
}

bool is_fault(const reply *got)
{
    switch (got->status) {
    case PUZZLED_STATUS_OK:
    case PUZZLED_STATUS_UNSOLVABLE:
    case PUZZLED_STATUS_WRONG_ANSWER:
    case PUZZLED_STATUS_INVALID_INPUT:
    case PUZZLED_STATUS_UNSUPPORTED:
    case PUZZLED_STATUS_TOO_LARGE:
    case PUZZLED_STATUS_GAVE_UP:
        return false;
    default:
        return true;
    }
}

/* A client would get the answer that was published before the failure. The author must hear of the
 * failure, whose cause is the last warning. */
static reply *unmasked(reply *got)
{
    if (got && got->stop_reason == PUZZLED_STOP_REASON_FAILURE) {
        got->status = PUZZLED_STATUS_PLUGIN_FAILED;
        got->message = got->warning_count ? got->warnings[got->warning_count - 1] : "";
    }
    return got;
}

reply *exam_call(exam *self, const request *job)
{
    if (job->kind != PUZZLED_CLIENT_FETCH && self->jobs_per_worker &&
        self->jobs_on_worker++ >= self->jobs_per_worker)
        exam_renew_worker(self);
    reply *got = allocated(unmasked(puzzled_client_call(self->stage->daemon.client, job)));
    for (size_t i = 0; i < got->detail_count; i++)
        self->asked_to_stop |= strcmp(got->details[i].key, "asked_should_stop") == 0;
    self->asked_to_stop |= strstr(got->message, "before the plugin had an answer") != NULL;
    if (is_fault(got) || got->status == PUZZLED_STATUS_TOO_LARGE)
        await_worker(self);
    return got;
}

void exam_cite(exam *self, const request *job)
{
    self->found.printout = stage_take_printout(self->stage);
    if (job->puzzle_size + job->answer_size <= MAX_QUOTED_INPUT)
        self->found.command = run_command(self->stage->file, self->stage->preload, job);
}

/* Judging */

typedef struct judgement {
    verdict level;
    const char *advice;
} judgement;

static const char hang_advice[] =
    "Ask should_stop in every loop that input can make long, and look for one that never ends.";

static judgement judge_good_job(const exam *self, const reply *got)
{
    const char *advice = "This is a fault of the private daemon or the machine; try again.";
    if (got->status == PUZZLED_STATUS_TIMEOUT)
        advice = "Look for a loop that never ends. If the job is just slow, set timeout in "
                 "NAME.conf, or give --timeout.";
    else if (got->status == PUZZLED_STATUS_OUT_OF_MEMORY)
        advice = "If it needs that much, set memory in NAME.conf.";
    else if (got->status == PUZZLED_STATUS_PLUGIN_FAILED && is_program(self))
        advice = "If that exit status is no failure, list it in NAME.conf under ok_exit, "
                 "unsolvable_exit or invalid_exit. Deep recursion needs stack to be set there.";
    else if (got->status == PUZZLED_STATUS_PLUGIN_FAILED)
        advice = "gdb or valgrind on puzzled-run shows the place of a crash. Deep recursion needs "
                 "stack to be set in NAME.conf.";
    return (judgement){VERDICT_FAILED, advice};
}

/* An option may ask for as much work as the user likes, and a program's failure harms no other
 * job. So those are warnings at most. */
static judgement judge_odd_job(const exam *self, const request *job, const reply *got)
{
    bool has_option = job->option_count > 0;
    verdict level = has_option || is_program(self) ? VERDICT_WARNED : VERDICT_FAILED;
    switch (got->status) {
    case PUZZLED_STATUS_PLUGIN_FAILED:
        if (is_program(self))
            return (judgement){level, "That costs only this job. For a client to be told that its "
                                      "input is at fault, exit with a status that NAME.conf lists "
                                      "under invalid_exit."};
        return (judgement){
            VERDICT_FAILED,
            "No input may crash a plugin: answer a bad one with "
            "PUZZLED_INVALID_INPUT. gdb or valgrind on puzzled-run shows the place."};
    case PUZZLED_STATUS_TIMEOUT:
        if (strstr(got->message, "killed") && !is_program(self))
            return (judgement){level, hang_advice};
        return (judgement){has_option ? VERDICT_PASSED : VERDICT_WARNED,
                           "Unless this is a hard puzzle, look for a loop that never ends."};
    case PUZZLED_STATUS_OUT_OF_MEMORY:
        return (judgement){level, "Check the sizes in the input before allocating, and answer "
                                  "huge ones with PUZZLED_TOO_LARGE."};
    default:
        return judge_good_job(self, got);
    }
}

/* Advice on the job is of no use if the cause lies elsewhere. Running it again in a new worker
 * shows that, and gives a printout of this job alone. */
static void look_for_other_cause(exam *self, const request *job, const reply *got)
{
    finding *found = &self->found;
    exam_renew_worker(self);
    free(stage_take_printout(self->stage));
    reply *again = exam_call(self, job);
    if (again->status == got->status) {
        free(found->printout);
        found->printout = stage_take_printout(self->stage);
        if (found->printout && strstr(found->printout, DENIAL) &&
            strlen(self->stage->denied) > self->harmless_denials)
            found->advice = SANDBOX_ADVICE;
    } else if (!is_fault(again)) {
        found->advice = "This job ends otherwise in a new worker. Look for what earlier jobs leave "
                        "behind: a global, a leak, or a write past the end of a block.";
        free(found->command);
        found->command = NULL;
    }
    puzzled_client_reply_destroy(again);
}

static void record(exam *self, const request *job, const reply *got, judgement judged)
{
    const puzzled_client_pair *option = job->options;
    char with[256] = "";
    if (option)
        snprintf(with, sizeof with, " with %s=%s", option->key, option->value);
    if (!finding_set(&self->found, judged.level, judged.advice, "%s%s ended as %s%s%s",
                     call_name(job), with, puzzled_client_status_name(got->status),
                     *got->message ? ": " : "", got->message))
        return;
    exam_cite(self, job);
    if (got->status != PUZZLED_STATUS_TIMEOUT)
        look_for_other_cause(self, job, got);
}

void exam_fail(exam *self, const request *job, const reply *got, const char *rule)
{
    record(self, job, got,
           is_fault(got) ? judge_good_job(self, got) : (judgement){VERDICT_FAILED, rule});
}

reply *exam_run(exam *self, const request *job, const char *rule)
{
    reply *got = exam_call(self, job);
    if (got->status == PUZZLED_STATUS_OK)
        return got;
    exam_fail(self, job, got, rule);
    puzzled_client_reply_destroy(got);
    return NULL;
}

request exam_brief_job(const exam *self, request job)
{
    uint64_t example_ms = self->solved ? self->solved->solve_us / 1000 : 0;
    uint64_t enough = MAX(job.option_count ? ODD_OPTION_MS : DAMAGED_INPUT_MS, 10 * example_ms);
    if (enough < job.timeout_ms) /* a deadline this short could pass before the job has started */
        job.run_timeout_ms = (uint32_t)enough;
    return job;
}

reply *exam_try(exam *self, const request *job)
{
    request brief = exam_brief_job(self, *job);
    reply *got = exam_call(self, &brief);
    if (!is_fault(got))
        return got;
    record(self, job, got, judge_odd_job(self, job, got));
    puzzled_client_reply_destroy(got);
    return NULL;
}

/* Submits `count` copies of a job at once, and returns the first reply that is a fault, if any. */
static reply *run_together(exam *self, const request *job, size_t count)
{
    puzzled_client *client = self->stage->daemon.client;
    reply *fault = NULL;
    for (size_t i = 0; i < count; i++)
        puzzled_client_submit(client, job);
    while (puzzled_client_pending(client) > 0) {
        reply *got = unmasked(puzzled_client_receive(client, -1));
        if (got && is_fault(got) && !fault)
            fault = got;
        else
            puzzled_client_reply_destroy(got);
    }
    return fault;
}

void exam_run_again(exam *self, const request *job, size_t count, bool is_quick)
{
    size_t window = is_quick ? 32 : 1;
    for (size_t done = 0; done < count && exam_goes_on(self); done += window) {
        reply *fault = run_together(self, job, MIN(window, count - done));
        if (fault)
            record(self, job, fault, judge_good_job(self, fault));
        puzzled_client_reply_destroy(fault);
    }
}

void exam_check_answer(exam *self, const request *solve, const reply *solved)
{
    if (solve->kind != PUZZLED_CLIENT_SOLVE || !exam_can_check(self, solved))
        return;
    request job = exam_check_job(*solve, solved);
    puzzled_client_reply_destroy(
        exam_run(self, &job, "check must accept every answer that solve writes."));
}
