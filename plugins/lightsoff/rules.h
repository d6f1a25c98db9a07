/* What a press does, and what the presses must achieve. */
#pragma once

#include <puzzled/plugin.h>

#include "board.h"
#include "common/scratch.h"

enum { RULES_MAX_MASK_CELLS = 10000 };

/* The first three are numbered as Pattern is in lightsoff.proto. */
typedef enum press { PRESS_CROSS, PRESS_DIAGONAL, PRESS_SQUARE, PRESS_MASK, PRESS_MATRIX } press;

/* The fields mean what they do in solver_variant. */
typedef struct rules {
    uint8_t states, target;
    bool wrap;
    press press;
    board mask;            /* unless PRESS_MATRIX; never packed */
    const uint8_t *matrix; /* only with PRESS_MATRIX */
} rules;

/* Reads the options wrap, press, states and target. A mask is kept in `memory`. */
puzzled_outcome rules_read(rules *self, const puzzled_job *job, scratch *memory);

/* Sets one of the three presses that have a name. */
void rules_set_pattern(rules *self, press pattern);

/* Sets a mask of zeros and ones. Returns NULL, or else what was expected of it. */
const char *rules_set_mask(rules *self, const board *mask);

/* The bytes in the matrix for a board with this many cells. */
static inline size_t rules_matrix_size(size_t cells)
{
    return (cells * cells + 7) / 8;
}

/* Whether presses work as in the original game. The target may be either state. */
static inline bool rules_are_classic(const rules *self)
{
    return self->press == PRESS_CROSS && self->states == 2 && !self->wrap;
}

/* Whether a board is for the fast engine, and may have any size. */
static inline bool rules_are_plain(const rules *self, const board *lights)
{
    return rules_are_classic(self) && lights->packed;
}
