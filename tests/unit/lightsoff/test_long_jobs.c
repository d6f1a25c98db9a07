/* goal=fewest as a long job: what it publishes, and what it makes of checkpoints. */
#include "host/solo.h"
#include "jobs.h"
#include "solver/archive.h"

#include <criterion/redirect.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const fewest[] = {"goal", "fewest"};

static archive saved;
static archive answers; /* the published ones, each with its NUL */
static unsigned save_count, stop_after;

static void keep_checkpoint(const void *bytes, size_t size)
{
    if (stop_after && save_count == stop_after)
        return;
    saved.size = 0;
    archive_put_bytes(&saved, bytes, size);
    if (++save_count == stop_after)
        solo_stop();
}

static void keep_answer(const report *published)
{
    const report_facts *facts = &published->facts;
    cr_assert(facts->objective == (double)facts->steps && facts->bound <= facts->objective);
    archive_put_bytes(&answers, published->data, facts->data_size);
    archive_put_bytes(&answers, "", 1);
}

static bool always(const puzzled_job *job)
{
    (void)job;
    return true;
}

/* A checkpoint is due whenever it asks, so that no test depends on the clock. */
static puzzled_outcome solve_eagerly(const puzzled_job *job)
{
    puzzled_host host = *job->host;
    puzzled_job eager = *job;
    host.should_save = always;
    eager.host = &host;
    return puzzled_plugin_entry()->solve(&eager);
}

typedef struct ending {
    puzzled_outcome outcome;
    char *answer; /* for the caller to free */
    uint64_t steps;
    bool optimal;
} ending;

/* The job stops after `saves` checkpoints, unless that is 0. */
static ending run_from(const char *puzzle, const char *format, archive from, unsigned saves)
{
    static vtable table;
    error_text why;
    cr_assert(vtable_adopt(&table, puzzled_plugin_entry(), "lightsoff", false, &why));
    table.plugin.solve = solve_eagerly;
    SOLVE("1"); /* which runs init */
    const job_input parts = {.call = JOB_SOLVE,
                             .output_format = format,
                             .options = fewest,
                             .option_count = 1,
                             .puzzle = puzzle,
                             .puzzle_size = strlen(puzzle)};
    archive copy = {0};
    archive_put_bytes(&copy, from.data, from.size);
    const solo_keeper keeper = {keep_answer, keep_checkpoint, 0, (char *)copy.data, copy.size};
    save_count = 0;
    stop_after = saves;
    answers.size = 0;
    const report *last = solo_run_kept(&table, &parts, 0, &keeper);
    free(copy.data);
    return (ending){last->facts.outcome, strndup(last->data, last->facts.data_size),
                    last->facts.steps, last->facts.optimal};
}

/* Random boards of these sides, as one puzzle. A side of 0 ends the list. */
static char *generate_boards(const int *sides)
{
    char *puzzle;
    size_t size, count = 0;
    FILE *text = open_memstream(&puzzle, &size);
    while (sides[count])
        count++;
    fprintf(text, "%zu\n", count);
    for (size_t i = 0; i < count; i++) {
        char side[16];
        snprintf(side, sizeof side, "%d", sides[i]);
        fprintf(text, "%s\n%s", side,
                GENERATE(.seed = i, .output_format = "grid", OPTIONS("size", side)).data);
    }
    fclose(text);
    return puzzle;
}

Test(long_jobs, every_published_answer_solves_every_board)
{
    static const char *const formats[] = {"json", "codechef"};
    char *puzzle = generate_boards((int[]){5, 65, 9, 61, 0});
    for (EACH(format, formats)) {
        const ending last = run_from(puzzle, *format, (archive){0}, 0);
        cr_assert(last.optimal && answers.size > 0);
        for (const char *answer = (char *)answers.data;
             answer < (char *)answers.data + answers.size; answer += strlen(answer) + 1) {
            const call_result verdict = CHECK(puzzle, .answer = answer, .answer_format = *format);
            cr_assert(verdict.outcome == PUZZLED_OK && verdict.steps >= last.steps);
        }
        free(last.answer);
    }
    free(puzzle);
}

Test(long_jobs, nothing_is_published_if_a_board_has_no_solution)
{
    char *board = keep(GENERATE(OPTIONS("size", "65"))), *puzzle;
    cr_assert_gt(asprintf(&puzzle, "2\n65\n%s5\n%s", board, UNSOLVABLE_ROWS), 0);
    const ending last = run_from(puzzle, "", (archive){0}, 0);
    cr_assert(last.outcome == PUZZLED_UNSOLVABLE && answers.size == 0 && save_count > 0);
    free(last.answer);
    free(puzzle);
    free(board);
}

Test(long_jobs, several_boards_come_through_many_stops_with_the_same_answer)
{
    char *puzzle = generate_boards((int[]){5, 65, 7, 19, 61, 39, 65, 0});
    const ending truth = run_from(puzzle, "", (archive){0}, 0);
    ending last = {0};
    unsigned runs = 0;
    for (saved.size = 0; !last.optimal; runs++) {
        cr_assert_lt(runs, 200);
        free(last.answer);
        last = run_from(puzzle, "", saved, 4);
        cr_assert_eq(CHECK(puzzle, .answer = last.answer).outcome, PUZZLED_OK);
    }
    cr_assert(runs > 2 && strcmp(last.answer, truth.answer) == 0, "%u runs", runs);
    free(last.answer);
    free(truth.answer);
    free(puzzle);
}

/* The work that a checkpoint leaves shows in the first one that is saved after it. */
static bool starts_afresh(const char *puzzle, archive from, archive fresh)
{
    free(run_from(puzzle, "", from, 1).answer);
    return saved.size == fresh.size && memcmp(saved.data, fresh.data, fresh.size) == 0;
}

static archive checkpoint_after(const char *puzzle, unsigned saves)
{
    free(run_from(puzzle, "", (archive){0}, saves).answer);
    const archive taken = saved;
    saved = (archive){0};
    return taken;
}

Test(long_jobs, a_damaged_checkpoint_or_that_of_another_board_starts_afresh,
     .init = cr_redirect_stderr)
{
    char *puzzle = keep(GENERATE(.seed = 1, OPTIONS("size", "119")));
    char *other = keep(GENERATE(.seed = 2, OPTIONS("size", "119")));
    const archive fresh = checkpoint_after(puzzle, 1), foreign = checkpoint_after(other, 6);
    archive later = checkpoint_after(puzzle, 6);
    cr_assert(!starts_afresh(puzzle, later, fresh) && starts_afresh(puzzle, foreign, fresh));

    /* Places at either end, and further and further in. */
    for (size_t depth = 0; depth < later.size; depth += 1 + 60 * depth) {
        uint8_t *const places[] = {later.data + depth, later.data + later.size - 1 - depth};
        for (EACH(place, places)) {
            **place ^= 1;
            cr_assert(starts_afresh(puzzle, later, fresh), "byte %td", *place - later.data);
            **place ^= 1;
        }
        cr_assert(starts_afresh(puzzle, (archive){later.data, later.size - 1 - depth}, fresh));
    }
    free(later.data);
    free(foreign.data);
    free(fresh.data);
    free(other);
    free(puzzle);
}
