#include "write/picture.h"

#include <stdio.h>

enum { MAX_SIDE = 99, MAX_BOARDS = 20 };

puzzled_outcome picture_admit(const puzzled_job *job, const puzzle *task)
{
    if (task->count > MAX_BOARDS)
        return job->host->fail(job, PUZZLED_TOO_LARGE,
                               "%zu boards are too many to draw; send at most %d, or ask for grid",
                               task->count, MAX_BOARDS);
    board lights = task->first;
    for (size_t i = 1; lights.rows <= MAX_SIDE && lights.columns <= MAX_SIDE; i++) {
        if (i == task->count)
            return PUZZLED_OK;
        lights = board_list_next(&lights);
    }
    return job->host->fail(job, PUZZLED_TOO_LARGE,
                           "a board of %u x %u is too large to draw, as a side may have %d cells; "
                           "ask for pbm (--to pbm), which image viewers show",
                           lights.rows, lights.columns, MAX_SIDE);
}

void picture_caption(const picture *self, char caption[PICTURE_CAPTION_SIZE])
{
    int size = 0;
    if (self->task->count > 1)
        size = snprintf(caption, PICTURE_CAPTION_SIZE, "Board %zu, ", self->index + 1);
    size += snprintf(caption + size, PICTURE_CAPTION_SIZE - (size_t)size, "%u × %u",
                     self->lights->rows, self->lights->columns);
    if (!self->found)
        return;
    const solver_result *result = &self->found->result;
    size_t room = PICTURE_CAPTION_SIZE - (size_t)size;
    if (picture_shows_proof(self))
        snprintf(caption + size, room, ": no solution");
    else
        snprintf(caption + size, room, ": %" PRIu64 " press%s%s", result->steps,
                 result->steps == 1 ? "" : "es", result->optimal ? ", the fewest" : "");
}

const char *picture_legend(const picture *self)
{
    if (!picture_shows_proof(self))
        return "press";
    return self->task->rules.states == 2 ? "no press changes the parity of these"
                                         : "no press changes this weighted sum";
}
