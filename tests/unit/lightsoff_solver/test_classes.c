/* The search by classes, against the transform of all solutions at once. */
#include "boards.h"
#include "solver/chaser.h"
#include "solver/classes.h"
#include "solver/decoder.h"
#include "solver/exhaust.h"

#include <criterion/criterion.h>

static rng randomness;
static walsh *transform;

static void set_up(void)
{
    transform = walsh_new();
}

static void tear_down(void)
{
    walsh_destroy(transform);
}

TestSuite(classes, .init = set_up, .fini = tear_down);

/* The quiet patterns and classes of a size of board, and room for a solution. */
typedef struct subject {
    uint32_t rows, columns;
    chaser *plan;
    coset solutions;
} subject;

static void set_cell(const subject *self, uint8_t *vector, uint32_t row, uint32_t column)
{
    vector[row * bitmap_stride(self->columns) + column / 8] |= 0x80 >> column % 8;
}

static subject subject_new(uint32_t rows, uint32_t columns)
{
    subject self = {rows, columns, chaser_new(kernels_for(cpu_best()), rows, columns)};
    const uint32_t nullity = chaser_nullity(self.plan);
    const size_t size = whole_blocks(bitmap_size(rows, columns));
    uint8_t *memory = blocks_new((nullity + CLASS_COUNT + 2) * size);
    if (!memory)
        abort();
    uint8_t *classes = memory + nullity * size, *best = classes + CLASS_COUNT * size;
    self.solutions = (coset){decoder_space, transform, size, nullity, memory, best, classes};
    chaser_first_quiet(self.plan);
    for (uint32_t i = 0; i < nullity; i++, chaser_next_quiet(self.plan))
        chaser_write_quiet(self.plan, memory + i * size);
    for (uint32_t cell = 0; nullity && cell < rows * columns; cell++) {
        const uint32_t row = cell / columns, column = cell % columns;
        set_cell(&self, classes + coset_class(row, column) * size, row, column);
    }
    return self;
}

static void subject_release(subject *self)
{
    chaser_destroy(self->plan);
    free(self->solutions.basis);
}

/* Boards with symmetries have many equally good solutions, and tables far from a bell curve. */
typedef enum { RANDOM, ALL_LIT, SPARSE, LATTICE, KINDS } kind;

static void deal(subject *self, kind wanted)
{
    coset *solutions = &self->solutions;
    uint8_t *best = memset(solutions->best, 0, solutions->size);
    const uint32_t down = 1 + rng_below(&randomness, 4), across = 1 + rng_below(&randomness, 4);
    if (wanted == ALL_LIT) {
        uint8_t *dark = blocks_new(solutions->size + BITMAP_PADDING);
        const bitmap board = {self->rows, self->columns, dark};
        cr_assert(chaser_solve(self->plan, &board, true));
        chaser_write_solution(self->plan, &board, true, best);
        free(dark);
    }
    for (uint32_t row = 0; wanted != ALL_LIT && row < self->rows; row++)
        for (uint32_t column = 0; column < self->columns; column++)
            if (wanted == LATTICE ? (row % down == 0) ^ (column % across == 0)
                                  : rng_chance(&randomness, wanted == SPARSE ? 0.2 : 0.5))
                set_cell(self, best, row, column);

    /* Hides those presses among the other solutions. */
    const kernels *cpu = kernels_for(cpu_best());
    for (uint32_t i = 0; i < solutions->dimension; i++)
        if (i == 0 || rng_chance(&randomness, 0.5))
            solutions->space.weight =
                cpu->add_bits(best, best, coset_pattern(solutions, i), solutions->size);
}

static walsh_choice weigh_all(const coset *solutions)
{
    const solver_options options = {SOLVER_GOAL_FEWEST};
    search run = search_start(kernels_for(cpu_best()), &options);
    const uint8_t *patterns[WALSH_MAX_PATTERNS];
    for (uint32_t i = 0; i < solutions->dimension; i++)
        patterns[i] = coset_pattern(solutions, i);
    walsh_begin(transform, solutions->dimension);
    walsh_add(transform, &run, solutions->best, patterns, solutions->size);
    return walsh_choose(transform, &run, NULL);
}

