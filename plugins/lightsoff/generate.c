/* Makes a puzzle by pressing a finished board at random. Presses can be undone, so it has a
 * solution. Unless the option steps is given, every board that has one is as likely as any other.
 *
 * N presses make a board whose minimum is at most N. If the solver finds fewer, then random presses
 * are added to its solution until there are N again, and so on. Each round starts from a shortest
 * solution, so this climbs to rare boards that fresh draws would seldom hit. */
#include "generate.h"

#include <sys/param.h>

#include "common/option.h"
#include "common/rng.h"
#include "common/try.h"
#include "engine.h"
#include "read/notation.h"
#include "read/target.h"
#include "replay.h"
#include "write/output.h"

enum {
    DEFAULT_SIDE = 5,
    /* A board that comes out finished is drawn again. Under some rules, every one does. */
    MAX_DRAWS = 64,
    /* The rounds of a climb, times the board's cells. They are counted, not timed, so that a seed
     * gives the same puzzle on every machine. */
    PLAIN_CLIMB = 1 << 20,
    VARIANT_CLIMB = 1 << 17,
    MIN_ROUNDS = 16,
};

typedef struct {
    const puzzled_job *job;
    workspace *memory;
    const rules *game;
    rng random;
    board finished, presses, lights;
    uint8_t *drawn, *room; /* the cells of the presses and of the lights */
} generator;

static puzzled_outcome read_shape(const puzzled_job *job, const notation *style, const rules *game,
                                  board *shape)
{
    uint64_t rows = style->rows ? style->rows : DEFAULT_SIDE;
    uint64_t columns = style->columns ? style->columns : DEFAULT_SIDE;
    const char *limit = board_limit(rows, columns, !rules_are_classic(game));
    if (limit)
        return job->host->fail(job, PUZZLED_TOO_LARGE, BOARD_TOO_LARGE, rows, columns, limit);
    *shape = (board){(uint32_t)rows, (uint32_t)columns, rules_are_classic(game)};
    return PUZZLED_OK;
}

static puzzled_outcome prepare(generator *self, const board *shape)
{
    const rules *game = self->game;
    workspace *memory = self->memory;
    memory->boards.size = memory->claims.size = 0;
    uint8_t *targets = board_list_add(&memory->boards, shape);
    self->drawn = board_list_add(&memory->claims, shape);
    self->room = scratch_reserve(&memory->lights, replay_room_size(game, shape));
    if (!targets || !self->drawn || !self->room)
        return PUZZLED_OUT_OF_MEMORY;
    self->finished = self->presses = *shape;
    self->presses.cells = self->drawn;
    self->finished.cells =
        memset(targets, shape->packed && game->target ? 0xFF : game->target, board_size(shape));
    if (game->targets.cells)
        self->finished = game->targets;
    return PUZZLED_OK;
}

static void draw_presses(generator *self)
{
    const board *shape = &self->presses;
    for (size_t i = 0, size = board_size(shape); i < size; i += shape->packed ? 8 : 1) {
        if (shape->packed) {
            uint64_t word = htobe64(rng_next(&self->random));
            memcpy(self->drawn + i, &word, sizeof word);
        } else {
            self->drawn[i] = (uint8_t)rng_below(&self->random, self->game->states);
        }
    }
}

static void report_minimum(const puzzled_job *job, uint64_t steps)
{
    job->host->set_steps(job, steps);
    job->host->set_optimal(job, true);
}

static puzzled_outcome scramble(generator *self)
{
    const rules *game = self->game;
    uint32_t row, column, draws = 0;
    board excess;
    do {
        draw_presses(self);
        self->lights = replay_presses(game, &self->finished, &self->presses, self->room);
        if (!rules_subtract_targets(game, &self->lights, &self->memory->excess, &excess))
            return PUZZLED_OUT_OF_MEMORY;
    } while (!board_find_other(&excess, game->target, &row, &column) && ++draws < MAX_DRAWS);

    /* The puzzle stands whether or not its minimum is found. */
    solution found;
    puzzled_outcome outcome =
        engine_search(self->job, self->memory, game, &self->lights, SOLVER_GOAL_AUTO, 0, &found);
    if (outcome == PUZZLED_OK && found.result.optimal)
        report_minimum(self->job, found.result.steps);
    return PUZZLED_OK;
}

/* Adds presses to those that are drawn, among the `free` ones that cells can still take. Each free
 * one is taken with the chance wanted / free, which takes exactly as many as are wanted. */
