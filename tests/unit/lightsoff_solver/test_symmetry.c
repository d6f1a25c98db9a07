/* Proofs on symmetric boards, against proofs that ignore the symmetries, and against brute force.
 */
#include "boards.h"
#include "solver/classes.h"
#include "solver/pairs.h"
#include "solver/seed.h"
#include "subjects.h"

#include <criterion/criterion.h>

static rng randomness;

enum { MIRROR = 1, UPSIDE_DOWN = 2, HALF_TURN = 3, DIAGONAL = 4, QUARTER_TURN = 5, ANTI = 7 };

/* Every subgroup of the square's symmetries. The first five also fit a rectangle. */
static const struct subgroup {
    unsigned order, generators[2];
} subgroups[] = {
    {1},
    {2, {MIRROR}},
    {2, {UPSIDE_DOWN}},
    {2, {HALF_TURN}},
    {4, {MIRROR, UPSIDE_DOWN}},
    {2, {DIAGONAL}},
    {2, {ANTI}},
    {4, {DIAGONAL, ANTI}},
    {4, {QUARTER_TURN}},
    {8, {MIRROR, DIAGONAL}},
};

static size_t subgroup_count(int rows, int columns)
{
    return rows == columns ? sizeof subgroups / sizeof *subgroups : 5;
}

/* NOLINTNEXTLINE(misc-no-recursion): an orbit has at most eight cells */
static void spread(grid *self, const struct subgroup *group, int cell, uint8_t state)
{
    if (self->cells[cell] == state)
        return;
    self->cells[cell] = state;
    for (int i = 0; i < 2; i++) {
        const unsigned how = group->generators[i];
        int row = how & DIAGONAL ? cell % self->columns : cell / self->columns;
        int column = how & DIAGONAL ? cell / self->columns : cell % self->columns;
        row = how & UPSIDE_DOWN ? self->rows - 1 - row : row;
        column = how & MIRROR ? self->columns - 1 - column : column;
        spread(self, group, row * self->columns + column, state);
    }
}

static grid *symmetric_grid(int rows, int columns, const struct subgroup *group)
{
    grid *self = grid_random(rows, columns, 0, &randomness);
    for (int cell = 0; cell < rows * columns; cell++)
        spread(self, group, cell, rng_chance(&randomness, 0.5));
    return self;
}

/* Gives the subject a board, if that has a solution. */
static bool adopt(subject *self, const grid *board)
{
    uint8_t *bits = blocks_new(self->solutions.space.size + BITMAP_PADDING);
    for (int cell = 0; cell < board->rows * board->columns; cell++)
        if (board->cells[cell])
            subject_set_cell(self, bits, cell / board->columns, cell % board->columns);
    const bitmap lights = {self->rows, self->columns, bits};
    const bool is_solvable = chaser_solve(self->plan, &lights, false);
    if (is_solvable) {
        chaser_write_solution(self->plan, &lights, false, self->solutions.space.best);
        subject_hide_solution(self, &randomness);
        self->solutions.mirrors = symmetries_of(&lights);
    }
    free(bits);
    return is_solvable;
}

/* Symmetric lights may have no symmetric solution, so those are tried first. Where they are seldom
 * solvable, symmetric presses make the board. */
static grid *deal(subject *self, const struct subgroup *group)
{
    for (int tries = 0;; tries++) {
        grid *board = symmetric_grid((int)self->rows, (int)self->columns, group);
        if (self->solutions.dimension > 8 || tries > 50) {
            grid *presses = board;
            board = grid_effect(presses);
            free(presses);
        }
        if (adopt(self, board))
            return board;
        free(board);
    }
}

typedef struct outcome {
    uint64_t fewest, work;
    combination patterns;
} outcome;

static outcome prove(coset solutions, bool with_symmetry, unsigned list_bits, unsigned threads)
{
    if (!with_symmetry)
        solutions.mirrors = (symmetries){0};
    const solver_options options = {SOLVER_GOAL_FEWEST, .threads = threads};
    search run = search_start(kernels_for(cpu_best()), &options);
    run.steps = solutions.space.weight;
    const classes_result found = classes_search(&solutions, &run, UINT64_MAX, list_bits);
    const uint64_t fewest = solutions.space.weight - found.choice.gain;
    cr_assert(found.is_complete && solutions.space.bound == fewest);
    return (outcome){fewest, run.work, found.choice.patterns};
}

Test(symmetry, small_boards_of_every_subgroup_take_the_minimum_of_brute_force)
{
    unsigned boards = 0;
    for (int rows = 2; rows <= 23; rows++) {
        for (int columns = 2; columns <= 14 || (columns <= rows && rows <= 17); columns++) {
            subject size = subject_new(rows, columns);
            for (size_t i = 0; size.solutions.dimension && i < subgroup_count(rows, columns); i++) {
                grid *board = deal(&size, &subgroups[i]);
                cr_assert_geq(symmetry_count(&size.solutions.mirrors), subgroups[i].order);
                const uint64_t fewest = grid_try_first_rows(board).fewest;
                cr_assert_eq(prove(size.solutions, true, rng_below(&randomness, 3), 1).fewest,
                             fewest, "%d x %d, subgroup %zu", rows, columns, i);
                boards++;
                free(board);
            }
            subject_release(&size);
        }
    }
    cr_assert_gt(boards, 500);
}

