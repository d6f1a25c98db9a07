#include "boards.h"
#include "solver/stream.h"

#include <criterion/criterion.h>

static rng randomness;

static answer solve_at(cpu_level level, const grid *board, solver_options options)
{
    solver *engine = solver_new_with(kernels_for(level));
    const answer found = solve_and_verify(engine, board, false, options);
    solver_destroy(engine);
    return found;
}

static solver_result solve(const grid *board, solver_options options)
{
    return solve_at(cpu_best(), board, options).result;
}

#ifndef PUZZLED_SANITIZE /* where it takes most of a minute */
Test(search, the_lit_39_board_takes_561_presses)
{
    grid *board = grid_random(39, 39, 1, &randomness);
    observer watch = {.patience = UINT32_MAX};
    const solver_result result = solve(board, observer_options(&watch));
    cr_assert(result.steps == 561 && result.optimal && !result.stopped_early);
    cr_assert(watch.last_steps == 561 && watch.last_fraction > 0.99);
    free(board);
}
#endif

static void expect_improvement(grid *board, unsigned patience)
{
    observer watch = {.patience = patience};
    const solver_result first = solve(board, (solver_options){SOLVER_GOAL_ANY});
    const solver_result best = solve(board, observer_options(&watch));
    cr_assert(best.status == SOLVER_SOLVED && best.stopped_early && !best.optimal);
    cr_assert(watch.reports > 0 && best.steps <= watch.last_steps);
    /* Picking the best of a few solutions at random would gain less. */
    const uint64_t gain = first.steps - best.steps;
    cr_assert(best.steps < first.steps && gain > 2 * (uint64_t)board->rows, "side %d", board->rows);
    free(board);
}

Test(search, a_kernel_too_large_to_exhaust_is_still_searched)
{
    expect_improvement(grid_random(61, 61, 1, &randomness), 20);
    expect_improvement(grid_solvable(159, 159, 0.5, &randomness), 20);
}

Test(search, a_kernel_too_large_to_keep_is_still_searched)
{
    expect_improvement(grid_solvable(991, 991, 0.5, &randomness), 60);
}

Test(search, a_stop_at_any_moment_leaves_a_solution)
{
    static const int sizes[][2] = {{39, 39}, {44, 44}, {319, 319}, {4, 65534}, {33, 2039}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        grid *board = grid_solvable(sizes[i][0], sizes[i][1], 0.5, &randomness);
        for (unsigned patience = 0; patience < 12; patience += 1 + patience) {
            observer watch = {.patience = patience};
            const solver_result result = solve(board, observer_options(&watch));
            cr_assert(result.status == SOLVER_SOLVED && result.optimal != result.stopped_early);
        }
        free(board);
    }
}

Test(search, a_few_presses_are_found_and_proven_in_a_huge_kernel)
{
    for (int i = 0; i < 4; i++) {
        grid *presses = grid_random(79, 79, 0.01, &randomness);
        presses->cells[i] = presses->cells[78 - i] = 1; /* so that the chase does not find them */
        grid *board = grid_effect(presses);
        observer watch = {.patience = 1000};
        const solver_result result = solve(board, observer_options(&watch));
        cr_assert_gt(solve(board, (solver_options){SOLVER_GOAL_ANY}).steps, result.steps);
        cr_assert(result.nullity == 64 && result.optimal && result.steps == grid_weight(presses));
        free(board);
        free(presses);
    }
}

Test(search, every_level_takes_the_same_course)
{
    /* A lit board has many equally good solutions. */
    static const int sides[] = {4, 9, 19, 23, 30, 39, 61, 159};
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) {
        grid *board = grid_random(sides[i], sides[i], 1, &randomness);
        const uint64_t expected =
            solve_at(CPU_PORTABLE, board, observer_options(&(observer){.patience = 5})).digest;
        for (cpu_level level = CPU_PORTABLE + 1; level <= cpu_best(); level++) {
            observer watch = {.patience = 5};
            cr_assert_eq(solve_at(level, board, observer_options(&watch)).digest, expected);
        }
        free(board);
    }
}

Test(search, scores_beyond_16_bits_do_not_overflow)
{
    /* Few presses make the cells of each signature pull the same way. */
    grid *presses = grid_random(4319, 15, 0.1, &randomness);
    grid *board = grid_effect(presses);
    const solver_result result = solve(board, observer_options(&(observer){.patience = 1000}));
    cr_assert(result.nullity == 15 && result.optimal && result.steps == grid_weight(presses));
    cr_assert_gt(solve(board, (solver_options){SOLVER_GOAL_ANY}).steps, result.steps);
    free(board);
    free(presses);
}

/* solver_solve_plain streams only boards too large for a quick test, so this drives it directly. */
Test(search, streaming_finds_the_same_minimum_as_the_search_in_memory)
{
    static const uint32_t sizes[][2] = {{5, 5}, {19, 19}, {30, 30}, {11, 71}, {14, 539}};
    static uint8_t dark[2048], presses[2048];
    const solver_options options = {.goal = SOLVER_GOAL_FEWEST};
    solver *engine = solver_new();
    walsh *transform = walsh_new();
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const bitmap board = {sizes[i][0], sizes[i][1], dark};
        search run = search_start(kernels_for(cpu_best()), &options);
        chaser *plan = chaser_new(run.cpu, board.rows, board.columns);
        cr_assert(chaser_solve(plan, &board, true) && chaser_nullity(plan) > 0);
        run.steps = chaser_write_solution(plan, &board, true, presses);
        stream solutions = {stream_space, transform, plan, &board, true, presses};
        cr_assert(search_run(&run, (search_space *[]){&solutions.space}, 1));
        cr_assert_eq(run.steps, solver_solve_plain(engine, &board, true, &options, presses).steps);
        chaser_destroy(plan);
    }
    walsh_destroy(transform);
    solver_destroy(engine);
}
