/* Plain boards: a chase finds a solution, and a search among the others the fewest presses. */
#include "chaser.h"
#include "classes.h"
#include "common/scratch.h"
#include "decoder.h"
#include "engines.h"
#include "exhaust.h"
#include "sample.h"
#include "seed.h"
#include "small.h"
#include "stream.h"
#include "transpose.h"

#include <stdlib.h>
#include <string.h>

enum {
    PLANS = 64,
    /* The first row costs columns * columns. Past this ratio, transposing is cheaper. */
    MOST_COLUMNS_PER_ROW = 64,
    MOST_BASIS_BYTES = 64 << 20,
    /* For goal=auto: where a proof may be in reach, and where only the local search is. */
    MOST_AUTO_BASIS_BYTES = 4 << 20,
    MOST_AUTO_IMPROVED_BYTES = 512 << 10,
    /* For a start among the symmetric solutions, which takes some tens of milliseconds. */
    LEAST_SEEDED_NULLITY = 60,
    MOST_SEEDED_BASIS_BYTES = 4 << 20,
    MOST_KEPT_BYTES = 8 << 20,
};

struct solver {
    const kernels *cpu;
    bool ignores_symmetry;
    chaser *plans[PLANS]; /* for recent sizes */
    walsh *transform;
    scratch basis;
    scratch transposed;
    small_plan small_plans[SMALL_SIDE][SMALL_SIDE];
};

solver *solver_new_with(const kernels *cpu)
{
    solver *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->cpu = cpu;
    self->transform = walsh_new();
    if (!self->transform) {
        free(self);
        return NULL;
    }
    return self;
}

solver *solver_new(void)
{
    return solver_new_with(kernels_for(cpu_best()));
}

void solver_ignore_symmetry(solver *self)
{
    self->ignores_symmetry = true;
}

void solver_destroy(solver *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < PLANS; i++)
        chaser_destroy(self->plans[i]);
    walsh_destroy(self->transform);
    scratch_release(&self->basis);
    scratch_release(&self->transposed);
    free(self);
}

/* Returns NULL if memory is short. */
static chaser *find_plan(solver *self, uint32_t rows, uint32_t columns)
{
    /* No two squares up to 64 a side share a place, nor two rectangles up to 8. */
    chaser **plan = &self->plans[(rows * 8 + columns) % PLANS];
    if (!*plan || !chaser_fits(*plan, rows, columns)) {
        chaser_destroy(*plan);
        *plan = chaser_new(self->cpu, rows, columns);
    }
    return *plan;
}

/* Returns NULL if memory is short. */
static const small_plan *find_small_plan(solver *self, uint32_t rows, uint32_t columns)
{
    small_plan *plan = &self->small_plans[rows - 1][columns - 1];
    chaser *general = plan->rows ? NULL : find_plan(self, rows, columns);
    if (general)
        small_prepare(plan, general, rows, columns);
    return plan->rows ? plan : NULL;
}

/* Writes the `classes` of a coset whose vectors are bitmaps. */
static void draw_classes(const bitmap *board, size_t size, uint8_t *classes)
{
    const size_t stride = bitmap_stride(board->columns);
    memset(classes, 0, CLASS_COUNT * size);
    for (uint32_t row = 0; row < board->rows; row++)
        for (uint32_t column = 0; column < 2; column++)
            memset(classes + class_at(row, column) * size + row * stride, 0xaa >> column, stride);
}

static bool search_in_memory(solver *self, search *run, chaser *plan, const bitmap *board,
                             uint8_t *presses)
{
    const size_t used = bitmap_size(board->rows, board->columns), size = whole_blocks(used);
    const uint32_t nullity = chaser_nullity(plan);
    const bool has_classes = nullity > TILE_BITS; /* nothing beats a single tile */
    const size_t room = (nullity + (has_classes ? CLASS_COUNT : 0)) * size + BITMAP_PADDING;
    uint8_t *basis = search_need(run, scratch_reserve(&self->basis, room));
    if (!basis)
        return false;
    chaser_first_quiet(plan);
    for (uint32_t i = 0; i < nullity; i++) {
        if (!search_spend(run, size))
            return false;
        memset(basis + (i + 1) * size - BLOCK_BYTES, 0, BLOCK_BYTES);
        chaser_write_quiet(plan, basis + i * size);
        chaser_next_quiet(plan);
    }
    memset(presses + used, 0, BITMAP_PADDING);

    coset solutions = {decoder_space, self->transform, nullity, basis};
    solutions.space.size = size;
    solutions.space.best = presses;
    solutions.space.weight = run->steps;
    if (has_classes) {
        draw_classes(board, size, basis + nullity * size);
        solutions.classes = basis + nullity * size;
    }
    /* To settle a tie takes every solution, and not just one of each orbit. */
    if (nullity > CLASSES_MOST_SETTLED && !self->ignores_symmetry)
        solutions.mirrors = symmetries_of(board);
    if (run->options->goal == SOLVER_GOAL_FEWEST && solutions.mirrors.others &&
        nullity >= LEAST_SEEDED_NULLITY && nullity * size <= MOST_SEEDED_BASIS_BYTES)
        seed_improve(&solutions, run);
    return search_run(run, (search_space *[]){&solutions.space}, 1);
}

