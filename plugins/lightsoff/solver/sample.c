#include "sample.h"

#include "coset.h"

enum {
    LEAST_CELLS = 1024,
    CELLS_PER_PATTERN = 4, /* where that makes more */
    /* The quiet patterns are chased for this many bytes in all, so the sample of a large board
     * comes from its top rows. */
    CHASED_BYTES = 256 << 10,
    /* How often every pivot moves. With 4% of the cells pressed and 80 patterns, a round finds the
     * solution about one time in three. A large board gets few, since it is otherwise so quick. */
    WHOLE_BOARD_ROUNDS = 48,
    TOP_ROWS_ROUNDS = 4,
    MOVES_PER_LOOK = 4,
    MOST_WORK = SEARCH_FIRST_BUDGET / 2,
};

/* A *line* is a vector's cells in the sample, and then a bit for each quiet pattern that went into
 * it. The lines are those of the patterns, of the walker, of the best so far, and an empty one. */
typedef struct sample {
    search *run;
    uint32_t dimension;
    size_t size, line_size;
    uint8_t *lines;
    uint64_t weight; /* of the best */
} sample;

enum { WALKER, BEST, EMPTY, OTHER_LINES };

static uint8_t *line_at(const sample *self, uint32_t index)
{
    return self->lines + index * self->line_size;
}

static uint8_t *other_line(const sample *self, uint32_t which)
{
    return line_at(self, self->dimension + which);
}

/* Copies the sample out of the first `size` bytes of a bitmap: a byte from each of as many equal
 * stretches, and the same ones every time. */
static void pick_bytes(const sample *self, const uint8_t *bits, size_t size, uint8_t *line)
{
    if (size <= self->size) {
        memcpy(line, bits, size);
        return;
    }
    rng places = {0};
    for (size_t i = 0; i < self->size; i++)
        line[i] = bits[i * size / self->size + rng_below(&places, size / self->size)];
}

static bool take_sample(sample *self, chaser *plan, uint32_t rows, size_t size,
                        const uint8_t *presses)
{
    const size_t fork_size = chaser_fork_size(plan);
    uint8_t *memory = search_need(self->run, blocks_new(fork_size + size + BITMAP_PADDING));
    if (!memory)
        return false;
    chaser_first_quiet(plan);
    for (uint32_t i = 0; i < self->dimension; i++, chaser_next_quiet(plan)) {
        chase quiet = chaser_fork_quiet(plan, memory);
        self->run->cpu->chase_down(&quiet, NULL, false, rows, memory + fork_size);
        pick_bytes(self, memory + fork_size, size, line_at(self, i));
        line_at(self, i)[self->size + i / 8] = (uint8_t)(1 << i % 8);
    }
    free(memory);
    pick_bytes(self, presses, size, other_line(self, WALKER));
    return true;
}

/* Gives a pattern a random one of its cells as its pivot, and clears that in the other lines. */
static void move_pivot(sample *self, uint32_t index)
{
    enum { TRIES = 64 };
    const uint8_t *source = line_at(self, index);
    size_t cell = 0;
    for (int tries = 0; tries == 0 || !vector_has_cell(source, cell); tries++) {
        if (tries == TRIES)
            return;
        cell = rng_below(&self->run->random, self->size * 8);
    }
    for (uint32_t i = 0; i <= self->dimension + WALKER; i++) {
        uint8_t *line = line_at(self, i);
        if (i != index && vector_has_cell(line, cell))
            self->run->cpu->add_bits(line, line, source, self->line_size);
    }
}

static void offer(sample *self, const uint8_t *pattern)
{
    const kernels *cpu = self->run->cpu;
    const uint64_t weight = cpu->add_bits(NULL, other_line(self, WALKER), pattern, self->size);
    if (weight < self->weight) {
        self->weight = weight;
        cpu->add_bits(other_line(self, BEST), other_line(self, WALKER), pattern, self->line_size);
    }
}

static uint64_t round_work(const sample *self)
{
    return (uint64_t)self->dimension * self->dimension * addition_work(self->line_size) / 2;
}

static void play_round(sample *self)
{
    for (uint32_t moved = 1; moved <= self->dimension; moved++) {
        move_pivot(self, moved - 1);
        if ((self->dimension - moved) % MOVES_PER_LOOK)
            continue;
        offer(self, other_line(self, EMPTY));
        for (uint32_t i = 0; i < self->dimension; i++)
            offer(self, line_at(self, i));
    }
}

/* Adds the patterns of the best line to the plan's solution. To do so again takes them back. */
static uint64_t apply_best(const sample *self, chaser *plan, const bitmap *board, bool invert,
                           uint8_t *presses)
{
    chaser_first_quiet(plan);
    for (uint32_t i = 0; i < self->dimension; i++, chaser_next_quiet(plan))
        if (vector_has_cell(other_line(self, BEST) + self->size, i))
            chaser_add_quiet(plan);
    return chaser_write_solution(plan, board, invert, presses);
}

void sample_improve(search *run, chaser *plan, const bitmap *board, bool invert, uint8_t *presses)
{
    sample self = {run, chaser_nullity(plan), .weight = UINT64_MAX};
    self.size = whole_blocks(most_of(LEAST_CELLS, CELLS_PER_PATTERN * self.dimension) / 8);
    self.line_size = self.size + whole_blocks((self.dimension + 7) / 8);
    const size_t stride = bitmap_stride(board->columns);
    const uint32_t rows = (uint32_t)least_of(
        board->rows, most_of(CHASED_BYTES / self.dimension, 2 * self.size) / stride + 1);
    uint64_t rounds = least_of(rows == board->rows ? WHOLE_BOARD_ROUNDS : TOP_ROWS_ROUNDS,
                               MOST_WORK / round_work(&self));
    if (rounds == 0)
        return;

    self.lines = search_need(run, blocks_new((self.dimension + OTHER_LINES) * self.line_size));
    if (self.lines && take_sample(&self, plan, rows, rows * stride, presses)) {
        offer(&self, other_line(&self, EMPTY));
        const uint64_t first_weight = self.weight;
        while (rounds-- > 0 && self.weight > 0 && search_spend(run, round_work(&self)))
            play_round(&self);

        /* A small gain in the sample says nothing about the rest of the board. */
        if (3 * self.weight < 2 * first_weight) {
            const uint64_t steps = apply_best(&self, plan, board, invert, presses);
            run->steps =
                steps <= run->steps ? steps : apply_best(&self, plan, board, invert, presses);
        }
    }
    free(self.lines);
}
