#include "boards.h"
#include "solver/decoder.h"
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

Test(search, lit_boards_take_the_published_minima)
{
    /* OEIS A075464. */
    static const int minima[][2] = {{39, 561}, {61, 1629}, {64, 1838}};
    for (size_t i = 0; i < sizeof minima / sizeof *minima; i++) {
        grid *board = grid_random(minima[i][0], minima[i][0], 1, &randomness);
        const solver_result result = solve(board, (solver_options){SOLVER_GOAL_FEWEST});
        cr_assert(result.steps == (uint64_t)minima[i][1] && result.optimal &&
                  !result.stopped_early);
        free(board);
    }
}

Test(search, progress_closes_in_on_the_minimum_from_both_sides)
{
    grid *board = grid_random(125, 125, 1, &randomness);
    observer watch = {.patience = UINT32_MAX};
    const solver_result result = solve(board, observer_options(&watch));
    cr_assert(result.optimal && watch.reports > 5 && watch.last_fraction > 0.5);
    cr_assert(watch.last_bound > result.steps * 9 / 10 && watch.last_bound <= result.steps);

    /* Stopped half way, it keeps the best and the bound that it has reported. */
    watch = (observer){.patience = (UINT32_MAX - watch.patience) * 3 / 4};
    const solver_result early = solve(board, observer_options(&watch));
    cr_assert(early.stopped_early && early.steps <= watch.last_steps);
    cr_assert(early.lower_bound >= watch.last_bound && early.lower_bound <= result.steps);
    free(board);
}

Test(search, threads_give_the_same_presses)
{
    /* The full transform, and the search by classes. */
    static const int sizes[][2] = {{59, 59}, {65, 65}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        grid *board = grid_random(sizes[i][0], sizes[i][1], 1, &randomness);
        const uint64_t alone =
            solve_at(cpu_best(), board, (solver_options){SOLVER_GOAL_FEWEST}).digest;
        for (unsigned threads = 2; threads <= SOLVER_MAX_THREADS; threads *= 128) {
            const solver_options options = {SOLVER_GOAL_FEWEST, .threads = threads};
            cr_assert_eq(solve_at(cpu_best(), board, options).digest, alone);
        }
        free(board);
    }
}

/* Presses that share of the cells, all of them in the top `rows` rows, and solves the board. */
static void expect_no_more_presses(int side, double share, int rows)
{
    grid *presses = grid_random(side, side, 0, &randomness);
    for (int i = 0; i < share * side * side; i++)
        presses->cells[rng_below(&randomness, rows * side)] = 1;
    grid *board = grid_effect(presses);
    cr_assert_leq(solve(board, (solver_options){SOLVER_GOAL_AUTO}).steps, grid_weight(presses),
                  "side %d", side);
    free(board);
    free(presses);
}

Test(search, auto_needs_no_more_presses_than_made_a_sparse_board)
{
    for (int side = 1; side <= 130; side++) {
        expect_no_more_presses(side, 0.04, side);
        expect_no_more_presses(side, 0.04, (side + 9) / 10);
    }
}

Test(search, auto_finds_a_few_presses_in_the_top_row_of_a_large_board)
{
    static const int sides[] = {39, 159, 319, 639, 2009};
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++)
        expect_no_more_presses(sides[i], 2.0 / sides[i] / sides[i], 1);
}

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
    expect_improvement(grid_solvable(79, 79, 0.5, &randomness), 20);
    expect_improvement(grid_solvable(159, 159, 0.5, &randomness), 20);
}

Test(search, a_kernel_too_large_to_keep_is_still_searched)
{
    expect_improvement(grid_solvable(991, 991, 0.5, &randomness), 60);
}

Test(search, a_stop_at_any_moment_leaves_a_solution)
{
    static const int sizes[][2] = {{65, 65}, {44, 44}, {319, 319}, {4, 65534}, {33, 2039}};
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

/* Boards have too few patterns for this, or too many for brute force, so it makes up a coset. */
Test(search, the_local_search_proves_only_true_minima)
{
    enum { DIMENSION = 4 };
    walsh *transform = walsh_new();
    int proofs = 0;
    for (int trial = 0; trial < 100; trial++) {
        uint8_t basis[DIMENSION][BLOCK_BYTES] = {0}, best[BLOCK_BYTES] = {0};
        unsigned weights[1 << DIMENSION] = {0};
        for (int cell = 0; cell < 8 * BLOCK_BYTES; cell++) {
            /* The lightest solution is all the patterns away from the first. */
            const unsigned covers = rng_below(&randomness, 1 << DIMENSION);
            const int pressed = rng_chance(&randomness, 0.15) ^ __builtin_parity(covers);
            best[cell / 8] |= pressed << cell % 8;
            for (int i = 0; i < DIMENSION; i++)
                basis[i][cell / 8] |= (covers >> i & 1) << cell % 8;
            for (unsigned choice = 0; choice < 1 << DIMENSION; choice++)
                weights[choice] += pressed ^ __builtin_parity(covers & choice);
        }
        const solver_options options = {SOLVER_GOAL_FEWEST};
        search run = search_start(kernels_for(cpu_best()), &options);
        run.steps = weights[0];
        coset all = {decoder_space, transform, DIMENSION, *basis};
        all.space.size = BLOCK_BYTES;
        all.space.best = best;
        all.space.weight = run.steps;
        const bool proven = all.space.improve(&all.space, &run, 50000);
        proofs += proven;
        for (unsigned choice = 0; choice < 1 << DIMENSION; choice++)
            cr_assert_leq(proven ? run.steps : all.space.bound, weights[choice]);
    }
    cr_assert_gt(proofs, 20);
    walsh_destroy(transform);
}

/* solver_solve_plain streams only boards too large for a quick test, so this drives it directly. */
static void compare_streaming(solver *engine, walsh *transform, uint32_t rows, uint32_t columns)
{
    static uint8_t dark[2048], presses[2048];
    const bitmap board = {rows, columns, dark};
    const solver_options options = {SOLVER_GOAL_FEWEST};
    search run = search_start(kernels_for(cpu_best()), &options);
    chaser *plan = chaser_new(run.cpu, rows, columns);
    cr_assert(chaser_solve(plan, &board, true));
    run.steps = chaser_write_solution(plan, &board, true, presses);
    stream solutions = {stream_space, transform, plan, &board, true};
    solutions.space.size = bitmap_size(rows, columns);
    solutions.space.best = presses;
    solutions.space.weight = run.steps;
    cr_assert(search_run(&run, (search_space *[]){&solutions.space}, 1));
    cr_assert_eq(run.steps, solver_solve_plain(engine, &board, true, &options, presses).steps);
    chaser_destroy(plan);
}

Test(search, streaming_finds_the_same_minimum_as_the_search_in_memory)
{
    solver *engine = solver_new();
    walsh *transform = walsh_new();
    for (uint32_t rows = 1; rows <= 20; rows++)
        for (uint32_t columns = 1; columns <= 72; columns++)
            compare_streaming(engine, transform, rows, columns);
    compare_streaming(engine, transform, 14, 539);
    walsh_destroy(transform);
    solver_destroy(engine);
}
