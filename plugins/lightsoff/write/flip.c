#include "write/flip.h"

#include "replay.h"

/* A run of bits on its way out as hex digits. */
typedef struct {
    writer *out;
    unsigned value, count;
} hex;

static void put_bit(hex *self, bool bit)
{
    self->value = (self->value << 1 | bit) & 0xF;
    if (++self->count % 4 == 0)
        writer_char(self->out, "0123456789abcdef"[self->value]);
}

static void end_run(hex *self, char after)
{
    while (self->count % 4 != 0)
        put_bit(self, false);
    writer_char(self->out, after);
}

puzzled_outcome flip_write(writer *out, const rules *game, const board *lights)
{
    const puzzled_job *job = out->job;
    size_t cells = board_cell_count(lights);
    if (game->states > 2)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "flip holds only two states; ask for grid");
    if (cells > SOLVER_MAX_VARIANT_CELLS)
        return job->host->fail(job, PUZZLED_TOO_LARGE,
                               "flip holds at most 2,500 cells; ask for grid or pbm");

    hex run = {out};
    writer_print(out, "%ux%u:", lights->columns, lights->rows);
    for (size_t pressed = 0; pressed < cells; pressed++) {
        bool is_changed[SOLVER_MAX_VARIANT_CELLS] = {false};
        reach changed;
        replay_reach(game, lights, pressed, &changed);
        for (size_t i = 0; i < changed.count; i++)
            is_changed[changed.cells[i]] = true;
        for (size_t cell = 0; cell < cells; cell++)
            put_bit(&run, is_changed[cell]);
    }
    end_run(&run, ',');
    for (size_t cell = 0; cell < cells; cell++)
        put_bit(&run, board_cell(lights, cell));
    end_run(&run, '\n');
    return PUZZLED_OK;
}
