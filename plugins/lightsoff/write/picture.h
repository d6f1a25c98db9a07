/* Pictures of boards, with their presses or with the proof that there are none. They show states,
 * never the symbols that a puzzle was written in. */
#pragma once

#include "common/writer.h"
#include "puzzle.h"

enum { PICTURE_CAPTION_SIZE = 96 };

typedef struct picture {
    const puzzle *task;
    size_t index;
    const board *lights;
    const solution *found; /* NULL for the board alone */
} picture;

/* Refuses a puzzle that is too large to draw. */
puzzled_outcome picture_admit(const puzzled_job *job, const puzzle *task);

static inline bool picture_shows_proof(const picture *self)
{
    return self->found && self->found->result.status != SOLVER_SOLVED;
}

/* How often a cell is pressed, or its weight in the proof. */
static inline uint8_t picture_mark(const picture *self, uint32_t row, uint32_t column)
{
    return self->found ? board_at(&self->found->cells, row, column) : 0;
}

/* The result in a few words. */
void picture_caption(const picture *self, char caption[PICTURE_CAPTION_SIZE]);

/* What the marks mean. */
const char *picture_legend(const picture *self);

void art_draw(writer *out, const picture *shown);

/* Each returns where the next board's top is. svg_end follows the last. */
int svg_open(writer *out, const puzzle *task);
int svg_draw(writer *out, const picture *shown, int top);
