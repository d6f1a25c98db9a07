#include "boards.h"
#include "solver/howell.h"

#include <criterion/criterion.h>

enum { CELLS = SOLVER_MAX_VARIANT_CELLS, MATRIX_CELLS = 100 };

typedef struct mask {
    uint32_t rows, columns;
    uint8_t cells[15];
} mask;

static const mask CROSS = {3, 3, {0, 1, 0, 1, 1, 1, 0, 1, 0}};
static const mask DIAGONAL = {3, 3, {1, 0, 1, 0, 1, 0, 1, 0, 1}};
static const mask SQUARE = {3, 3, {1, 1, 1, 1, 1, 1, 1, 1, 1}};
static const mask LOPSIDED = {3, 5, {0, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0}};

typedef struct game {
    solver_variant rules;
    int count;
    uint8_t holes[CELLS];
    uint8_t matrix[MATRIX_CELLS * MATRIX_CELLS / 8];
    uint8_t cells[CELLS];
} game;

static rng randomness;

/* Without a mask, it gets a random matrix. */
static void set_rules(game *self, int rows, int columns, int states, const mask *press, bool wrap,
                      double hole_density)
{
    *self = (game){.rules = {rows, columns, states, .wrap = wrap}, .count = rows * columns};
    for (int i = 0; i < self->count; i++)
        self->holes[i] = rng_chance(&randomness, hole_density);
    self->rules.holes = hole_density > 0 ? self->holes : NULL;
    if (press) {
        self->rules.mask = press->cells;
        self->rules.mask_rows = press->rows;
        self->rules.mask_columns = press->columns;
        return;
    }
    for (int bit = 0; bit < self->count * self->count; bit++)
        self->matrix[bit / 8] |= rng_chance(&randomness, 2.5 / self->count) << (7 - bit % 8);
    self->rules.matrix = self->matrix;
}

/* Lists the cells that a press changes, and returns how many. */
static int reach(const game *self, int pressed, int *changed)
{
    const solver_variant *rules = &self->rules;
    const int rows = (int)rules->rows, columns = (int)rules->columns;
    const int height = (int)rules->mask_rows, width = (int)rules->mask_columns;
    int count = 0;
    for (int cell = 0; rules->matrix && cell < self->count; cell++) {
        const int bit = pressed * self->count + cell;
        if (rules->matrix[bit / 8] & 0x80 >> bit % 8 && !self->holes[cell])
            changed[count++] = cell;
    }
    for (int i = 0; i < height * width; i++) {
        const int row = pressed / columns + i / width - height / 2;
        const int column = pressed % columns + i % width - width / 2;
        const int cell = (row + 2 * rows) % rows * columns + (column + 2 * columns) % columns;
        const bool inside = row >= 0 && row < rows && column >= 0 && column < columns;
        bool is_new = rules->mask[i] && (inside || rules->wrap) && !self->holes[cell];
        for (int j = 0; j < count; j++)
            is_new &= changed[j] != cell;
        if (is_new)
            changed[count++] = cell;
    }
    return self->holes[pressed] ? 0 : count;
}

static void press(const game *self, int pressed, int times, uint8_t *cells)
{
    int changed[MATRIX_CELLS];
    for (int i = reach(self, pressed, changed); i-- > 0;)
        cells[changed[i]] = (cells[changed[i]] + times) % self->rules.states;
}

static bool is_finished(const game *self, const uint8_t *cells)
{
    for (int i = 0; i < self->count; i++)
        if (!self->holes[i] && cells[i] != self->rules.target)
            return false;
    return true;
}

static void deal(game *self, bool solvable)
{
    for (int i = 0; i < self->count; i++)
        self->cells[i] = solvable ? self->rules.target : rng_below(&randomness, self->rules.states);
    for (int i = 0; solvable && i < self->count; i++)
        press(self, i, (int)rng_below(&randomness, self->rules.states), self->cells);
}

/* Counts through every way to press the cells. */
static census try_everything(const game *self)
{
    uint8_t cells[CELLS], times[CELLS] = {0};
    memcpy(cells, self->cells, sizeof cells);
    census found = {.fewest = UINT64_MAX};
    for (uint64_t weight = 0;;) {
        if (is_finished(self, cells)) {
            found.solutions++;
            found.fewest = weight < found.fewest ? weight : found.fewest;
        }
        for (int i = 0;; i++) {
            if (i == self->count)
                return found;
            if (self->holes[i])
                continue;
            press(self, i, 1, cells);
            weight++;
            if (++times[i] < self->rules.states)
                break;
            weight -= times[i];
            times[i] = 0;
        }
    }
}

