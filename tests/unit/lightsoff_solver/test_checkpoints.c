/* Searches that publish, and that are stopped and resumed, against unbroken ones. */
#include "boards.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static rng randomness;

/* A plain board, or else a variant. */
typedef struct problem {
    const grid *lights;
    const solver_variant *rules;
} problem;

enum { ROOM = 1 << 16 };

typedef struct job {
    problem task;
    unsigned threads;
    uint8_t presses[ROOM];
    archive saved;
    pthread_t caller;

    unsigned patience; /* how often should_stop says no in this run */
    unsigned interval; /* of those, between saves; or 0 */
    unsigned polls;    /* in all runs */
    unsigned saves, answers;
    uint64_t steps, bound; /* last published */
} job;

static bool should_stop(void *context)
{
    job *self = context;
    self->polls++;
    self->patience -= self->patience > 0;
    return self->patience == 0;
}

static bool should_save(void *context)
{
    const job *self = context;
    return self->patience == 0 || (self->interval && self->polls / self->interval > self->saves);
}

static void save(void *context, archive *state)
{
    job *self = context;
    cr_assert(pthread_equal(pthread_self(), self->caller));
    self->saved.size = 0;
    archive_put_bytes(&self->saved, state->data, state->size);
    self->saves++;
}

static int wrapped(int place, int side, bool wrap)
{
    return wrap ? (place + side) % side : place >= 0 && place < side ? place : -1;
}

static unsigned pressed(const job *self, int row, int column)
{
    const grid *lights = self->task.lights;
    const bool wrap = self->task.rules;
    row = wrapped(row, lights->rows, wrap);
    column = wrapped(column, lights->columns, wrap);
    if (row < 0 || column < 0)
        return 0;
    return self->task.rules
               ? self->presses[row * lights->columns + column]
               : bitmap_get(&(bitmap){lights->rows, lights->columns, self->presses}, row, column);
}

/* The variants here are tori. */
static void verify(const job *self, const solver_result *result)
{
    const grid *lights = self->task.lights;
    const unsigned states = self->task.rules ? self->task.rules->states : 2;
    uint64_t steps = 0, lit = 0;
    for (int cell = 0; cell < lights->rows * lights->columns; cell++) {
        const int row = cell / lights->columns, column = cell % lights->columns;
        steps += pressed(self, row, column);
        lit += (lights->cells[cell] + pressed(self, row, column) + pressed(self, row - 1, column) +
                pressed(self, row + 1, column) + pressed(self, row, column - 1) +
                pressed(self, row, column + 1)) %
               states;
    }
    cr_assert(lit == 0 && steps == result->steps && result->lower_bound <= steps);
    cr_assert(steps <= self->steps && result->lower_bound >= self->bound);
}

static void publish(void *context, const solver_result *so_far)
{
    job *self = context;
    cr_assert(pthread_equal(pthread_self(), self->caller));
    verify(self, so_far);
    self->answers += so_far->steps < self->steps;
    self->steps = so_far->steps;
    self->bound = so_far->lower_bound;
}

static solver_result run(job *self, unsigned patience)
{
    archive from = {0};
    archive_put_bytes(&from, self->saved.data, self->saved.size);
    const solver_options options = {SOLVER_GOAL_FEWEST,
                                    .threads = self->threads,
                                    .context = self,
                                    .should_stop = should_stop,
                                    .should_save = should_save,
                                    .publish = publish,
                                    .save = save,
                                    .checkpoint = {from.data, from.size}};
    const grid *lights = self->task.lights;
    self->caller = pthread_self();
    self->patience = patience;
    self->steps = UINT64_MAX;
    self->bound = 0;
    solver_result result;
    if (self->task.rules) {
        result = solver_solve_variant(self->task.rules, lights->cells, &options, self->presses);
    } else {
        static uint8_t bits[ROOM];
        memset(bits, 0, sizeof bits);
        for (int cell = 0; cell < lights->rows * lights->columns; cell++)
            bits[cell / lights->columns * bitmap_stride(lights->columns) +
                 cell % lights->columns / 8] |= lights->cells[cell]
                                                << (7 - cell % lights->columns % 8);
        solver *engine = solver_new();
        result = solver_solve_plain(engine, &(bitmap){lights->rows, lights->columns, bits}, false,
                                    &options, self->presses);
        solver_destroy(engine);
    }
    verify(self, &result);
    free(from.data);
    return result;
}

static job *job_new(problem task, unsigned threads)
{
    job *self = calloc(1, sizeof *self);
    if (!self)
        abort();
    self->task = task;
    self->threads = threads;
    return self;
}