typedef struct trial {
    unsigned list_bits, threads;
    cpu_level level;
    uint64_t until;

    classes_result found;
    uint64_t bound, work;
} trial;

static trial try_classes(coset solutions, trial self)
{
    const solver_options options = {SOLVER_GOAL_FEWEST, .threads = self.threads};
    search run = search_start(kernels_for(self.level), &options);
    run.steps = solutions.space.weight;
    self.found = classes_search(&solutions, &run, self.until, self.list_bits);
    self.bound = solutions.space.bound;
    self.work = run.work;
    return self;
}

/* Returns whether the short lists made more work. */
static bool compare_with_transform(const subject *board, unsigned short_bits)
{
    const walsh_choice truth = weigh_all(&board->solutions);
    const uint64_t fewest = board->solutions.space.weight - truth.gain;
    uint64_t works[2];
    for (int is_short = 0; is_short < 2; is_short++) {
        trial whole = {is_short ? short_bits : CLASSES_LIST_BITS, 1, cpu_best(), UINT64_MAX};
        whole = try_classes(board->solutions, whole);
        cr_assert(whole.found.is_complete && whole.bound == fewest &&
                      whole.found.choice.gain == truth.gain &&
                      whole.found.choice.patterns == truth.combination,
                  "%u x %u", board->rows, board->columns);
        works[is_short] = whole.work;
    }

    /* Wherever the search is cut off, its bound must hold. */
    trial cut = {short_bits, 1, cpu_best(), rng_below(&randomness, (uint32_t)works[1])};
    cut = try_classes(board->solutions, cut);
    cr_assert(cut.bound <= fewest && cut.found.choice.gain <= truth.gain);
    return works[1] > works[0];
}

Test(classes, every_rectangle_up_to_71_gets_the_presses_of_the_full_transform)
{
    unsigned sizes = 0, refilled = 0;
    for (uint32_t rows = 1; rows <= 71; rows++) {
        for (uint32_t columns = 1; columns <= 71; columns++) {
            subject board = subject_new(rows, columns);
            const uint32_t nullity = board.solutions.dimension;
            sizes += nullity > 0 && nullity <= 24;
            for (kind next = RANDOM; nullity > 0 && nullity <= 24 && next < KINDS; next++) {
#ifdef PUZZLED_SANITIZE /* where it is slow, each size takes one kind */
                if (next != sizes % KINDS)
                    continue;
#endif
                deal(&board, next);
                refilled += compare_with_transform(&board, rng_below(&randomness, 4));
            }
            subject_release(&board);
        }
    }
    cr_assert(sizes > 1000 && refilled > 100, "%u sizes, %u refilled", sizes, refilled);
}

Test(classes, tables_of_several_tiles_and_of_wide_scores_agree_with_the_full_transform)
{
    /* The long strips have more cells in doubt in a class than 16 bits can count. */
    static const struct {
        uint32_t rows, columns;
        kind wanted;
    } boards[] = {
        {62, 2078, SPARSE},
        {62, 4157, ALL_LIT},
#ifndef PUZZLED_SANITIZE /* where its full transform takes half a minute */
        {47, 47, RANDOM},
#endif
    };
    for (size_t i = 0; i < sizeof boards / sizeof *boards; i++) {
        subject board = subject_new(boards[i].rows, boards[i].columns);
        deal(&board, boards[i].wanted);
        const walsh_choice truth = weigh_all(&board.solutions);
        for (unsigned bits = 4; bits <= 12; bits += 8) {
            const trial whole =
                try_classes(board.solutions, (trial){bits, 1, cpu_best(), UINT64_MAX});
            cr_assert(whole.found.is_complete && whole.found.choice.gain == truth.gain);
        }
        subject_release(&board);
    }
}

