/* What test-plugin's tests share: making jobs, running them, and judging how they end. */
#pragma once

#include "damage.h"
#include "finding.h"
#include "stage.h"

typedef puzzled_client_request request;
typedef puzzled_client_reply reply;

typedef struct exam {
    stage *stage;
    const Puzzled__V1__PluginInfo *plugin;
    uint32_t timeout_ms; /* for a job on good input */
    reply *solved;       /* the example's answer, or NULL */
    request long_job;    /* on the author's PUZZLE, or else on the example if that is solved */
    reply *unbroken;     /* its reply, or NULL */

    finding found;  /* by the running test */
    double ends_at; /* when that test's time is used up */

    size_t harmless_denials; /* the length of the stage's list, when the example was solved */
    bool asked_to_stop;      /* the plugin has called should_stop */
    /* A plugin that leaks gets a new worker after so many jobs, or the leak would fail every test.
     */
    size_t jobs_per_worker, jobs_on_worker;
} exam;

/* Each test is a function that leaves its verdict in `found`. The one for the example comes first,
 * since most others build on its answer. */

/* answer_tests.c */
void test_example(exam *self);
void test_repeat(exam *self);
void test_check(exam *self);
void test_check_rejects(exam *self);
void test_generate(exam *self);
void test_independent(exam *self);

/* input_tests.c */
void test_empty(exam *self);
void test_cut_off(exam *self);
void test_scrambled(exam *self);
void test_formats(exam *self);
void test_options(exam *self);

/* long_tests.c */
void test_publish(exam *self);
void test_resume(exam *self);

/* worker_tests.c */
void test_leaks(exam *self);
void test_should_stop(exam *self);
void test_sandbox(exam *self);

void exam_begin_test(exam *self);

/* Whether the running test should try more jobs: it has not failed, and has time left. */
bool exam_goes_on(exam *self);

/* These skip the running test, and return false, if the plugin is not fit for it. */
bool exam_needs_example(exam *self);
bool exam_needs_library(exam *self);

/* Jobs. They point into their arguments. */

request exam_solve_job(const exam *self, const void *puzzle, size_t size, const char *format);
request exam_example_job(const exam *self);
request exam_generate_job(const exam *self, uint64_t seed);
request exam_check_job(request solve, const reply *solved);

/* The job with the shorter timeout of one on odd input. */
request exam_brief_job(const exam *self, request job);

/* The job with a damaged copy of its answer if it has one, or else of its puzzle. The copy lasts
 * until the next call. */
request exam_damaged_job(request job, damage kind, size_t index);
size_t exam_damaged_count(const request *job, damage kind);

bool exam_can_read(const exam *self, const reply *output);
bool exam_can_check(const exam *self, const reply *solved);

/* Running. The caller destroys each reply. */

/* Runs a job, and judges nothing. */
reply *exam_call(exam *self, const request *job);

/* Whether a job ended as no input should make it end. */
bool is_fault(const reply *got);

/* Runs a job that must end as OK. Otherwise it fails the test, and returns NULL. `rule` is the
 * advice for a plugin that refuses the job. */
reply *exam_run(exam *self, const request *job, const char *rule);

/* Fails the test as exam_run does, for a job that has already ended. */
void exam_fail(exam *self, const request *job, const reply *got, const char *rule);

/* Runs a job on odd input, which the plugin may refuse. After a crash, a timeout or the like, it
 * records that in the finding and returns NULL. */
reply *exam_try(exam *self, const request *job);

/* Runs a job that has ended well `count` more times, and fails the test after a fault. Quick ones
 * are sent several at once. */
void exam_run_again(exam *self, const request *job, size_t count, bool is_quick);

/* Fails the test unless check accepts what solve wrote for this job. */
void exam_check_answer(exam *self, const request *solve, const reply *solved);

/* Adds to the finding the command that runs this job, and the plugin's last lines. */
void exam_cite(exam *self, const request *job);

/* Returns once a worker that has run no job is ready. */
void exam_renew_worker(exam *self);

const char *call_name(const request *job);
