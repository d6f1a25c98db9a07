#include "sheets.h"

#include <stdio.h>
#include <string.h>

#define ANY(random, list) (list)[rng_below(random, sizeof(list) / sizeof *(list))]

typedef struct {
    const char *gap, *off, *lit, *ending;
    bool has_marks, is_markdown;
    int top, side; /* 1 for a heading */
    int first_number;
    int above, below, left, right; /* the margin */
} habits;

sheet_grid sheet_random_grid(rng *random, int rows, int columns)
{
    static const double densities[] = {0.15, 0.5, 0.5, 0.85, 1};
    sheet_grid grid = {rows, columns};
    double density = ANY(random, densities);
    int edges[4];
    for (int i = 0; i < 4; i++)
        edges[i] = rng_chance(random, 0.15);
    for (int row = edges[0]; row < rows - edges[1]; row++) {
        for (int column = edges[2]; column < columns - edges[3]; column++)
            grid.lit[row][column] = rng_chance(random, density);
    }
    return grid;
}

static habits pick_habits(rng *random, const sheet_grid *grid)
{
    static const char *const gaps[] = {"", " ", ",", ";", "\t", ", ", " | "};
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    bool in_digits = rng_chance(random, 0.5);
    habits own = {ANY(random, gaps), in_digits ? "0" : ".", in_digits ? "1" : "x",
                  ANY(random, endings)};
    own.has_marks = strpbrk(own.gap, ",;\t|");
    own.is_markdown = strchr(own.gap, '|');
    if (strcmp(own.gap, " ") != 0 && rng_chance(random, 0.5)) {
        own.off = own.has_marks ? "" : " ";
        own.lit = own.has_marks ? own.lit : "x";
    }
    /* Fewer than three numbers are a heading only with a corner. */
    if (*own.gap && rng_chance(random, 0.4)) {
        own.top = grid->columns >= 3 && rng_chance(random, 0.7);
        own.side = grid->rows >= 3 && rng_chance(random, 0.7);
        own.first_number = (int)rng_below(random, 2);
        if (rng_chance(random, 0.2) && own.first_number == 0)
            own.top = own.side = 1;
    }
    int *margins[] = {&own.above, &own.below, &own.left, &own.right};
    for (int i = 0; i < 4; i++)
        *margins[i] = rng_chance(random, 0.2) ? 1 + (int)rng_below(random, 2) : 0;
    return own;
}

/* Rows and columns count from the grid's first; a heading is at -1. */
static char *put_cell(char *at, const habits *own, const sheet_grid *grid, int row, int column)
{
    bool in_rows = row >= 0 && row < grid->rows, in_columns = column >= 0 && column < grid->columns;
    if (in_rows && in_columns)
        return stpcpy(at, grid->lit[row][column] ? own->lit : own->off);
    if ((own->top && row == -1 && in_columns) || (own->side && column == -1 && in_rows))
        return at + sprintf(at, "%d", own->first_number + (in_rows ? row : column));
    return stpcpy(at, own->has_marks ? "" : " ");
}

static int count_lit(const sheet_grid *grid, int row, int rows, int column, int columns)
{
    int count = 0;
    for (int i = 0; i < rows * columns; i++)
        count += grid->lit[row + i / columns][column + i % columns];
    return count;
}

static bool is_like_lit_square(const sheet_grid *grid, const habits *own)
{
    int side = grid->rows, all = count_lit(grid, 0, side, 0, grid->columns);
    if (side < 2 || all != side * side)
        return false;
    int full_columns = 0;
    for (int column = 0; column < grid->columns; column++)
        full_columns += count_lit(grid, 0, side, column, 1) == side;
    bool has_neighbours = false;
    for (int column = 1; column < grid->columns; column++)
        has_neighbours |= grid->lit[0][column - 1] && grid->lit[0][column];
    if (!*own->gap && full_columns == side && !has_neighbours)
        return true;
    return grid->columns > side && count_lit(grid, 0, side, 0, side) == all;
}

sheet sheet_save(rng *random, const sheet_grid *grid)
{
    static const char *const titles[] = {"Level 7", "第1关",   "L1",         "#1",
                                         "Ввод",    "Par: 10", "2026-03-01", "Level 101"};
    static char text[4096];
    habits own = pick_habits(random, grid);
    char *at = stpcpy(text, rng_chance(random, 0.2) ? "\xEF\xBB\xBF" : "");
    /* A title above nothing but line ends is no table at all. */
    if (rng_chance(random, 0.3) && (grid->columns > 1 || count_lit(grid, 0, grid->rows, 0, 1)))
        at = stpcpy(stpcpy(at, ANY(random, titles)), own.ending);
    int first_row = -own.top - own.above, first_column = -own.side - own.left;
    for (int row = first_row; row < grid->rows + own.below; row++) {
        const char *start = at = stpcpy(at, own.is_markdown ? "| " : "");
        for (int column = first_column; column < grid->columns + own.right; column++)
            at =
                put_cell(stpcpy(at, column > first_column ? own.gap : ""), &own, grid, row, column);
        at = stpcpy(at, own.is_markdown ? " |" : "");
        if (row + 1 < grid->rows + own.below || at == start || rng_chance(random, 0.7))
            at = stpcpy(at, own.ending);
        if (own.is_markdown && row == first_row && row + 1 < grid->rows + own.below)
            at = stpcpy(stpcpy(at, "|---|:--:|"), own.ending);
    }

    int rows = grid->rows, columns = grid->columns;
    bool blank_is_off = *own.off <= ' ';
    bool slides_down = (own.above || own.below) && (!count_lit(grid, 0, 1, 0, columns) ||
                                                    !count_lit(grid, rows - 1, 1, 0, columns));
    bool slides_across = (own.left || own.right) && (!count_lit(grid, 0, rows, 0, 1) ||
                                                     !count_lit(grid, 0, rows, columns - 1, 1));
    return (sheet){text, blank_is_off, blank_is_off && (slides_down || slides_across),
                   blank_is_off && is_like_lit_square(grid, &own)};
}
