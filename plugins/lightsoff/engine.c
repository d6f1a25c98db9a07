#include "engine.h"

#include <time.h>

#include "common/option.h"
#include "common/try.h"

/* A cross that reaches every edge from any cell. It has less than four times the board's cells. */
static board make_lines_mask(const board *lights, uint8_t *cells)
{
    board mask = {2 * lights->rows - 1, 2 * lights->columns - 1, false, cells};
    for (uint32_t row = 0; row < mask.rows; row++) {
        for (uint32_t column = 0; column < mask.columns; column++)
            *cells++ = row == mask.rows / 2 || column == mask.columns / 2;
    }
    return mask;
}

static solver_result solve_variant(const rules *game, const board *lights,
                                   const solver_options *options, uint8_t *presses)
{
    uint8_t cells[SOLVER_MAX_VARIANT_CELLS], holes[SOLVER_MAX_VARIANT_CELLS];
    uint8_t lines[4 * SOLVER_MAX_VARIANT_CELLS];
    for (size_t i = 0; i < board_cell_count(lights); i++) {
        cells[i] = board_cell(lights, i);
        holes[i] = cells[i] == BOARD_HOLE;
    }
    board mask = game->press == PRESS_LINES ? make_lines_mask(lights, lines) : game->mask;
    solver_variant variant = {
        .rows = lights->rows,
        .columns = lights->columns,
        .states = game->states,
        .target = game->target,
        .holes = holes,
        .mask = mask.cells,
        .mask_rows = mask.rows,
        .mask_columns = mask.columns,
        .wrap = game->wrap,
        .matrix = game->matrix,
        .buttons = game->buttons,
    };
    return solver_solve_variant(&variant, cells, options, presses);
}

puzzled_outcome engine_solve(workspace *memory, const rules *game, const board *lights,
                             const solver_options *options, uint8_t *room, solution *found)
{
    bool plain = rules_are_plain(game, lights);
    board excess;
    if (!rules_subtract_targets(game, lights, &memory->excess, &excess))
        return PUZZLED_OUT_OF_MEMORY;
    if (!room)
        room = scratch_reserve(&memory->presses, plain ? board_size(lights) + BITMAP_PADDING
                                                       : SOLVER_MAX_VARIANT_CELLS);
    if (!room)
        return PUZZLED_OUT_OF_MEMORY;

    bitmap bits = {excess.rows, excess.columns, excess.cells};
    solver_result result =
        plain ? solver_solve_plain(memory->solver, &bits, game->target, options, room)
              : solve_variant(game, &excess, options, room);
    *found = solution_of(game, lights, &result, room);
    if (found->result.status == SOLVER_OUT_OF_MEMORY)
        return PUZZLED_OUT_OF_MEMORY;
    return found->result.status == SOLVER_STOPPED ? PUZZLED_STOPPED : PUZZLED_OK;
}

puzzled_outcome engine_read_threads(const puzzled_job *job, unsigned *threads)
{
    *threads = job->threads < SOLVER_MAX_THREADS ? (unsigned)job->threads : SOLVER_MAX_THREADS;
    return option_integer(job, "threads", 1, SOLVER_MAX_THREADS, &(uint64_t){1});
}

int64_t engine_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

typedef struct {
    const puzzled_job *job;
    uint64_t enough;
    bool has_enough;
} watch;

static bool should_stop(void *context)
{
    const watch *self = context;
    return self->has_enough || self->job->host->should_stop(self->job);
}

static void note_best(void *context, double fraction, uint64_t best_steps, uint64_t lower_bound)
{
    watch *self = context;
    (void)fraction;
    (void)lower_bound;
    self->has_enough = best_steps < self->enough;
}

puzzled_outcome engine_search(const puzzled_job *job, workspace *memory, const rules *game,
                              const board *lights, solver_goal wanted, uint64_t enough,
                              solution *found)
{
    watch self = {job, enough};
    solver_options options = {wanted, .context = &self, .should_stop = should_stop,
                              .progress = note_best};
    TRY(engine_read_threads(job, &options.threads));
    return engine_solve(memory, game, lights, &options, NULL, found);
}
