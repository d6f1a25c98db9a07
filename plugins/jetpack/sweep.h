/* The backward pass that finds the best move from every cell.
 *
 * A cell's score says how few operations the rest of the flight needs from there: each one takes a
 * point off, and 0 means that no flight goes on. It depends on whether the player arrived with the
 * jetpack on. With `up` the score of arriving powered in the cell above, in the next column, and
 * `down` that of arriving unpowered in the cell below,
 *
 *     on = max(up, down)        off = max(up - 1, down)
 *
 * If up > down, then rising is a best move in both cases, and otherwise falling is. So one bit for
 * each cell records the whole plan, and a column's ten scores fit in one vector. */
#pragma once

#include "common/cpu.h"
#include "jetpack/field.h"

/* The score of a flight with no operations. */
enum { SCORE_PERFECT = 1 << 30 };

/* Of one column, by height. */
typedef struct {
    uint32_t on[FIELD_ROWS], off[FIELD_ROWS];
} scores;

/* Takes the scores of column `count`, which `open` must hold too, and leaves those of column 0. For
 * each column before `count`, it sets the bits in `rises` of the free cells from which to rise, and
 * clears the others. */
void sweep_back(scores *column, const uint16_t *open, size_t count, uint16_t *rises,
                cpu_level level);
