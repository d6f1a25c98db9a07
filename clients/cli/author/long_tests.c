/* Tests of what a long job keeps: its answers so far, and its checkpoints. */
#include "amounts.h"
#include "exam.h"
#include "meter.h"
#include "report.h"
#include "workers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { KEPT_ANSWERS = 16, POLL_MS = 20 };

/* The first answers of a job, and its latest. */
typedef struct published {
    reply answers[KEPT_ANSWERS]; /* only with their data and format, which they own */
    size_t count;
} published;

static void release(reply *answer)
{
    free((char *)answer->data);
    free((char *)answer->format);
}

static void keep_answer(puzzled_client *client, const reply *answer)
{
    (void)client;
    published *self = answer->user;
    reply *kept = &self->answers[MIN(self->count, KEPT_ANSWERS - 1)];
    self->count++;
    release(kept);
    *kept = (reply){.data = memcpy(allocated(malloc(answer->size + 1)), answer->data, answer->size),
                    .size = answer->size,
                    .format = allocated(strdup(answer->format))};
}

static void judge_answers(exam *self, const published *all)
{
    for (size_t i = 0; i < MIN(all->count, KEPT_ANSWERS) && self->found.verdict == VERDICT_PASSED;
         i++)
        exam_check_answer(self, &self->long_job, &all->answers[i]);
    if (self->found.verdict == VERDICT_FAILED)
        self->found.advice =
            "A client may get any answer that was published, so each must be whole and right.";
    else if (all->count == 0)
        finding_skip(&self->found,
                     "no answer came before the last; give a PUZZLE that takes seconds");
    else
        finding_set(&self->found, VERDICT_PASSED, NULL, "%zu came%s", all->count,
                    exam_can_check(self, &all->answers[0]) ? ", and check accepts them"
                                                           : ", but it has no check for them");
}

void test_publish(exam *self)
{
    if (!self->long_job.puzzle) {
        finding_skip(&self->found, "it needs a solved example, or a PUZZLE");
        return;
    }
    published all = {0};
    request job = self->long_job;
    job.on_answer = keep_answer;
    job.user = &all;
    self->unbroken = exam_call(self, &job);
    if (self->unbroken->status == PUZZLED_STATUS_TIMEOUT)
        finding_set(&self->found, VERDICT_WARNED,
                    "A search that has answers along the way can publish them. Otherwise give a "
                    "longer --timeout.",
                    "it had no answer when its time was up");
    else if (!has_result(self->unbroken))
        exam_fail(self, &self->long_job, self->unbroken, "PUZZLE must be one that it takes.");
    else
        judge_answers(self, &all);
    for (size_t i = 0; i < KEPT_ANSWERS; i++)
        release(&all.answers[i]);
}

static uint64_t count_checkpoints(exam *self)
{
    exit_status unused;
    Puzzled__V1__StatsReply *stats = session_ask(&self->stage->daemon, PUZZLED_CLIENT_STATS,
                                                 &puzzled__v1__stats_reply__descriptor, &unused);
    uint64_t count = 0;
    for (size_t i = 0; stats && i < stats->n_plugins; i++)
        count += stats->plugins[i]->checkpoints;
    puzzled__v1__stats_reply__free_unpacked(stats, NULL);
    return count;
}

static reply *fetch(exam *self, const char *ticket, uint32_t wait_ms)
{
    request call = {.struct_size = sizeof call,
                    .kind = PUZZLED_CLIENT_FETCH,
                    .ticket = ticket,
                    .wait_ms = wait_ms};
    return exam_call(self, &call);
}

/* Kills the job's worker once it has saved a checkpoint and is about half done. Returns false if it
 * ends before that. */
static bool break_off(exam *self, const char *ticket, uint64_t checkpoints_before)
{
    double half_done = seconds_now() + (double)self->unbroken->solve_us / 2e6;
    while (seconds_now() < half_done || count_checkpoints(self) == checkpoints_before) {
        reply *got = fetch(self, ticket, POLL_MS);
        bool has_ended = got->status != PUZZLED_STATUS_UNFINISHED;
        puzzled_client_reply_destroy(got);
        if (has_ended)
            return false;
    }
    workers_kill(&self->stage->daemon.local);
    return true;
}

/* A resumed search may find another answer, but not one of another worth. */
static bool contradicts(const exam *self, const reply *unbroken, const reply *resumed)
{
    if (!has_result(unbroken) || unbroken->stopped_early || resumed->stopped_early)
        return false;
    if (unbroken->status != resumed->status)
        return true;
    if (!isnan(unbroken->objective))
        return unbroken->objective != resumed->objective;
    return !exam_can_check(self, resumed) &&
           (unbroken->size != resumed->size ||
            memcmp(unbroken->data, resumed->data, resumed->size) != 0);
}

static void judge_resumed(exam *self, const reply *resumed)
{
    static const char advice[] = "A checkpoint must hold all that the rest of the job depends on.";
    const reply *unbroken = self->unbroken;
    if (resumed->status == PUZZLED_STATUS_TIMEOUT)
        finding_set(&self->found, VERDICT_WARNED, "Give a longer --timeout.",
                    "its time was up before it had an answer");
    else if (!has_result(resumed))
        finding_set(&self->found, VERDICT_FAILED, advice, "once resumed, it ended as %s: %s",
                    puzzled_client_status_name(resumed->status), resumed->message);
    else if (contradicts(self, unbroken, resumed))
        finding_set(&self->found, VERDICT_FAILED, advice,
                    "once resumed, it gave another result than an unbroken run");
    else if (resumed->status == PUZZLED_STATUS_OK)
        exam_check_answer(self, &self->long_job, resumed);

    if (self->found.verdict == VERDICT_PASSED)
        finding_set(&self->found, VERDICT_PASSED, NULL, "it ran for %s in all, and for %s unbroken",
                    span_text((double)resumed->solve_us / 1e6).chars,
                    span_text((double)unbroken->solve_us / 1e6).chars);
    else if (!self->found.printout)
        self->found.printout = stage_take_printout(self->stage);
}

void test_resume(exam *self)
{
    if (!self->unbroken ||
        (!has_result(self->unbroken) && self->unbroken->status != PUZZLED_STATUS_TIMEOUT)) {
        finding_skip(&self->found, "it needs a job that ends well");
        return;
    }
    uint64_t checkpoints = count_checkpoints(self);
    request job = self->long_job;
    job.detach = true;
    reply *stored = exam_run(self, &job, NULL);
    if (stored && break_off(self, stored->ticket, checkpoints)) {
        reply *resumed = fetch(self, stored->ticket, PUZZLED_CLIENT_WAIT_FOREVER);
        judge_resumed(self, resumed);
        puzzled_client_reply_destroy(resumed);
    } else if (stored) {
        finding_skip(&self->found, "it saved no checkpoint; give a PUZZLE that takes seconds, and "
                                   "longer than any checkpoint_interval in NAME.conf");
    }
    puzzled_client_reply_destroy(stored);
}
