/* Makes a puzzle by pressing a finished board at random. Presses can be undone, so it has a
 * solution, and every board that has one is as likely as any other. */
#include "generate.h"

#include "common/option.h"
#include "common/rng.h"
#include "common/try.h"
#include "read/notation.h"
#include "replay.h"
#include "write/output.h"

/* A board that comes out finished is drawn again. Under some rules, every one does. */
enum { MAX_DRAWS = 64 };

static puzzled_outcome read_shape(const puzzled_job *job, const rules *game, board *shape)
{
    uint64_t size = 0;
    TRY(option_integer(job, "size", 1, UINT64_MAX, &size));
    uint64_t rows = size, columns = size;
    TRY(option_integer(job, "rows", 1, UINT64_MAX, &rows));
    TRY(option_integer(job, "columns", 1, UINT64_MAX, &columns));
    const char *limit = board_limit(rows, columns, !rules_are_classic(game));
    if (limit)
        return job->host->fail(job, PUZZLED_TOO_LARGE, BOARD_TOO_LARGE, rows, columns, limit);
    *shape = (board){(uint32_t)rows, (uint32_t)columns, rules_are_classic(game)};
    return PUZZLED_OK;
}

static void draw_presses(rng *random, const board *shape, uint8_t states, uint8_t *presses)
{
    for (size_t i = 0, size = board_size(shape); i < size; i += shape->packed ? 8 : 1) {
        if (shape->packed) {
            uint64_t word = htobe64(rng_next(random));
            memcpy(presses + i, &word, sizeof word);
        } else {
            presses[i] = (uint8_t)rng_below(random, states);
        }
    }
}

static puzzled_outcome scramble(workspace *memory, const rules *game, uint64_t seed, board *lights)
{
    board finished = *lights, presses = *lights;
    memory->boards.size = 0;
    uint8_t *targets = store_add(&memory->boards, lights);
    uint8_t *drawn = scratch_reserve(&memory->presses, replay_room_size(game, lights));
    uint8_t *room = scratch_reserve(&memory->lights, replay_room_size(game, lights));
    if (!targets || !drawn || !room)
        return PUZZLED_OUT_OF_MEMORY;
    memset(targets, lights->packed && game->target ? 0xFF : game->target, board_size(lights));
    finished.cells = targets;
    presses.cells = drawn;

    rng random = {seed};
    uint32_t row, column, draws = 0;
    do {
        draw_presses(&random, &presses, game->states, drawn);
        *lights = replay_presses(game, &finished, &presses, room);
    } while (!board_find_other(lights, game->target, &row, &column) && ++draws < MAX_DRAWS);
    return PUZZLED_OK;
}

puzzled_outcome generate_job(const puzzled_job *job, workspace *memory)
{
    puzzle task = {FORMAT_GRID, .count = 1};
    notation style;
    output out;
    TRY(rules_read(&task.rules, job, &memory->pattern));
    TRY(notation_read(&style, job, task.rules.states));
    if (style.on)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "generate writes digits, so it does not take the option on");
    TRY(read_shape(job, &task.rules, &task.first));
    task.as_bitmaps = board_cell_count(&task.first) > SOLVER_MAX_VARIANT_CELLS;
    TRY(output_open(&out, job, &task));
    TRY(scramble(memory, &task.rules, job->seed, &task.first));
    TRY(output_puzzle(&out, style.header == HEADER_PRESENT));
    output_close(&out);
    return PUZZLED_OK;
}
