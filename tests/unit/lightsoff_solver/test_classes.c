/* The search by classes, against the transform of all solutions at once. */
#include "boards.h"
#include "solver/classes.h"
#include "solver/exhaust.h"
#include "subjects.h"

#include <criterion/criterion.h>

static rng randomness;

/* Boards with symmetries have many equally good solutions, and tables far from a bell curve. */
typedef enum { RANDOM, ALL_LIT, SPARSE, LATTICE, KINDS } kind;

static void deal(subject *self, kind wanted)
{
    coset *solutions = &self->solutions;
    uint8_t *best = memset(solutions->space.best, 0, solutions->space.size);
    const uint32_t down = 1 + rng_below(&randomness, 4), across = 1 + rng_below(&randomness, 4);
    if (wanted == ALL_LIT) {
        uint8_t *dark = blocks_new(solutions->space.size + BITMAP_PADDING);
        const bitmap board = {self->rows, self->columns, dark};
        cr_assert(chaser_solve(self->plan, &board, true));
        chaser_write_solution(self->plan, &board, true, best);
        free(dark);
    }
    for (uint32_t row = 0; wanted != ALL_LIT && row < self->rows; row++)
        for (uint32_t column = 0; column < self->columns; column++)
            if (wanted == LATTICE ? (row % down == 0) ^ (column % across == 0)
                                  : rng_chance(&randomness, wanted == SPARSE ? 0.2 : 0.5))
                subject_set_cell(self, best, row, column);
    subject_hide_solution(self, &randomness);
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
    const walsh_choice truth = subject_weigh_all(&board->solutions);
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
        const walsh_choice truth = subject_weigh_all(&board.solutions);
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
static void scramble(subject *self)
{
    const coset *solutions = &self->solutions;
    for (size_t i = 0; i < solutions->dimension * solutions->space.size; i++)
        self->memory[i] = (uint8_t)rng_next(&randomness);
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
    scramble(&board);
    deal(&board, RANDOM);
    const trial refused = try_classes(board.solutions, (trial){8, 1, cpu_best(), UINT64_MAX});
    cr_assert(!refused.found.applies && !refused.found.is_complete && refused.bound == 0);
    const uint64_t fewest = board.solutions.space.weight - subject_weigh_all(&board.solutions).gain;
    cr_assert_eq(exhaust(board.solutions), fewest);
    subject_release(&board);
}

/* An inverted copy cancels every cell but the first two, which start out pressed. */
Test(classes, a_flood_of_equally_good_solutions_is_left_to_the_full_transform)
{
    subject half = subject_new(62, 62);
    deal(&half, RANDOM);
    const size_t size = half.solutions.space.size,
                 count = half.solutions.dimension + CLASS_COUNT + 1;
    half.solutions.space.best[0] |= 0xc0;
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
    whole.space.size = 2 * size;
    whole.basis = vectors;
    whole.classes = vectors + whole.dimension * whole.space.size;
    whole.space.first = whole.space.best = vectors + (count - 1) * whole.space.size;
    whole.space.first_weight = whole.space.weight = weight;

    const uint64_t all_work = exhaust_least_work(whole.dimension, whole.space.size);
    const trial limited =
        try_classes(whole, (trial){CLASSES_LIST_BITS, 1, cpu_best(), all_work / 2});
    cr_assert(limited.found.applies && !limited.found.is_complete &&
              limited.work < all_work * 2 / 3);
    const uint64_t gain = subject_weigh_all(&whole).gain;
    cr_assert(gain > 0 && exhaust(whole) == weight - gain);
    free(vectors);
    subject_release(&half);
}

/* A search by classes that is stopped every millisecond or so, and resumed. */
typedef struct relay {
    coset solutions;
    unsigned list_bits;
    search run;
    uint32_t patience;
    archive saved;
} relay;

static bool exhaust_by_classes(search_space *space, search *run, uint64_t budget)
{
    (void)budget;
    relay *self = (relay *)space;
    const classes_result found = classes_search(&self->solutions, run, UINT64_MAX, self->list_bits);
    coset_take(&self->solutions, run, found.choice);
    return found.is_complete;
}

static bool is_tired(void *context)
{
    relay *self = context;
    self->patience -= self->run.proof && self->patience;
    return self->patience == 0;
}

static bool has_stopped(void *context)
{
    return ((const relay *)context)->run.stopped;
}

static void keep(void *context, archive *state)
{
    relay *self = context;
    free(self->saved.data);
    self->saved = *state;
    *state = (archive){0};
}

/* Returns the fewest presses, and adds up the runs. */
static uint64_t run_relay(const subject *board, unsigned list_bits, unsigned *runs)
{
    const search_space *start = &board->solutions.space;
    uint8_t *best = blocks_new(start->size);
    relay self = {.list_bits = list_bits};
    for (bool is_proven = false; !is_proven; ++*runs) {
        self.solutions = board->solutions;
        self.solutions.space.exhaust = exhaust_by_classes;
        self.solutions.space.best = memcpy(best, start->best, start->size);
        self.patience =
            1 + rng_below(&randomness, 2 << __builtin_ctzll(rng_next(&randomness)) % 16);
        archive from = {0};
        archive_put_bytes(&from, self.saved.data, self.saved.size);
        const solver_options options = {
            SOLVER_GOAL_FEWEST,         .context = &self, .should_stop = is_tired,
            .should_save = has_stopped, .save = keep,     .checkpoint = {from.data, from.size}};
        self.run = search_start(kernels_for(cpu_best()), &options);
        self.run.steps = start->weight;
        is_proven = search_run(&self.run, (search_space *[]){&self.solutions.space}, 1);
        free(from.data);
    }
    free(self.saved.data);
    free(best);
    return self.run.steps;
}

/* A few stops would seldom fall on the one task that holds the minimum. */
Test(classes, no_task_is_lost_at_a_checkpoint)
{
    enum { BOARDS = 24 };
    subject board = subject_new(61, 61);
    unsigned runs = 0;
    for (unsigned i = 0; i < BOARDS; i++) {
        deal(&board, RANDOM);
        const trial whole =
            try_classes(board.solutions, (trial){CLASSES_LIST_BITS, 1, cpu_best(), UINT64_MAX});
        cr_assert_eq(run_relay(&board, i % 2 ? CLASSES_LIST_BITS : 10, &runs), whole.bound);
    }
    cr_assert_gt(runs, 5 * BOARDS);
    subject_release(&board);
}