static void job_destroy(job *self)
{
    free(self->saved.data);
    free(self);
}

/* No run is allowed more than a third of the whole, so only checkpoints can bring it to its end. */
static void expect_same_presses_after_stops(problem task)
{
    job *unbroken = job_new(task, 1);
    const solver_result truth = run(unbroken, UINT32_MAX);
    cr_assert(truth.optimal && unbroken->polls >= 60 && unbroken->answers >= 1, "%u polls",
              unbroken->polls);
    for (unsigned threads = IS_THOROUGH ? 1 : 3; threads <= 3; threads += 2) {
        job *broken = job_new(task, threads);
        broken->interval = 16;
        solver_result result = {.steps = UINT64_MAX};
        for (unsigned runs = 0; !result.optimal; runs++) {
            cr_assert_lt(runs, 40);
            const solver_result before = result;
            result = run(broken, unbroken->polls / 6 + rng_below(&randomness, unbroken->polls / 6));
            cr_assert(result.steps <= before.steps && result.lower_bound >= before.lower_bound &&
                      result.lower_bound <= truth.steps);
        }
        cr_assert(result.steps == truth.steps && broken->saves > 2);
        cr_assert(memcmp(broken->presses, unbroken->presses, ROOM) == 0);
        job_destroy(broken);
    }
    job_destroy(unbroken);
}

static void try_plain(grid *lights)
{
    expect_same_presses_after_stops((problem){lights});
    free(lights);
}

Test(checkpoints, a_search_by_classes_ends_with_the_same_presses)
{
    try_plain(grid_solvable(119, 119, 0.5, &randomness));
}

Test(checkpoints, so_does_one_on_a_symmetric_board)
{
    try_plain(grid_random(125, 125, 1, &randomness));
}

Test(checkpoints, a_board_that_is_solved_on_its_side_is_published_upright)
{
    grid *lights = grid_solvable(45, 4093, 0.5, &randomness);
    job *search = job_new((problem){lights}, 1);
    run(search, 100);
    cr_assert_gt(search->answers, 0);
    job_destroy(search);
    free(lights);
}

/* The presses are buttons, which have no classes. */
static void try_torus(int rows, int columns, uint8_t states)
{
    static const int cross[][2] = {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    static uint8_t matrix[ROOM];
    const int cells = rows * columns;
    grid *lights = grid_random(rows, columns, 0, &randomness);
    for (int button = 0; button < cells; button++) {
        const uint32_t times = rng_below(&randomness, states);
        for (int i = 0; i < 5; i++) {
            const int cell = wrapped(button / columns + cross[i][0], rows, true) * columns +
                             wrapped(button % columns + cross[i][1], columns, true);
            matrix[(button * cells + cell) / 8] |= 0x80 >> (button * cells + cell) % 8;
            lights->cells[cell] = (lights->cells[cell] + times) % states;
        }
    }
    const solver_variant rules = {rows, columns, states, .matrix = matrix, .buttons = cells};
    expect_same_presses_after_stops((problem){lights, &rules});
    free(lights);
}

Test(checkpoints, so_does_a_full_transform)
{
    if (!IS_THOROUGH)
        cr_skip_test("it is slow here, and the fuzzer resumes a transform");
    try_torus(14, 18, 2);
}

Test(checkpoints, so_does_a_search_with_three_states)
{
    try_torus(14, 28, 3);
}

Test(checkpoints, a_search_with_no_proof_in_reach_keeps_its_best)
{
    grid *lights = grid_solvable(159, 159, 0.5, &randomness);
    job *search = job_new((problem){lights}, 1);
    const solver_result first = run(search, 100);
    cr_assert(search->answers > 1 && search->saves == 1);
    cr_assert_leq(run(search, 20).steps, first.steps);
    search->saved.size = 0;
    cr_assert_gt(run(search, 20).steps, first.steps);
    job_destroy(search);
    free(lights);
}

Test(checkpoints, one_that_is_cut_short_anywhere_still_leads_to_the_minimum)
{
    grid *lights = grid_solvable(65, 65, 0.5, &randomness);
    job *search = job_new((problem){lights}, 1);
    const uint64_t fewest = run(search, UINT32_MAX).steps;
    run(search, search->polls * 3 / 4);
    for (size_t size = search->saved.size - 1; size > 0;
         size = IS_THOROUGH ? size * 2 / 3 : size / 64) {
        search->saved.size = size;
        const solver_result result = run(search, UINT32_MAX);
        cr_assert(result.optimal && result.steps == fewest);
    }
    cr_assert_eq(search->saves, 1);
    job_destroy(search);
    free(lights);
}
