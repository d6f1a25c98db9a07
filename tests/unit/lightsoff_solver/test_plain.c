#include "boards.h"

#include <criterion/criterion.h>

static solver *engine;
static rng randomness;

static void set_up(void)
{
    engine = solver_new();
}

static void tear_down(void)
{
    solver_destroy(engine);
}

TestSuite(plain, .init = set_up, .fini = tear_down);

static solver_result solve(grid *board, bool target_on, solver_goal goal)
{
    const answer found = solve_and_verify(engine, board, target_on, (solver_options){goal});
    free(board);
    return found.result;
}

/* Returns whether the board, which it frees, is solvable. */
static bool compare_with_first_rows(grid *board)
{
    const census truth = grid_try_first_rows(board);
    const solver_result result = solve(board, false, SOLVER_GOAL_AUTO);
    cr_assert_eq(result.status, truth.solutions ? SOLVER_SOLVED : SOLVER_UNSOLVABLE);
    if (!truth.solutions)
        return false;
    cr_assert(result.optimal && !result.stopped_early && result.steps == truth.fewest);
    cr_assert(result.has_nullity && UINT64_C(1) << result.nullity == truth.solutions);
    return true;
}

Test(plain, every_rectangle_up_to_12_agrees_with_trying_all_first_rows)
{
    int unsolvable = 0;
    for (int rows = 1; rows <= 12; rows++) {
        for (int columns = 1; columns <= 12; columns++) {
            for (int i = 0; i < 4; i++) {
                unsolvable +=
                    !compare_with_first_rows(grid_random(rows, columns, 0.5, &randomness));
                cr_assert(compare_with_first_rows(grid_solvable(rows, columns, 0.5, &randomness)));
            }
        }
    }
    cr_assert_gt(unsolvable, 100);
}

Test(plain, larger_kernels_agree_with_trying_all_first_rows)
{
    /* Nullities 8, 14, 15 and 16: a walk, one tile, and several. */
    static const int sizes[][2] = {{16, 16}, {17, 14}, {23, 15}, {47, 15}, {19, 19}, {29, 16}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        cr_assert(
            compare_with_first_rows(grid_solvable(sizes[i][0], sizes[i][1], 0.5, &randomness)));
}

Test(plain, widths_around_words_and_vectors_replay_on_every_level)
{
    static const int heights[] = {1, 2, 5, 8, 11, 59, 64};
    int unsolvable = 0;
    for (cpu_level level = CPU_PORTABLE; level <= cpu_best(); level++) {
        solver_destroy(engine);
        engine = solver_new_with(kernels_for(level));
        for (int edge = 64; edge <= 512; edge *= 2) {
            for (int columns = edge - 2; columns <= edge + 2; columns++) {
                for (size_t i = 0; i < sizeof heights / sizeof *heights; i++) {
                    grid *board = grid_solvable(heights[i], columns, 0.5, &randomness);
                    cr_assert_eq(solve(board, false, SOLVER_GOAL_AUTO).status, SOLVER_SOLVED);
                    board = grid_random(heights[i], columns, 0.5, &randomness);
                    unsolvable += solve(board, i % 2, SOLVER_GOAL_ANY).status == SOLVER_UNSOLVABLE;
                }
            }
        }
    }
    cr_assert_gt(unsolvable, 20);
}

Test(plain, the_longest_strips_are_solved_both_ways)
{
    for (int side = 1; side <= 2; side++) {
        grid *tall = grid_solvable(SOLVER_MAX_SIDE, side, 0.5, &randomness);
        grid *flat = grid_random(side, SOLVER_MAX_SIDE, 0, &randomness);
        for (int i = 0; i < side * SOLVER_MAX_SIDE; i++)
            flat->cells[i % side * SOLVER_MAX_SIDE + i / side] = tall->cells[i];
        const uint64_t fewest = grid_try_first_rows(tall).fewest;
        cr_assert_eq(solve(tall, false, SOLVER_GOAL_AUTO).steps, fewest);
        cr_assert_eq(solve(flat, false, SOLVER_GOAL_AUTO).steps, fewest);
    }
}

Test(plain, large_singular_boards_get_solutions_and_proofs)
{
    /* OEIS A159257. */
    static const int nullities[][2] = {{79, 64}, {123, 80}, {159, 128}, {639, 512}};
    for (size_t i = 0; i < sizeof nullities / sizeof *nullities; i++) {
        const int side = nullities[i][0];
        solver_result result = solve(grid_solvable(side, side, 0.5, &randomness), false, 0);
        cr_assert(result.status == SOLVER_SOLVED && !result.optimal && !result.stopped_early);
        cr_assert_eq(result.nullity, (uint32_t)nullities[i][1]);
        result = solve(grid_random(side, side, 0.5, &randomness), true, SOLVER_GOAL_AUTO);
        cr_assert_eq(result.status, SOLVER_UNSOLVABLE);
        cr_assert_eq(result.nullity, (uint32_t)nullities[i][1]);
    }
}

Test(plain, auto_proves_every_square_up_to_60)
{
    for (int side = 1; side <= 60; side++)
        cr_assert(solve(grid_solvable(side, side, 0.5, &randomness), false, 0).optimal, "side %d",
                  side);
}

Test(plain, switching_a_dark_board_on_takes_the_published_minimum)
{
    /* OEIS A075464. */
    static const int minima[][2] = {{5, 15}, {19, 141}, {30, 376}, {32, 428}};
    for (size_t i = 0; i < sizeof minima / sizeof *minima; i++) {
        grid *board = grid_random(minima[i][0], minima[i][0], 0, &randomness);
        cr_assert_eq(solve(board, true, SOLVER_GOAL_AUTO).steps, (uint64_t)minima[i][1]);
    }
}

Test(plain, any_claims_a_minimum_only_where_there_is_no_choice)
{
    cr_assert(solve(grid_random(6, 6, 1, &randomness), false, SOLVER_GOAL_ANY).optimal);
    cr_assert(solve(grid_random(5, 5, 0, &randomness), false, SOLVER_GOAL_ANY).optimal);
    cr_assert_not(solve(grid_random(5, 5, 1, &randomness), false, SOLVER_GOAL_ANY).optimal);
}

Test(plain, an_answer_does_not_depend_on_earlier_jobs)
{
    for (int i = 0; i < 200; i++) {
        const int rows = 1 + (int)rng_below(&randomness, 9);
        const int columns = 1 + (int)rng_below(&randomness, 130);
        solver *fresh = solver_new();
        for (int again = 0; again < 2; again++)
            solve(grid_random(rows, columns, 0.5, &randomness), again, SOLVER_GOAL_AUTO);
        grid *board = grid_solvable(rows, columns, 0.5, &randomness);
        cr_assert_eq(solve_and_verify(engine, board, false, (solver_options){0}).digest,
                     solve_and_verify(fresh, board, false, (solver_options){0}).digest);
        free(board);
        solver_destroy(fresh);
    }
}