static bool is_solution(const game *self, const uint8_t *presses, uint64_t steps)
{
    uint8_t cells[CELLS];
    memcpy(cells, self->cells, sizeof cells);
    for (int i = 0; i < self->count; i++) {
        if (presses[i] >= (self->holes[i] ? 1 : self->rules.states))
            return false;
        press(self, i, presses[i], cells);
        steps -= presses[i];
    }
    return steps == 0 && is_finished(self, cells);
}

static bool is_proof(const game *self, const uint8_t *weights)
{
    int difference = 0;
    for (int i = 0; i < self->count; i++) {
        int changed[MATRIX_CELLS], change = 0;
        for (int j = reach(self, i, changed); j-- > 0;)
            change += weights[changed[j]];
        if (change % self->rules.states || (self->holes[i] && weights[i]))
            return false;
        difference += weights[i] * (self->cells[i] - self->rules.target);
    }
    return difference % self->rules.states != 0;
}

static answer solve_at(cpu_level level, const game *self, solver_options options)
{
    uint8_t presses[CELLS];
    memset(presses, 0xff, sizeof presses);
    options.want_proof = true;
    answer found = {solver_solve_variant_with(kernels_for(level), &self->rules, self->cells,
                                              &options, presses)};
    cr_assert(found.result.status == SOLVER_SOLVED
                  ? is_solution(self, presses, found.result.steps)
                  : found.result.status == SOLVER_UNSOLVABLE && is_proof(self, presses),
              "%u x %u, %d states", self->rules.rows, self->rules.columns, self->rules.states);
    for (int i = 0; i < self->count; i++)
        found.digest = found.digest * 1000003 + presses[i];
    return found;
}

static solver_result solve(const game *self, solver_options options)
{
    return solve_at(cpu_best(), self, options).result;
}

static uint64_t power(uint64_t base, uint32_t exponent)
{
    uint64_t result = 1;
    while (exponent--)
        result *= base;
    return result;
}

/* Returns how many solutions there are. */
static uint64_t compare_with_brute_force(const game *self)
{
    const census truth = try_everything(self);
    const solver_result result = solve(self, (solver_options){SOLVER_GOAL_AUTO});
    cr_assert_eq(result.status, truth.solutions ? SOLVER_SOLVED : SOLVER_UNSOLVABLE);
    if (!truth.solutions)
        return 0;
    const solver_count count = result.solutions;
    cr_assert(result.optimal && result.steps == truth.fewest);
    cr_assert_eq(truth.solutions, power(2, count.twos) * power(3, count.threes) *
                                      power(5, count.fives) * power(7, count.sevens));
    uint32_t exponent = 0;
    while (power(self->rules.states, exponent) < truth.solutions)
        exponent++;
    cr_assert_eq(result.has_nullity, power(self->rules.states, exponent) == truth.solutions);
    cr_assert(!result.has_nullity || result.nullity == exponent);
    return truth.solutions;
}

/* Every press pattern, with and without wrap, holes and another target, on boards up to a size. */
static void compare_every_combination(int states, int most_cells)
{
    static const mask *const masks[] = {&CROSS, &DIAGONAL, &SQUARE, &LOPSIDED, NULL};
    int unsolvable = 0, ambiguous = 0;
    game self;
    for (int choice = 0; choice < 5 * 8; choice++) {
        for (int rows = 1; rows <= 3; rows++) {
            const int columns = most_cells / rows - (rows == 1 ? choice % 3 : 0);
            const bool turned = rng_below(&randomness, 2);
            set_rules(&self, turned ? columns : rows, turned ? rows : columns, states,
                      masks[choice / 8], choice & 1, choice & 2 ? 0.25 : 0);
            self.rules.target = choice & 4 ? states - 1 : 0;
            deal(&self, true);
            ambiguous += compare_with_brute_force(&self) > 1;
            deal(&self, false);
            unsolvable += compare_with_brute_force(&self) == 0;
        }
    }
    cr_assert(unsolvable > 20 && ambiguous > 20);
}

Test(variants, two_states_agree_with_brute_force)
{
    compare_every_combination(2, 12);
}

