/* Tests of whether a plugin's answers are right, as far as that shows without knowing the puzzle.
 */
#include "exam.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SEEDS = 5, SAMPLES = 8 };

static const char purity[] =
    "A result must depend on the job alone: look for uninitialised memory, rand, the clock, and "
    "what an earlier job left behind.";

/* What a search has found at its deadline depends on the machine, and so agrees with anything. */
static bool agree(const reply *one, const reply *other)
{
    return one->stopped_early || other->stopped_early ||
           (one->status == other->status && one->size == other->size &&
            memcmp(one->data, other->data, one->size) == 0);
}

static void repeat(exam *self, const request *job, const reply *first)
{
    reply *again = exam_run(self, job, purity);
    if (again && !agree(first, again)) {
        size_t same = 0;
        while (same < first->size && same < again->size && first->data[same] == again->data[same])
            same++;
        if (finding_set(&self->found, VERDICT_FAILED, purity,
                        "%s wrote something else the second time, from byte %zu on", call_name(job),
                        same + 1))
            exam_cite(self, job);
    }
    puzzled_client_reply_destroy(again);
}

void test_example(exam *self)
{
    request job = exam_example_job(self);
    if (job.puzzle_size == 0) {
        finding_skip(&self->found, "it has no example");
        return;
    }
    self->solved = exam_run(self, &job, "The example must be solved, under the default options.");
    if (self->solved) {
        if (!self->long_job.puzzle)
            self->long_job = job;
        free(stage_take_printout(self->stage));
        self->harmless_denials = strlen(self->stage->denied);
    }
}

void test_repeat(exam *self)
{
    request job = exam_example_job(self);
    if (exam_needs_example(self))
        repeat(self, &job, self->solved);
}

/* check */

static bool needs_check(exam *self)
{
    if (!self->plugin->can_check)
        finding_skip(&self->found, "it has no check");
    else if (exam_needs_example(self) && !exam_can_read(self, self->solved))
        finding_skip(&self->found, "it does not read the format of its answer");
    return self->found.verdict == VERDICT_PASSED;
}

void test_check(exam *self)
{
    request job = exam_example_job(self);
    if (needs_check(self))
        exam_check_answer(self, &job, self->solved);
}

static bool differ_beyond_spacing(const char *one, size_t one_size, const char *other,
                                  size_t other_size)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < one_size && isspace((unsigned char)one[i]))
            i++;
        while (j < other_size && isspace((unsigned char)other[j]))
            j++;
        if (i == one_size || j == other_size)
            return i != one_size || j != other_size;
        if (one[i] != other[j])
            return true;
    }
}

void test_check_rejects(exam *self)
{
    if (!needs_check(self))
        return;
    request right = exam_check_job(exam_example_job(self), self->solved);
    size_t accepted = 0, refused = 0, first_accepted = 0;
    for (size_t i = 0; i < exam_damaged_count(&right, DAMAGE_SCRAMBLED) && exam_goes_on(self);
         i++) {
        request job = exam_damaged_job(right, DAMAGE_SCRAMBLED, i);
        if (!differ_beyond_spacing(job.answer, job.answer_size, right.answer, right.answer_size))
            continue;
        reply *got = exam_try(self, &job);
        puzzled_client_status status = got ? got->status : PUZZLED_STATUS_PLUGIN_FAILED;
        puzzled_client_reply_destroy(got);
        if (status == PUZZLED_STATUS_WRONG_ANSWER)
            return;
        if (status != PUZZLED_STATUS_OK)
            refused++;
        else if (accepted++ == 0)
            first_accepted = i;
    }

    /* Some changes may leave a right answer, but not all of them, noise included. */
    request job = exam_damaged_job(right, DAMAGE_SCRAMBLED, first_accepted);
    if (accepted > 0 &&
        finding_set(&self->found, refused ? VERDICT_WARNED : VERDICT_FAILED,
                    "check must hold the answer to the puzzle's rules, and tell when it is wrong.",
                    "check accepted %zu of %zu scrambled answers, and called none of them wrong",
                    accepted, accepted + refused))
        exam_cite(self, &job);
}