/* Odd and even squares, and rectangles of each parity. Most of their tables have several sheets. */
static const int large_sizes[][2] = {{61, 61}, {64, 64}, {43, 123}, {62, 64}, {62, 129}};
enum { LARGE_SIZES = IS_THOROUGH ? sizeof large_sizes / sizeof *large_sizes : 2 };

Test(symmetry, large_boards_of_every_subgroup_take_the_same_minimum_without_it)
{
    for (size_t at = 0; at < LARGE_SIZES; at++) {
        const int rows = large_sizes[at][0], columns = large_sizes[at][1];
        subject size = subject_new(rows, columns);
        for (size_t i = 0; i < subgroup_count(rows, columns); i++) {
            free(deal(&size, &subgroups[i]));
            cr_assert_eq(symmetry_count(&size.solutions.mirrors), subgroups[i].order);
            /* Short lists send the pairs back to the tables. */
            const unsigned bits = (i + at) % 2 ? CLASSES_LIST_BITS : 9;
            const outcome with = prove(size.solutions, true, bits, 1);
            cr_assert_eq(with.fewest, prove(size.solutions, false, CLASSES_LIST_BITS, 1).fewest,
                         "%d x %d, subgroup %zu", rows, columns, i);
            cr_assert(prove(size.solutions, true, bits, 3).patterns == with.patterns);
        }
        subject_release(&size);
    }
}

/* The presses of the best solution in the one-press range of a side that ends at `to`. */
static int64_t weigh_level(const tables *all, search *run, const coset *solutions, int near,
                           int64_t to)
{
    side pairs;
    cr_assert(side_init(&pairs, run, all->classes, near) && to <= side_furthest_end(&pairs));
    quest goal = {run, &solutions->space, .until = UINT64_MAX, .best = {TABLE_NO_LIMIT}};
    cr_assert(pairs_weigh(&pairs, &(range){to - 1, to}, &goal));
    side_release(&pairs);
    return goal.best.presses;
}

/* A proof meets its minimum early, and would seldom show a pair that was skipped later. Here each
 * level of presses has a minimum of its own, often from a single orbit of pairs. */
Test(symmetry, every_level_of_pairs_has_the_same_best_without_it)
{
    const solver_options options = {SOLVER_GOAL_FEWEST};
    search run = search_start(kernels_for(cpu_best()), &options);
    unsigned levels = 0;
    for (size_t at = 0; at < LARGE_SIZES; at++) {
        subject size = subject_new(large_sizes[at][0], large_sizes[at][1]);
        for (size_t i = 1; i < subgroup_count((int)size.rows, (int)size.columns); i++) {
            free(deal(&size, &subgroups[i]));
            coset plain = size.solutions;
            plain.mirrors = (symmetries){0};
            tables *with = tables_new(&size.solutions, &run, 6);
            tables *without = tables_new(&plain, &run, 14);
            for (int near = 0; near < CLASS_COUNT; near += 2) {
                /* The pairs of a far side that is the image of the near one are never weighed. */
                if (with->images[near].source != (unsigned)near)
                    continue;
                const table *one = with->classes[near].leaders;
                const table *other = with->classes[near + 1].leaders;
                cr_assert(one->least == without->lists[near].least &&
                          other->least == without->lists[near + 1].least);
                for (int sample = 0; sample < 4; sample++) {
                    const int64_t first = one->least + other->least + 1;
                    const int64_t to =
                        first + rng_below(&randomness, one->limit + other->limit - first + 1);
                    const int64_t best = weigh_level(with, &run, &plain, near, to);
                    cr_assert_eq(best, weigh_level(without, &run, &plain, near, to));
                    levels += best < TABLE_NO_LIMIT;
                }
            }
            tables_destroy(with);
            tables_destroy(without);
        }
        subject_release(&size);
    }
    cr_assert_gt(levels, 20 * LARGE_SIZES);
}

Test(symmetry, a_lit_square_takes_a_quarter_of_the_work_or_less)
{
    subject size = subject_new(119, 119);
    grid *board = grid_random(119, 119, 1, &randomness);
    cr_assert(adopt(&size, board));
    cr_assert_leq(4 * prove(size.solutions, true, CLASSES_LIST_BITS, 1).work,
                  prove(size.solutions, false, CLASSES_LIST_BITS, 1).work);
    free(board);
    subject_release(&size);
}

Test(symmetry, the_symmetric_solutions_of_a_lit_square_hold_a_light_one)
{
    subject size = subject_new(79, 79);
    grid *board = grid_random(79, 79, 1, &randomness);
    cr_assert(adopt(&size, board));
    const solver_options options = {SOLVER_GOAL_FEWEST};
    search run = search_start(kernels_for(cpu_best()), &options);
    run.steps = size.solutions.space.weight;
    seed_improve(&size.solutions, &run);
    cr_assert(run.steps == 2629 && run.work < 1 << 27);
    free(board);
    subject_release(&size);
}
