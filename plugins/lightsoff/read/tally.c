#include "read/tally.h"

bool tally_begin(tally *self, const rules *game, const board *lights, board_list *memory)
{
    board presses = rules_buttons(game, lights);
    presses.packed = game->states == 2;
    uint8_t *cells = board_list_add(memory, &presses);
    if (!cells)
        return false;
    presses.cells = memset(cells, 0, board_size(&presses));
    *self = (tally){game->buttons ? NULL : lights, game->states, presses, cells};
    return true;
}

const char *tally_add(tally *self, uint64_t row, uint64_t column)
{
    const board *lights = self->lights;
    if (--row >= self->presses.rows || --column >= self->presses.columns)
        return !lights ? "none of the buttons, which are one row and count from 1"
                       : "outside the board, whose rows and columns count from 1";
    if (lights && !lights->packed &&
        board_at(lights, (uint32_t)row, (uint32_t)column) == BOARD_HOLE)
        return "on a hole";
    uint8_t *cells = self->cells + row * board_stride(&self->presses);
    if (self->presses.packed)
        cells[column / 8] ^= 0x80 >> column % 8;
    else
        cells[column] = (cells[column] + 1) % self->states;
    return NULL;
}

void tally_point_at(const puzzled_job *job, uint64_t number, uint64_t row, uint64_t column)
{
    job->host->set_detail(job, "press", "%" PRIu64, number);
    job->host->set_detail(job, "row", "%" PRIu64, row);
    job->host->set_detail(job, "column", "%" PRIu64, column);
}
