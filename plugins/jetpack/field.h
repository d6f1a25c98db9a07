/* The puzzle and its answer. Columns, heights and moves count from 0 here: height 0 is the floor,
 * and move m goes from column m to column m + 1. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FIELD_ROWS = 10,
    FIELD_CEILING = FIELD_ROWS - 1,
    FIELD_ALL_ROWS = (1 << FIELD_ROWS) - 1,
    FIELD_MAX_COLUMNS = 5000000
};

#define FIELD_TOO_WIDE "the field has more than the limit of 5,000,000 columns"
/* It takes the row, counted from the top, and the column. */
#define FIELD_BLOCKED_START "the player starts in row %d of column %zu, which is an obstacle"

typedef struct {
    size_t column;
    int height;
    bool is_on; /* the jetpack, so that to carry on is no new operation */
} player;

typedef struct {
    size_t columns;
    const uint16_t *open; /* for each column, bit h is set if the cell at height h is free */
    player start;
} field;

static inline bool field_start_is_free(const field *self)
{
    return self->start.column < self->columns &&
           self->open[self->start.column] >> self->start.height & 1;
}

/* Whether the last move may be made with the jetpack on. */
typedef enum { FINISH_ANY, FINISH_OFF } finish;

typedef struct {
    bool exists;
    /* Operation i is on from move switches[2 * i] until just before move switches[2 * i + 1]. */
    const uint32_t *switches;
    size_t operations;
    size_t steps;  /* those of them that are new: the first may only carry on */
    size_t fewest; /* steps, over all flights, whatever their first move */
    /* If none exists: the first column out of reach, or field.columns if only the finish is. */
    size_t wall;
} flight;

static inline int height_above(int height)
{
    return height < FIELD_CEILING ? height + 1 : height;
}

static inline int height_below(int height)
{
    return height > 0 ? height - 1 : height;
}

/* The heights that are one move away from any in a set. */
static inline unsigned heights_after(unsigned heights)
{
    return (heights << 1 | heights >> 1 | (heights & (1U << FIELD_CEILING | 1U))) & FIELD_ALL_ROWS;
}