Test(classes, any_number_of_threads_takes_the_same_course_on_every_level)
{
    subject board = subject_new(61, 61);
    for (kind next = RANDOM; next <= ALL_LIT; next++) {
        deal(&board, next);
        /* The short lists send the pairs back to the tiles. */
        const unsigned bits = next == RANDOM ? CLASSES_LIST_BITS : 10;
        const trial alone = try_classes(board.solutions, (trial){bits, 1, cpu_best(), UINT64_MAX});
        cr_assert(alone.found.is_complete);
        for (cpu_level level = CPU_PORTABLE; level <= cpu_best(); level++) {
            const trial shared =
                try_classes(board.solutions, (trial){bits, 2 + 3 * level, level, UINT64_MAX});
            cr_assert(shared.found.choice.patterns == alone.found.choice.patterns &&
                      shared.bound == alone.bound && shared.work == alone.work);
        }
    }
    subject_release(&board);
}

/* Replaces the patterns with random bits, which have no structure at all. */
static void scramble(coset *solutions)
{
    for (size_t i = 0; i < solutions->dimension * solutions->size; i++)
        solutions->basis[i] = (uint8_t)rng_next(&randomness);
}

static uint64_t exhaust(coset solutions)
{
    const solver_options options = {SOLVER_GOAL_FEWEST};
    search run = search_start(kernels_for(cpu_best()), &options);
    run.steps = solutions.space.weight;
    cr_assert(search_run(&run, (search_space *[]){&solutions.space}, 1));
    return run.steps;
}

Test(classes, patterns_that_do_not_split_are_left_to_the_full_transform)
{
    subject board = subject_new(62, 62);
    scramble(&board.solutions);
    deal(&board, RANDOM);
    const trial refused = try_classes(board.solutions, (trial){8, 1, cpu_best(), UINT64_MAX});
    cr_assert(!refused.found.applies && !refused.found.is_complete && refused.bound == 0);
    const uint64_t fewest = board.solutions.space.weight - weigh_all(&board.solutions).gain;
    cr_assert_eq(exhaust(board.solutions), fewest);
    subject_release(&board);
}

/* An inverted copy cancels every cell but the first two, which start out pressed. */
Test(classes, a_flood_of_equally_good_solutions_is_left_to_the_full_transform)
{
    subject half = subject_new(62, 62);
    deal(&half, RANDOM);
    const size_t size = half.solutions.size, count = half.solutions.dimension + CLASS_COUNT + 1;
    half.solutions.best[0] |= 0xc0;
    uint8_t *vectors = blocks_new(2 * count * size);
    if (!vectors)
        abort();
    uint64_t weight = 0;
    for (size_t i = 0; i < count * size; i++) {
        const bool is_best = i / size == count - 1;
        const uint8_t first = half.solutions.basis[i];
        const uint8_t second = (is_best ? ~first : first) & (i % size ? 0xff : 0x3f);
        vectors[i + i / size * size] = first;
        vectors[i + i / size * size + size] = second;
        weight += is_best ? __builtin_popcount(first) + __builtin_popcount(second) : 0;
    }
    coset whole = half.solutions;
    whole.size = 2 * size;
    whole.basis = vectors;
    whole.classes = vectors + whole.dimension * whole.size;
    whole.best = vectors + (count - 1) * whole.size;
    whole.space.weight = weight;

    const uint64_t all_work = exhaust_least_work(whole.dimension, whole.size);
    const trial limited =
        try_classes(whole, (trial){CLASSES_LIST_BITS, 1, cpu_best(), all_work / 2});
    cr_assert(limited.found.applies && !limited.found.is_complete &&
              limited.work < all_work * 2 / 3);
    const uint64_t gain = weigh_all(&whole).gain;
    cr_assert(gain > 0 && exhaust(whole) == weight - gain);
    free(vectors);
    subject_release(&half);
}
