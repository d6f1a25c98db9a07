#include "boards.h"

#include <criterion/criterion.h>

static size_t cell_count(const grid *self)
{
    return (size_t)self->rows * self->columns;
}

static grid *grid_new(int rows, int columns)
{
    grid *self = calloc(1, sizeof *self + (size_t)rows * columns);
    if (!self)
        abort();
    self->rows = rows;
    self->columns = columns;
    return self;
}

grid *grid_random(int rows, int columns, double density, rng *random)
{
    grid *self = grid_new(rows, columns);
    for (size_t i = 0; i < cell_count(self); i++)
        self->cells[i] = rng_chance(random, density);
    return self;
}

static uint8_t cell_at(const grid *self, int row, int column)
{
    const bool inside = row >= 0 && row < self->rows && column >= 0 && column < self->columns;
    return inside ? self->cells[row * self->columns + column] : 0;
}

grid *grid_effect(const grid *presses)
{
    grid *self = grid_new(presses->rows, presses->columns);
    for (int row = 0; row < self->rows; row++)
        for (int column = 0; column < self->columns; column++)
            self->cells[row * self->columns + column] =
                cell_at(presses, row, column) ^ cell_at(presses, row - 1, column) ^
                cell_at(presses, row + 1, column) ^ cell_at(presses, row, column - 1) ^
                cell_at(presses, row, column + 1);
    return self;
}

grid *grid_solvable(int rows, int columns, double density, rng *random)
{
    grid *presses = grid_random(rows, columns, density, random);
    grid *self = grid_effect(presses);
    free(presses);
    return self;
}

uint64_t grid_weight(const grid *self)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < cell_count(self); i++)
        weight += self->cells[i];
    return weight;
}

census grid_try_first_rows(const grid *self)
{
    uint32_t *lights = calloc(self->rows, sizeof *lights);
    for (size_t i = 0; i < cell_count(self); i++)
        lights[i / self->columns] |= (uint32_t)self->cells[i] << i % self->columns;

    const uint32_t full = (1u << self->columns) - 1;
    census found = {.fewest = UINT64_MAX};
    for (uint32_t first = 0; first <= full; first++) {
        uint32_t above = 0, presses = first;
        uint64_t weight = 0;
        for (int row = 0; row < self->rows; row++) {
            const uint32_t lit = lights[row] ^ above ^ presses ^ presses << 1 ^ presses >> 1;
            weight += __builtin_popcount(presses);
            above = presses;
            presses = lit & full;
        }
        found.solutions += presses == 0;
        if (presses == 0 && weight < found.fewest)
            found.fewest = weight;
    }
    free(lights);
    return found;
}

/* The raster starts at the second byte. */
static uint8_t *new_rubbish(const grid *board)
{
    const size_t size = 1 + bitmap_size(board->rows, board->columns) + BITMAP_PADDING;
    return memset(malloc(size), 0xb5, size);
}

static void pack(const grid *self, uint8_t *raster)
{
    for (int row = 0; row < self->rows; row++, raster += bitmap_stride(self->columns)) {
        for (int column = 0; column < self->columns; column++) {
            const uint8_t bit = 0x80 >> column % 8;
            raster[column / 8] &= ~bit;
            raster[column / 8] |= cell_at(self, row, column) ? bit : 0;
        }
    }
}

static grid *unpack(const bitmap *raster)
{
    grid *self = grid_new((int)raster->rows, (int)raster->columns);
    bool spare_bit = false;
    for (uint32_t row = 0; row < raster->rows; row++) {
        for (uint32_t column = 0; column < raster->columns; column++)
            self->cells[row * raster->columns + column] = bitmap_get(raster, row, column);
        for (uint32_t column = raster->columns; column % 8; column++)
            spare_bit |= bitmap_get(raster, row, column);
    }
    cr_assert_not(spare_bit);
    return self;
}

static void verify(const grid *board, bool target_on, const grid *presses, solver_result result)
{
    grid *effect = grid_effect(presses);
    size_t wrong = 0, overlap = 0;
    for (size_t i = 0; i < cell_count(board); i++) {
        const bool must_change = board->cells[i] != target_on;
        wrong += effect->cells[i] != must_change;
        overlap += presses->cells[i] && must_change;
    }
    if (result.status == SOLVER_SOLVED) {
        cr_assert(wrong == 0 && result.steps == grid_weight(presses), "a bad solution on %d x %d",
                  board->rows, board->columns);
        cr_assert(result.lower_bound <= result.steps &&
                  result.optimal == (result.lower_bound == result.steps));
    } else {
        cr_assert(result.status == SOLVER_UNSOLVABLE && grid_weight(effect) == 0 && overlap % 2,
                  "a bad proof on %d x %d", board->rows, board->columns);
    }
    free(effect);
}

answer solve_and_verify(solver *engine, const grid *board, bool target_on, solver_options options)
{
    uint8_t *input = new_rubbish(board), *output = new_rubbish(board);
    pack(board, input + 1);
    options.want_proof = true;
    const bitmap lights = {board->rows, board->columns, input + 1};
    answer found = {solver_solve_plain(engine, &lights, target_on, &options, output + 1)};

    grid *presses = unpack(&(bitmap){board->rows, board->columns, output + 1});
    verify(board, target_on, presses, found.result);
    for (size_t i = 0; i < cell_count(presses); i++)
        found.digest = found.digest * 1000003 + presses->cells[i];
    free(presses);
    free(input);
    free(output);
    return found;
}

static bool lose_patience(void *context)
{
    observer *self = context;
    if (self->patience == 0)
        return true;
    self->patience--;
    return false;
}

static void note_progress(void *context, double fraction, uint64_t best_steps, uint64_t lower_bound)
{
    observer *self = context;
    cr_assert(fraction <= 1 && (self->reports == 0 || best_steps <= self->last_steps));
    cr_assert(lower_bound >= self->last_bound && lower_bound <= best_steps);
    cr_assert(fraction < 0 || fraction >= self->last_fraction);
    self->reports++;
    self->last_bound = lower_bound;
    self->last_steps = best_steps;
    self->last_fraction = fraction;
}

solver_options observer_options(observer *self)
{
    return (solver_options){.goal = SOLVER_GOAL_FEWEST,
                            .context = self,
                            .should_stop = lose_patience,
                            .progress = note_progress};
}