Test(variants, three_states_agree_with_brute_force)
{
    compare_every_combination(3, 9);
}

Test(variants, four_states_agree_with_brute_force)
{
    compare_every_combination(4, 6);
}

Test(variants, six_states_agree_with_brute_force)
{
    compare_every_combination(6, 6);
}

Test(variants, the_other_states_agree_with_brute_force)
{
    for (int states = 5; states <= SOLVER_MAX_STATES; states++)
        compare_every_combination(states, 4);
}

Test(variants, the_classic_rules_agree_with_the_plain_solver)
{
    static const int sizes[][2] = {{9, 9}, {11, 11}, {17, 14}, {19, 19}, {30, 30}, {2, 199}};
    solver *engine = solver_new();
    game self;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        grid *board = grid_solvable(sizes[i][0], sizes[i][1], 0.5, &randomness);
        set_rules(&self, board->rows, board->columns, 2, &CROSS, false, 0);
        memcpy(self.cells, board->cells, self.count);
        const solver_options options = {SOLVER_GOAL_AUTO};
        const solver_result plain = solve_and_verify(engine, board, false, options).result;
        const solver_result general = solve(&self, options);
        cr_assert(general.optimal && general.steps == plain.steps);
        cr_assert_eq(general.nullity, plain.nullity);
        free(board);
    }
    solver_destroy(engine);
}

/* Large enough to be shrunk before its Howell form is taken, yet a sum of boards that brute force
 * can do. */
Test(variants, islands_take_the_sum_of_their_minima)
{
    enum { ISLANDS = 40 };
    game whole, island;
    for (int states = 2; states <= SOLVER_MAX_STATES; states++) {
        set_rules(&whole, 3 * ISLANDS, 2, states, states % 4 ? &CROSS : &SQUARE, false, 0);
        whole.rules.holes = whole.holes;
        uint64_t fewest = 0;
        for (size_t i = 0; i < ISLANDS; i++) {
            set_rules(&island, 2, 2, states, states % 4 ? &CROSS : &SQUARE, false, 0.2);
            deal(&island, true);
            fewest += try_everything(&island).fewest;
            memcpy(whole.cells + 6 * i, island.cells, 4);
            memcpy(whole.holes + 6 * i, island.holes, 4);
            memset(whole.holes + 6 * i + 4, 1, 2);
        }
        const solver_result result = solve(&whole, (solver_options){SOLVER_GOAL_AUTO});
        cr_assert(result.optimal && result.steps == fewest, "%d states", states);
    }
}

Test(variants, larger_boards_get_solutions_and_proofs)
{
    static const mask *const masks[] = {&CROSS, &DIAGONAL, &SQUARE, &LOPSIDED, NULL};
    int unsolvable = 0;
    game self;
    for (int states = 2; states <= SOLVER_MAX_STATES; states++) {
        for (int i = 0; i < 10; i++) {
            set_rules(&self, 8 + i % 3, 9, states, masks[i / 2], i % 2, i % 3 ? 0 : 0.05);
            deal(&self, true);
            cr_assert_eq(solve(&self, (solver_options){SOLVER_GOAL_ANY}).status, SOLVER_SOLVED);
            deal(&self, false);
            unsolvable += solve(&self, (solver_options){SOLVER_GOAL_ANY}).status != SOLVER_SOLVED;
        }
    }
    cr_assert_gt(unsolvable, 30);
}

Test(variants, the_largest_torus_has_its_published_nullity)
{
    game self;
    set_rules(&self, 50, 50, 2, &CROSS, true, 0);
    deal(&self, true);
    const solver_result result = solve(&self, (solver_options){SOLVER_GOAL_AUTO});
    cr_assert(result.nullity == 16 && result.optimal); /* OEIS A165738 */
}

Test(variants, a_torus_with_even_sides_is_searched_by_classes)
{
    game self;
    set_rules(&self, 34, 34, 2, &CROSS, true, 0);
    deal(&self, true);
    const solver_result result = solve(&self, (solver_options){SOLVER_GOAL_AUTO});
    cr_assert(result.nullity == 32 && result.optimal);
}

Test(variants, a_board_of_holes_is_already_solved)
{
    game self;
    set_rules(&self, 2, 3, 6, &CROSS, false, 1);
    const solver_result result = solve(&self, (solver_options){SOLVER_GOAL_FEWEST});
    cr_assert(result.status == SOLVER_SOLVED && result.steps == 0 && result.optimal);
}

