/* Finds a solution that is far lighter than the rest, at a cost that does not grow with the board.
 *
 * A board that was made by a few presses has such a solution, while the others press about half of
 * all cells. A thousand cells are plenty to tell the two kinds apart. So this takes a sample of the
 * cells, and does there what decoder.h does on the whole board. */
#pragma once

#include "chaser.h"
#include "search.h"

/* `presses` is the solution of a board that the plan has just solved, and run->steps its weight.
 * Replaces all three if it finds a much lighter one. */
void sample_improve(search *run, chaser *plan, const bitmap *board, bool invert, uint8_t *presses);