/* generate */

static void solve_generated(exam *self, const reply *made)
{
    if (!exam_can_read(self, made)) {
        finding_skip(&self->found, "it does not read the format that it generates");
        return;
    }
    request job = exam_solve_job(self, made->data, made->size, made->format);
    reply *solved = exam_run(self, &job, "generate must write a puzzle that solve answers.");
    if (solved)
        exam_check_answer(self, &job, solved);
    puzzled_client_reply_destroy(solved);
}

void test_generate(exam *self)
{
    if (!self->plugin->can_generate)
        finding_skip(&self->found, "it has no generate");
    for (uint64_t seed = 0; seed < SEEDS && self->found.verdict == VERDICT_PASSED; seed++) {
        request job = exam_generate_job(self, seed);
        reply *made = exam_run(self, &job, "generate must work under the default options.");
        if (made)
            repeat(self, &job, made);
        if (made && exam_goes_on(self))
            solve_generated(self, made);
        puzzled_client_reply_destroy(made);
    }
}

/* Independence. A worker that has solved the example must answer another puzzle as a new one does.
 */

typedef struct comparison {
    size_t puzzles, faults; /* the tests on damaged input tell of faults */
    bool saw_other_answer;  /* than the example's */
} comparison;

static void compare_with_new_worker(exam *self, const request *job, comparison *so_far)
{
    request example = exam_example_job(self);
    if (!differ_beyond_spacing(job->puzzle, job->puzzle_size, example.puzzle, example.puzzle_size))
        return;
    request brief = exam_brief_job(self, *job);
    reply *late = exam_call(self, &brief);
    so_far->faults += is_fault(late);
    if (late->status != PUZZLED_STATUS_OK) {
        puzzled_client_reply_destroy(late);
        return;
    }
    so_far->puzzles++;
    so_far->saw_other_answer |= !agree(late, self->solved);

    exam_renew_worker(self);
    reply *first = exam_call(self, &brief);
    if (first->status != PUZZLED_STATUS_TIMEOUT && !agree(first, late) &&
        finding_set(&self->found, VERDICT_FAILED,
                    "A worker runs many jobs. Reset every global and static variable that a job "
                    "changes, or run the solver as a program, which starts anew for each job.",
                    "a puzzle gets %s after other jobs, and another as a worker's first job",
                    agree(late, self->solved) ? "the example's answer" : "one answer"))
        exam_cite(self, job);
    puzzled_client_reply_destroy(first);
    puzzled_client_reply_destroy(late);

    exam_renew_worker(self);
    puzzled_client_reply_destroy(exam_try(self, &example));
}

void test_independent(exam *self)
{
    if (!exam_needs_example(self))
        return;
    comparison so_far = {0};
    for (uint64_t seed = 0; self->plugin->can_generate && seed < 2 && exam_goes_on(self); seed++) {
        request generate = exam_generate_job(self, seed);
        reply *made = exam_try(self, &generate);
        if (made && made->status == PUZZLED_STATUS_OK && exam_can_read(self, made)) {
            request job = exam_solve_job(self, made->data, made->size, made->format);
            compare_with_new_worker(self, &job, &so_far);
        }
        puzzled_client_reply_destroy(made);
    }
    request example = exam_example_job(self);
    size_t copies = exam_damaged_count(&example, DAMAGE_SCRAMBLED);
    for (size_t i = 0; i < copies && so_far.puzzles + so_far.faults < SAMPLES && exam_goes_on(self);
         i++) {
        request job = exam_damaged_job(example, DAMAGE_SCRAMBLED, i);
        compare_with_new_worker(self, &job, &so_far);
    }

    if (so_far.puzzles == 0)
        finding_skip(&self->found, "it solved no puzzle but its example");
    else if (!so_far.saw_other_answer)
        finding_set(&self->found, VERDICT_WARNED,
                    "Unless they really have the same answer, see that solve reads its puzzle.",
                    "%zu other puzzles all got the example's answer", so_far.puzzles);
}