static puzzled_outcome add_presses(generator *self, uint32_t wanted, uint32_t free)
{
    const board *shape = &self->presses;
    for (uint32_t row = 0; row < shape->rows && wanted > 0; row++) {
        uint8_t *cells = self->drawn + row * board_stride(shape);
        for (uint32_t column = 0; column < shape->columns; column++) {
            for (int n = board_at(shape, row, column); n < self->game->states - 1; n++) {
                if (rng_below(&self->random, free--) >= wanted)
                    continue;
                wanted--;
                cells[shape->packed ? column / 8 : column] +=
                    shape->packed ? 0x80 >> column % 8 : 1;
            }
        }
        if (self->job->host->should_stop(self->job))
            return PUZZLED_STOPPED;
    }
    return PUZZLED_OK;
}

/* A board is solved by the opposite of the presses that made it. */
static void negate_presses(generator *self)
{
    uint8_t states = self->game->states;
    for (size_t i = 0; states > 2 && i < board_size(&self->presses); i++)
        self->drawn[i] = (uint8_t)((states - self->drawn[i]) % states);
}

/* If it gives up, *best is the highest minimum that it has seen proven. */
static puzzled_outcome climb(generator *self, uint64_t steps, uint64_t *best)
{
    const rules *game = self->game;
    size_t cells = board_cell_count(&self->presses), most = cells * (game->states - 1U);
    size_t rounds = MAX((self->presses.packed ? PLAIN_CLIMB : VARIANT_CLIMB) / cells, MIN_ROUNDS);
    uint64_t made = 0;
    memset(self->drawn, 0, board_size(&self->presses));
    while (rounds--) {
        TRY(add_presses(self, (uint32_t)(steps - made), (uint32_t)(most - made)));
        negate_presses(self);
        self->lights = replay_presses(game, &self->finished, &self->presses, self->room);
        solution found;
        TRY(engine_search(self->job, self->memory, game, &self->lights, SOLVER_GOAL_FEWEST, steps,
                          &found));
        made = found.result.steps;
        if (made >= steps)
            return found.result.optimal ? PUZZLED_OK : PUZZLED_STOPPED;
        *best = found.result.optimal ? MAX(*best, made) : *best;
        memcpy(self->drawn, found.cells.cells, board_size(&self->presses));
    }
    return PUZZLED_GAVE_UP;
}

/* Draws a minimum from the range. If no board is found for that, it aims lower. */
static puzzled_outcome make_exact(generator *self, uint64_t least, uint64_t highest)
{
    const puzzled_job *job = self->job;
    uint64_t most = board_cell_count(&self->presses) * (self->game->states - 1U);
    if (least > most)
        return job->host->fail(job, PUZZLED_GAVE_UP,
                               "no board of this size needs %" PRIu64 " presses: all of its cells "
                               "together take only %" PRIu64,
                               least, most);
    uint64_t steps = least, best = 0;
    if (highest > least)
        steps += rng_below(&self->random, (uint32_t)(MIN(highest, most) - least + 1));
    puzzled_outcome outcome;
    while ((outcome = climb(self, steps, &best)) == PUZZLED_GAVE_UP && steps > least) {
        uint64_t within = MAX(least, MIN(best, steps - 1));
        steps = least + rng_below(&self->random, (uint32_t)(within - least + 1));
    }
    if (outcome == PUZZLED_OK)
        report_minimum(job, steps);
    if (outcome != PUZZLED_GAVE_UP && outcome != PUZZLED_STOPPED)
        return outcome;
    return job->host->fail(job, outcome,
                           "found no board that is proven to need %" PRIu64
                           " presses; there may be none of this size",
                           steps);
}

puzzled_outcome generate_job(const puzzled_job *job, workspace *memory)
{
    puzzle task = {FORMAT_GRID, .count = 1};
    notation style;
    output out;
    uint64_t least = 0, highest = 0;
    TRY(rules_read(&task.rules, job, &memory->pattern));
    TRY(notation_read(&style, job, task.rules.states));
    TRY(option_range(job, "steps", &least, &highest));
    TRY(engine_read_threads(job,
                            &(unsigned){0})); /* a search may fail unnoticed, but not on this */
    if (style.on)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "generate writes digits, so it does not take the option on");
    TRY(read_shape(job, &style, &task.rules, &task.first));
    TRY(target_read(&task, job, &(notation){0}, memory));
    task.as_bitmaps = board_cell_count(&task.first) > SOLVER_MAX_VARIANT_CELLS;
    TRY(output_open(&out, job, &task));

    generator self = {job, memory, &task.rules, {job->seed}};
    TRY(prepare(&self, &task.first));
    TRY(job->host->option(job, "steps") ? make_exact(&self, least, highest) : scramble(&self));
    task.first = self.lights;
    TRY(output_puzzle(&out, style.header == HEADER_PRESENT));
    output_close(&out);
    return PUZZLED_OK;
}
