/* Goes through the presses in one row of a board, from left to right, with each as often as it is
 * made. */
#pragma once

#include "board.h"

/* Start with `walk steps = {presses, row};`. */
typedef struct walk {
    const board *presses;
    uint32_t row;
    uint32_t next;    /* the first column that has not been looked at */
    uint64_t pending; /* packed: what is left of the last word; otherwise the last cell's repeats */
} walk;

static inline bool walk_next(walk *self, uint32_t *column)
{
    const board *presses = self->presses;
    while (!self->pending) {
        if (self->next >= presses->columns)
            return false;
        self->pending = presses->packed ? board_word(presses, self->row, self->next)
                                        : board_at(presses, self->row, self->next);
        self->next += presses->packed ? 64 : 1;
    }
    if (presses->packed) {
        int top = 63 - __builtin_clzll(self->pending);
        self->pending ^= (uint64_t)1 << top;
        *column = self->next - 1 - (uint32_t)top;
    } else {
        self->pending--;
        *column = self->next - 1;
    }
    return true;
}
