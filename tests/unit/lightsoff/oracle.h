/* The game once more, as plainly as it can be written, to hold the plugin to. */
#pragma once

#include "common/rng.h"

enum { MAX_CELLS = 1024, HOLE = -1, MAX_TEXT = 1 << 16 };

typedef struct {
    int rows, columns, states, target;
    bool wrap, has_holes;
    const char *press; /* the option's value */
    const char *mask;  /* the same, as rows parted by '/' */
    int cells[MAX_CELLS];
} game;

/* A classic board from rows that are parted by '/' or end in line feeds. */
game game_of(const char *rows);

game game_classic(rng *random, int rows, int columns);

/* Any cells, on a board of at most `max_cells`, under a random mix of all variants. */
game game_variant(rng *random, int states, int max_cells);

/* False if the cell, counted from 1, cannot be pressed. */
bool game_press(game *self, int row, int column);

/* Makes the presses of an answer in the format grid. */
bool game_press_grid(game *self, const char *answer);

bool game_is_won(const game *self);

/* The fewest presses, by trying every combination; -1 if none wins. *wins counts those that do. */
int game_fewest(const game *self, int *wins);

bool game_is_proven_lost(const game *self, const uint32_t *weights);

/* The puzzle as a grid with a size line, and its options. Each lasts until its next call. */
const char *game_text(const game *self);
const char *const *game_options(const game *self, const char *goal);
