/* Prints a grid of two states as people and programs do, for the tests of every reader. */
#pragma once

#include <stdbool.h>

#include "common/rng.h"

typedef struct {
    const char *open, *row_open, *gap, *row_close, *row_gap, *close;
    const char *off, *lit;
    const char *on; /* the option that it needs, or NULL */
    bool warns;
    bool needs_rows; /* since its first row could be a title */
} notation_form;

/* It ends with one whose `open` is NULL. */
extern const notation_form notation_forms[];

enum { PRINT_MAX_SIDE = 12 };

/* Each cell's text. One that is NULL is left out, with its separator. */
typedef struct {
    int rows, columns;
    const char *cells[PRINT_MAX_SIDE][PRINT_MAX_SIDE + 1];
} printed_grid;

/* Spells out `lights`, which has a cell for each of the grid's, row by row. */
printed_grid notation_spell(const notation_form *form, int rows, int columns, const int *lights);

/* Spoils a row, in one of the ways that files get spoiled. None takes all of its cells away. */
void notation_damage(printed_grid *grid, int row, rng *random);

/* The text lasts until the next call. */
const char *notation_print(const notation_form *form, const printed_grid *grid);
