#include "boards.h"

#include <criterion/criterion.h>
#include <errno.h>

/* The allocation that brings this down to zero fails. */
static long countdown;

#define WRAP(type, name, failure, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return --countdown == 0 ? (failure) : __real_##name arguments;                             \
    }

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(int, posix_memalign, ENOMEM, (void **result, size_t alignment, size_t size),
     (result, alignment, size))

enum { PATIENCE = 3 };

static const uint8_t dark[1 << 17];
static uint8_t presses[sizeof dark];

Test(memory, a_small_board_of_a_known_size_allocates_nothing)
{
    solver *engine = solver_new();
    const solver_options options = {SOLVER_GOAL_AUTO};
    solver_solve_plain(engine, &(bitmap){5, 5, dark}, true, &options, presses);
    const long before = countdown;
    cr_assert_lt(before, 0);
    static const uint8_t plus[5 + BITMAP_PADDING] = {0, 0x20, 0x70, 0x20, 0};
    const solver_result result =
        solver_solve_plain(engine, &(bitmap){5, 5, plus}, false, &options, presses);
    cr_assert(countdown == before && result.steps == 1);
    solver_destroy(engine);
}

typedef solver_status job(solver *engine, const solver_options *options, int kind);

/* Fails each of a job's allocations in turn. The same solver must then do the job properly. */
static void fail_each_allocation(job *run, int kind, solver_status expected)
{
    for (long failing = 1;; failing++) {
        countdown = failing;
        solver *engine = solver_new();
        if (!engine)
            continue;
        solver_options options = observer_options(&(observer){.patience = PATIENCE});
        const solver_status status = run(engine, &options, kind);
        const bool failed = countdown <= 0;
        countdown = 0;
        cr_assert_eq(status, failed ? SOLVER_OUT_OF_MEMORY : expected);
        cr_assert_eq(run(engine, &(solver_options){SOLVER_GOAL_AUTO}, kind), expected);
        solver_destroy(engine);
        if (!failed)
            return;
    }
}

static solver_status solve_plain(solver *engine, const solver_options *options, int kind)
{
    /* The transform, the classes, the local search, transposing and streaming. */
    static const bitmap boards[] = {
        {30, 30, dark}, {39, 39, dark}, {79, 79, dark}, {2, 199, dark}, {991, 991, dark}};
    return solver_solve_plain(engine, &boards[kind], true, options, presses).status;
}

Test(memory, a_plain_board_reports_each_failed_allocation)
{
    for (int kind = 0; kind < 5; kind++)
        fail_each_allocation(solve_plain, kind, SOLVER_SOLVED);
}

static solver_status solve_variant(solver *engine, const solver_options *options, int states)
{
    (void)engine;
    static const uint8_t square[] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    const solver_variant torus = {6, 6, states, states - 1, NULL, square, 3, 3, true};
    solver_options with_proof = *options;
    with_proof.want_proof = true;
    /* A lone light cannot be switched. */
    const uint8_t cells[6 * 6] = {states == 3};
    return solver_solve_variant(&torus, cells, &with_proof, presses).status;
}

Test(memory, a_variant_reports_each_failed_allocation)
{
    fail_each_allocation(solve_variant, 2, SOLVER_SOLVED);
    fail_each_allocation(solve_variant, 3, SOLVER_UNSOLVABLE);
    fail_each_allocation(solve_variant, 5, SOLVER_SOLVED);
}
