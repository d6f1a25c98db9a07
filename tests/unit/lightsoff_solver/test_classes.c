/* The search by classes, against the transform of all solutions at once. */
#include "boards.h"
#include "solver/classes.h"
#include "solver/exhaust.h"
#include "solver/pairs.h"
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

/* A proof meets its minimum early, so its result would seldom show a task that a checkpoint has
 * lost. These tests look at the parts, and stop them as often as they can. */

static bool at_once(void *context)
{
    (void)context;
    return true;
}

static const solver_options patient = {SOLVER_GOAL_FEWEST};

static int compare_entries(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(table_entry));
}

Test(classes, a_table_that_is_saved_after_every_part_gets_the_same_list)
{
    subject board = subject_new(119, 119);
    deal(&board, RANDOM);
    search run = search_start(kernels_for(cpu_best()), &patient);
    tables *whole = tables_new(&board.solutions, &run, 10);
    const table *truth = &whole->lists[0];
    for (unsigned threads = 1; threads <= 2; threads++) {
        const solver_options hasty = {SOLVER_GOAL_FEWEST, .threads = threads,
                                      .should_stop = at_once};
        table list = {truth->cells, truth->images, truth->bits};
        unsigned stops = 0;
        for (; run = search_start(run.cpu, &hasty), !table_fill(&list, &run, UINT64_MAX); stops++) {
            archive state = {0};
            table_save(&list, &state);
            cr_assert_leq(state.size, table_saved_size(&list));
            table_release(&list);
            table_load(&list, &run, &(archive_reader){state.data, state.size});
            free(state.data);
        }
        cr_assert(stops > 1 && list.used == truth->used && list.limit == truth->limit);
        /* One thread also keeps the order. */
        if (threads > 1) {
            qsort(list.list, list.used, sizeof *list.list, compare_entries);
            qsort(truth->list, list.used, sizeof *list.list, compare_entries);
        }
        cr_assert_arr_eq(list.list, truth->list, list.used * sizeof *list.list);
        table_release(&list);
    }
    tables_destroy(whole);
    subject_release(&board);
}

Test(classes, a_range_that_is_stopped_again_and_again_has_the_same_best)
{
    subject board = subject_new(61, 61);
    unsigned stops = 0;
    for (int i = 0; i < (IS_THOROUGH ? 12 : 1); i++) {
        deal(&board, RANDOM);
        search run = search_start(kernels_for(cpu_best()), &patient);
        tables *all = tables_new(&board.solutions, &run, 10);
        side pairs;
        cr_assert(side_init(&pairs, &run, all->classes, 0));
        const int64_t to = side_furthest_end(&pairs);
        range rest = {to - 2, to};
        quest truth = {&run, &board.solutions.space, .until = UINT64_MAX, .best = {TABLE_NO_LIMIT}};
        quest broken = truth;
        cr_assert(pairs_weigh(&pairs, &(range){rest.from, to}, &truth));
        /* It gets more time for as long as it is stuck in one task. */
        for (unsigned patience = 0;; stops++) {
            observer watch = {.patience = patience};
            const solver_options hasty = observer_options(&watch);
            const range before = rest;
            run = search_start(run.cpu, &hasty);
            run.steps = board.solutions.space.weight;
            if (pairs_weigh(&pairs, &rest, &broken))
                break;
            patience =
                rest.march == before.march && rest.task == before.task ? 2 * patience + 1 : 0;
        }
        cr_assert(broken.best.patterns == truth.best.patterns);
        side_release(&pairs);
        tables_destroy(all);
    }
    cr_assert_gt(stops, IS_THOROUGH ? 12 : 2);
    subject_release(&board);
}

/* Keeps what a proof saves, and stops it after some pauses. */
typedef struct keeper {
    search run;
    archive last;
    size_t filler; /* the bytes that stand for the rest of the checkpoint */
    uint32_t patience;
    classes_result found;
} keeper;

static void keep_proof(void *context, archive *state)
{
    (void)state;
    keeper *self = context;
    if (self->patience == 0)
        return;
    self->last.size = 0;
    archive_extend(&self->last, self->filler);
    self->run.proof->save(self->run.proof, &self->last);
    self->run.stopped = --self->patience == 0;
}

/* Runs a proof from its own part of a checkpoint, if there is one. Its first pause comes before any
 * work. */
static keeper run_kept(coset solutions, archive_reader from, keeper self)
{
    const solver_options options = {SOLVER_GOAL_FEWEST, .context = &self, .should_save = at_once,
                                    .save = keep_proof};
    self.run = search_start(kernels_for(cpu_best()), &options);
    self.run.steps = solutions.space.weight;
    self.run.wants_pause = true;
    self.run.resumed_kind = from.left ? PROOF_CLASSES : PROOF_NONE;
    self.run.resumed = from;
    solutions.space.best = blocks_new(solutions.space.size);
    self.found = classes_search(&solutions, &self.run, UINT64_MAX, CLASSES_LIST_BITS);
    free(solutions.space.best);
    return self;
}

Test(classes, a_resumed_proof_saves_what_it_has_loaded)
{
    subject board = subject_new(119, 119);
    deal(&board, RANDOM);
    for (uint32_t pause = IS_THOROUGH ? 4 : 10; pause <= 10; pause += 3) {
        archive saved =
            run_kept(board.solutions, (archive_reader){0}, (keeper){.patience = pause}).last;
        archive again = run_kept(board.solutions, (archive_reader){saved.data, saved.size},
                                 (keeper){.patience = 1})
                            .last;
        cr_assert(saved.size > 0 && saved.size == again.size, "pause %u", pause);
        cr_assert_arr_eq(saved.data, again.data, saved.size);
        free(saved.data);
        free(again.data);
    }
    subject_release(&board);
}

Test(classes, lists_that_do_not_fit_a_checkpoint_are_made_again)
{
    subject board = subject_new(119, 119);
    deal(&board, RANDOM);
    const classes_result truth = run_kept(board.solutions, (archive_reader){0}, (keeper){0}).found;
    const size_t filler = SOLVER_USUAL_CHECKPOINT - 1000;
    const keeper cut =
        run_kept(board.solutions, (archive_reader){0}, (keeper){.filler = filler, .patience = 10});
    cr_assert(!cut.found.is_complete && cut.last.size <= SOLVER_USUAL_CHECKPOINT);
    const archive_reader saved = {cut.last.data + filler, cut.last.size - filler};
    const classes_result resumed = run_kept(board.solutions, saved, (keeper){0}).found;
    cr_assert(resumed.is_complete && resumed.choice.patterns == truth.choice.patterns);
    free(cut.last.data);
    subject_release(&board);
}