Test(variants, fewest_goes_on_to_a_proof_where_auto_does_not)
{
    game self;
    set_rules(&self, 11, 11, 3, &SQUARE, false, 0);
    deal(&self, true);
    const solver_result quick = solve(&self, (solver_options){SOLVER_GOAL_AUTO});
    const solver_result best = solve(&self, (solver_options){SOLVER_GOAL_FEWEST});
    cr_assert(quick.nullity == 21 && !quick.optimal && best.optimal);
    cr_assert(quick.lower_bound > 0 && quick.lower_bound <= best.steps &&
              best.steps <= quick.steps);
    cr_assert_lt(quick.steps, solve(&self, (solver_options){SOLVER_GOAL_ANY}).steps);
}

/* With 4, 8 or 9 states, the local search can cancel one generator with another entirely. */
Test(variants, the_local_search_ends_with_every_number_of_states)
{
    game self;
    for (int states = 3; states <= SOLVER_MAX_STATES; states++) {
        for (int side = 8; side <= 12; side += 2) {
            set_rules(&self, side, side, states, side == 10 ? &DIAGONAL : &CROSS, true, 0);
            deal(&self, true);
            const solver_result result = solve(&self, (solver_options){SOLVER_GOAL_AUTO});
            cr_assert_leq(result.steps, solve(&self, (solver_options){SOLVER_GOAL_ANY}).steps);
        }
    }
}

Test(variants, a_huge_kernel_is_searched_alike_on_every_level)
{
    game self;
    for (int states = 2; states <= 6; states++) {
        set_rules(&self, 24, 24, states, &SQUARE, true, 0);
        deal(&self, true);
        const answer best = solve_at(CPU_PORTABLE, &self, observer_options(&(observer){16}));
        cr_assert(best.result.stopped_early && !best.result.optimal);
        cr_assert_lt(best.result.steps, solve(&self, (solver_options){SOLVER_GOAL_ANY}).steps);
        for (cpu_level level = CPU_PORTABLE + 1; level <= cpu_best(); level++)
            cr_assert_eq(solve_at(level, &self, observer_options(&(observer){16})).digest,
                         best.digest);
    }
}

Test(variants, elimination_can_be_stopped)
{
    game self;
    uint8_t presses[CELLS];
    set_rules(&self, 50, 50, 6, &CROSS, true, 0);
    for (unsigned patience = 0; patience <= 16; patience += 16) {
        observer watch = {.patience = patience};
        const solver_options options = observer_options(&watch);
        const solver_result result =
            solver_solve_variant(&self.rules, self.cells, &options, presses);
        cr_assert(result.status == SOLVER_STOPPED && watch.reports == 0);
    }
}

/* A press changes two crosses, a third of the way round the torus to its left and right. That loses
 * a third of the dimensions modulo 2 but few modulo 3, so shrinking leaves one large group. */
Test(variants, a_large_core_is_solved)
{
    enum { SIDE = 24, WIDTH = 2 * SIDE / 3 + 3 };
    uint8_t crosses[3][WIDTH] = {0};
    for (int cell = 0; cell < 9; cell++)
        crosses[cell / 3][cell % 3] = crosses[cell / 3][WIDTH - 3 + cell % 3] = CROSS.cells[cell];
    game self;
    set_rules(&self, SIDE, SIDE, 6, &CROSS, true, 0);
    self.rules.mask = (const uint8_t *)crosses;
    self.rules.mask_columns = WIDTH;
    deal(&self, true);
    const solver_result result = solve(&self, (solver_options){SOLVER_GOAL_ANY});
    cr_assert(result.status == SOLVER_SOLVED && result.solutions.twos >= SIDE * SIDE / 3);
}

Test(variants, a_howell_form_can_be_stopped_half_way)
{
    enum { SIDE = 500 };
    howell matrix;
    cr_assert(howell_init(&matrix, SIDE, SIDE, 6));
    for (int i = 0; i < SIDE * SIDE; i++)
        matrix.rows[i / SIDE][i % SIDE] = (uint8_t)rng_below(&randomness, 6);
    const solver_options options = observer_options(&(observer){.patience = 2});
    search run = search_start(kernels_for(cpu_best()), &options);
    cr_assert(!howell_reduce(&matrix, &run) && matrix.rank > 0 && matrix.rank < SIDE / 2);
    howell_release(&matrix);
}