/* How many lights must change. */
static uint64_t count_lights(const kernels *cpu, const bitmap *board, bool invert)
{
    static const uint8_t dark[64 * BLOCK_BYTES];
    const size_t stride = bitmap_stride(board->columns), size = board->rows * stride;
    const size_t whole = size - size % BLOCK_BYTES;
    uint64_t lit = 0;
    for (size_t at = 0; at < whole; at += sizeof dark)
        lit += cpu->add_bits(NULL, board->bits + at, dark, least_of(sizeof dark, whole - at));
    for (size_t at = whole; at < size; at++)
        lit += __builtin_popcount(board->bits[at]);

    const unsigned spare_bits = (1u << (stride * 8 - board->columns)) - 1;
    for (size_t end = stride; spare_bits && end <= size; end += stride)
        lit -= __builtin_popcount(board->bits[end - 1] & spare_bits);
    return invert ? (uint64_t)board->rows * board->columns - lit : lit;
}

/* Improves the plan's solution as far as the goal asks. Returns true if the result is proven. */
static bool minimise(solver *self, search *run, chaser *plan, const bitmap *board, bool invert,
                     uint8_t *presses)
{
    const uint32_t nullity = chaser_nullity(plan);
    if (nullity == 0 || run->steps == 0)
        return true;
    if (run->options->goal == SOLVER_GOAL_ANY)
        return false;

    const size_t size = bitmap_size(board->rows, board->columns), basis_bytes = nullity * size;
    const bool is_quick = basis_bytes <= MOST_AUTO_BASIS_BYTES &&
                          exhaust_least_work(nullity, whole_blocks(size)) <= SEARCH_FIRST_BUDGET;
    if (!is_quick) {
        run->floor = (count_lights(self->cpu, board, invert) + 4) / 5; /* a press changes five */
        sample_improve(run, plan, board, invert, presses);
        if (run->steps == run->floor || search_is_over(run))
            return false;
    }
    if (run->options->goal == SOLVER_GOAL_AUTO && !is_quick &&
        basis_bytes > MOST_AUTO_IMPROVED_BYTES &&
        classes_least_work(nullity, size) > SEARCH_FIRST_BUDGET / 2)
        return false;
    if (basis_bytes <= MOST_BASIS_BYTES)
        return search_in_memory(self, run, plan, board, presses);

    stream solutions = {stream_space, self->transform, plan, board, invert};
    solutions.space.size = size;
    solutions.space.best = presses;
    solutions.space.weight = run->steps;
    return search_run(run, (search_space *[]){&solutions.space}, 1);
}

static solver_result solve_upright(solver *self, const bitmap *board, bool invert,
                                   const solver_options *options, search_view view,
                                   uint8_t *presses)
{
    chaser *plan = find_plan(self, board->rows, board->columns);
    if (!plan)
        return (solver_result){.status = SOLVER_OUT_OF_MEMORY};
    solver_result result = {.status = SOLVER_UNSOLVABLE, .has_nullity = true};
    result.nullity = result.solutions.twos = chaser_nullity(plan);
    if (!chaser_solve(plan, board, invert)) {
        if (options->want_proof)
            chaser_write_proof(plan, presses);
        return result;
    }
    search run = search_start(self->cpu, options);
    run.known = result;
    run.view = view;
    run.steps = chaser_write_solution(plan, board, invert, presses);
    return search_result(&run, minimise(self, &run, plan, board, invert, presses));
}

typedef struct canvas {
    bitmap upright;
    uint8_t *presses;
} canvas;

static void transpose_back(void *context)
{
    const canvas *self = context;
    transpose_bitmap(&self->upright, self->presses);
}

static solver_result solve_transposed(solver *self, const bitmap *board, bool invert,
                                      const solver_options *options, uint8_t *presses)
{
    const size_t size = bitmap_size(board->columns, board->rows) + BITMAP_PADDING;
    uint8_t *memory = scratch_reserve(&self->transposed, 2 * size);
    if (!memory)
        return (solver_result){.status = SOLVER_OUT_OF_MEMORY};
    const bitmap upright = {.rows = board->columns, .columns = board->rows, .bits = memory};
    canvas answer = {{upright.rows, upright.columns, memory + size}, presses};
    transpose_bitmap(board, memory);
    const solver_result result = solve_upright(
        self, &upright, invert, options, (search_view){transpose_back, &answer}, memory + size);
    if (result.status == SOLVER_SOLVED ||
        (result.status == SOLVER_UNSOLVABLE && options->want_proof))
        transpose_back(&answer);
    return result;
}

static void trim(scratch *memory)
{
    if (memory->size > MOST_KEPT_BYTES)
        scratch_release(memory);
}

solver_result solver_solve_plain(solver *self, const bitmap *board, bool target_on,
                                 const solver_options *options, uint8_t *presses)
{
    if (board->rows <= SMALL_SIDE && board->columns <= SMALL_SIDE) {
        const small_plan *plan = find_small_plan(self, board->rows, board->columns);
        if (!plan)
            return (solver_result){.status = SOLVER_OUT_OF_MEMORY};
        const solver_result result =
            small_solve(plan, board->bits, target_on, options->goal, presses);
        if (result.status == SOLVER_SOLVED || !options->want_proof)
            return result;
    }
    const bool is_flat = board->columns > MOST_COLUMNS_PER_ROW * board->rows;
    const solver_result result =
        is_flat ? solve_transposed(self, board, target_on, options, presses)
                : solve_upright(self, board, target_on, options, (search_view){0}, presses);
    walsh_trim(self->transform);
    trim(&self->basis);
    trim(&self->transposed);
    return result;
}
