/* What a press does, and what the presses must achieve. */
#pragma once

#include <puzzled/plugin.h>

#include "board.h"
#include "common/scratch.h"

enum { RULES_MAX_MASK_CELLS = 10000, RULES_MAX_BUTTONS = SOLVER_MAX_VARIANT_CELLS };

/* Those that have a name are numbered as Pattern is in lightsoff.proto. */
typedef enum press {
    PRESS_CROSS,
    PRESS_DIAGONAL,
    PRESS_SQUARE,
    PRESS_LINES,
    PRESS_MASK,
    PRESS_MATRIX
} press;

/* The fields mean what they do in solver_variant. */
typedef struct rules {
    uint8_t states, target;
    bool wrap;
    press press;
    board mask;            /* unless PRESS_LINES or PRESS_MATRIX; never packed */
    const uint8_t *matrix; /* only with PRESS_MATRIX */
    uint32_t buttons;      /* in the matrix, or 0 if the cells are the buttons */
    /* If it has cells: a target for each light, and `target` is 0. It has the shape of every board,
     * and is packed if any of them is plain. */
    board targets;
} rules;

/* Reads the options wrap, press and states. A mask is kept in `memory`. The target is read with the
 * board, by read/target.h. */
puzzled_outcome rules_read(rules *self, const puzzled_job *job, scratch *memory);

/* Sets one of the presses that have a name. */
void rules_set_pattern(rules *self, press pattern);

/* Sets a mask of zeros and ones. Returns NULL, or else what was expected of it. */
const char *rules_set_mask(rules *self, const board *mask);

/* Sets a press from its name, or from rows such as 010/111/010, which are kept in `memory`.
 * *expected is as above. False if memory is short. */
bool rules_parse_press(rules *self, const char *written, scratch *memory, const char **expected);

/* The name of a press below PRESS_MASK. */
const char *rules_press_name(press pattern);

/* The bytes in the matrix for this many buttons and cells. */
static inline size_t rules_matrix_size(size_t buttons, size_t cells)
{
    return (buttons * cells + 7) / 8;
}

/* Gives the rules buttons that change nothing yet. Returns their matrix, or NULL if memory is
 * short. */
uint8_t *rules_set_buttons(rules *self, uint32_t buttons, size_t cells, scratch *memory);

/* Wires a button to a cell, both counted from 0. False if it already was. */
static inline bool rules_wire(uint8_t *matrix, size_t cells, size_t button, size_t cell)
{
    size_t bit = button * cells + cell;
    uint8_t before = matrix[bit / 8];
    matrix[bit / 8] |= 0x80 >> bit % 8;
    return matrix[bit / 8] != before;
}

/* The shape of a board's presses: its own, or else one row of buttons. */
static inline board rules_buttons(const rules *self, const board *lights)
{
    return self->buttons ? (board){1, self->buttons} : (board){lights->rows, lights->columns};
}

/* Takes each light's own target from its state, so that `target` alone is left to reach. Without
 * such targets, *excess is the board itself. False if memory is short. */
bool rules_subtract_targets(const rules *self, const board *lights, scratch *memory, board *excess);

/* Whether presses work as in the original game. The target may be anything. */
static inline bool rules_are_classic(const rules *self)
{
    return self->press == PRESS_CROSS && self->states == 2 && !self->wrap;
}

/* Whether a board is for the fast engine, and may have any size. */
static inline bool rules_are_plain(const rules *self, const board *lights)
{
    return rules_are_classic(self) && lights->packed;
}
