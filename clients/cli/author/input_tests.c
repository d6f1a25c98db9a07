/* Tests of whether a plugin survives input that it did not expect. */
#include "exam.h"

/* Runs a job on odd input. An answer that it writes must pass check. */
static void survive(exam *self, const request *job)
{
    reply *got = exam_try(self, job);
    if (got && got->status == PUZZLED_STATUS_OK)
        exam_check_answer(self, job, got);
    puzzled_client_reply_destroy(got);
}

/* Damages the puzzle and, if there is one, its answer, in turn so that both get their share of the
 * test's time. */
static void survive_copies(exam *self, request solve, const reply *solved, damage kind, size_t most)
{
    bool checks = solved && exam_can_check(self, solved);
    request check = checks ? exam_check_job(solve, solved) : solve;
    size_t puzzles = exam_damaged_count(&solve, kind);
    size_t answers = checks ? exam_damaged_count(&check, kind) : 0;
    for (size_t i = 0; i < most && (i < puzzles || i < answers) && exam_goes_on(self); i++) {
        if (i < puzzles) {
            request job = exam_damaged_job(solve, kind, i);
            survive(self, &job);
        }
        if (i < answers && exam_goes_on(self)) {
            request job = exam_damaged_job(check, kind, i);
            survive(self, &job);
        }
    }
}

void test_empty(exam *self)
{
    survive_copies(self, exam_example_job(self), self->solved, DAMAGE_EMPTY, SIZE_MAX);
}

void test_cut_off(exam *self)
{
    if (exam_needs_example(self))
        survive_copies(self, exam_example_job(self), self->solved, DAMAGE_CUT_OFF, SIZE_MAX);
}

void test_scrambled(exam *self)
{
    if (exam_needs_example(self))
        survive_copies(self, exam_example_job(self), self->solved, DAMAGE_SCRAMBLED, SIZE_MAX);
}

/* Formats */

static void survive_some_damage(exam *self, request solve, const reply *solved)
{
    enum { COPIES = 32 };
    survive_copies(self, solve, solved, DAMAGE_EMPTY, COPIES);
    survive_copies(self, solve, solved, DAMAGE_CUT_OFF, COPIES);
    survive_copies(self, solve, solved, DAMAGE_SCRAMBLED, COPIES);
}

/* The example and its answer, claimed to be in a format that they are probably not in. */
static void try_reading(exam *self, const char *format)
{
    request solve = exam_example_job(self);
    if (self->solved && self->plugin->can_check) {
        request check = exam_check_job(solve, self->solved);
        check.answer_format = format;
        survive(self, &check);
    }
    solve.format = format;
    survive(self, &solve);
    survive_some_damage(self, solve, NULL);
}

/* Has an answer and a puzzle written in the format, and then read again if the plugin can. */
static void try_writing(exam *self, const char *format)
{
    request solve = exam_example_job(self), generate = exam_generate_job(self, 0);
    solve.output_format = generate.output_format = format;
    reply *solved = self->solved ? exam_try(self, &solve) : NULL;
    if (solved && solved->status == PUZZLED_STATUS_OK) {
        exam_check_answer(self, &solve, solved);
        survive_some_damage(self, solve, solved);
    }
    puzzled_client_reply_destroy(solved);

    reply *made = self->plugin->can_generate ? exam_try(self, &generate) : NULL;
    if (made && made->status == PUZZLED_STATUS_OK && exam_can_read(self, made)) {
        solve = exam_solve_job(self, made->data, made->size, made->format);
        survive(self, &solve);
        survive_some_damage(self, solve, NULL);
    }
    puzzled_client_reply_destroy(made);
}

void test_formats(exam *self)
{
    if (self->plugin->n_formats == 0)
        finding_skip(&self->found, "it lists no formats");
    for (size_t i = 0; i < self->plugin->n_formats && exam_goes_on(self); i++) {
        const Puzzled__V1__FormatInfo *format = self->plugin->formats[i];
        if (format->writable)
            try_writing(self, format->name);
        if (format->readable && exam_goes_on(self))
            try_reading(self, format->name);
    }
}

/* Options */

static void try_option(exam *self, const puzzled_client_pair *option)
{
    request jobs[3] = {exam_example_job(self)};
    size_t count = 1;
    if (self->solved && exam_can_check(self, self->solved))
        jobs[count++] = exam_check_job(jobs[0], self->solved);
    if (self->plugin->can_generate)
        jobs[count++] = exam_generate_job(self, 0);
    for (size_t i = 0; i < count && exam_goes_on(self); i++) {
        jobs[i].options = option;
        jobs[i].option_count = 1;
        puzzled_client_reply_destroy(exam_try(self, &jobs[i]));
    }
}

void test_options(exam *self)
{
    /* Those that may ask for much work come last. */
    static const char *const values[] = {
        "0", "", "x", "1", "0.5", "-1", "2147483647", "4294967296", "99999999999999999999"};
    if (self->plugin->n_options == 0)
        finding_skip(&self->found, "it lists no options");
    for (size_t value = 0; value < sizeof values / sizeof *values; value++)
        for (size_t i = 0; i < self->plugin->n_options; i++)
            try_option(self, &(puzzled_client_pair){self->plugin->options[i]->name, values[value]});
}
