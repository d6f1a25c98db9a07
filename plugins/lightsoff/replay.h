/* The rules, played out. This shares nothing with the solver, so that it can judge it.
 *
 * The presses on a plain board, and its proof, are packed. Those of any other are in either form.
 */
#pragma once

#include "rules.h"
#include "solver/solver.h"

/* The cells that one press changes, each once. They are numbered row by row. */
typedef struct reach {
    size_t count;
    uint16_t cells[SOLVER_MAX_VARIANT_CELLS];
} reach;

/* For a board within the variants' limit. A hole is never changed, and changes nothing. */
void replay_reach(const rules *game, const board *lights, size_t pressed, reach *changed);

static inline size_t replay_room_size(const rules *game, const board *lights)
{
    return rules_are_plain(game, lights) ? board_size(lights) + BITMAP_PADDING
                                         : board_cell_count(lights);
}

/* Returns the board after the presses. Its cells are in `room`, of replay_room_size bytes. */
board replay_presses(const rules *game, const board *lights, const board *presses, uint8_t *room);

/* Whether these weights prove that the board has no solution: no press changes the weighted sum
 * of the cells, and it is not the target's. Take any targets of single lights off the board first.
 */
bool replay_proves(const rules *game, const board *lights, const board *weights);
