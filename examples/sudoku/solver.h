/* The rules of Sudoku, and a solver. Nothing here knows of jobs or of text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SIDE = 9, CELLS = SIDE * SIDE };

/* Row by row: a digit, or 0 for an empty cell. */
typedef struct grid {
    uint8_t cells[CELLS];
} grid;

typedef struct search {
    bool (*should_stop)(const void *context);
    const void *context;

    int solutions; /* 0, 1, or 2 for two or more */
    grid first;    /* if there is a solution */
    bool stopped;  /* so `solutions` may be too low */
} search;

/* The first cell that repeats a digit in its row, column or box, or -1. */
int find_clash(const grid *puzzle);

/* Fills in the last three fields. */
void search_run(search *self, const grid *puzzle);

/* Makes a puzzle with one solution. It has `clues` clues, or more if none of them can go. Returns
 * false if it was stopped. */
bool search_invent(search *self, uint64_t seed, int clues, grid *puzzle);
