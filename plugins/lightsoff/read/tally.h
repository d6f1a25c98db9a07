/* Counts a list of presses, in any order and with repeats, into a board of presses. */
#pragma once

#include "board_list.h"
#include "rules.h"

typedef struct tally {
    const board *lights; /* NULL if the puzzle has buttons of its own, which are one row */
    uint8_t states;
    board presses; /* modulo the states */
    uint8_t *cells;
} tally;

/* Starts with no presses, in `memory`. False if memory is short. */
bool tally_begin(tally *self, const rules *game, const board *lights, board_list *memory);

/* Adds a press, whose row and column count from 1. Returns NULL, or else why it is not allowed. */
const char *tally_add(tally *self, uint64_t row, uint64_t column);

/* The message about that. It takes the press's number, the board's, the row, the column and why. */
#define TALLY_BAD_PRESS                                                                            \
    "press %" PRIu64 " of board %zu, at row %" PRIu64 ", column %" PRIu64 ", is %s"

/* Gives the same numbers as the job's details. */
void tally_point_at(const puzzled_job *job, uint64_t number, uint64_t row, uint64_t column);
