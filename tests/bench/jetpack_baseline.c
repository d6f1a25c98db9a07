#include "jetpack_baseline.h"

#include <limits.h>

enum { ROWS = 10, BOTTOM = ROWS - 1, NEVER = INT_MAX / 2 };

/* The operations still needed from each row of a column, with the jetpack off and on. */
typedef int column_costs[ROWS][2];

static int row_after(int row, int on)
{
    if (on)
        return row > 0 ? row - 1 : row;
    return row < BOTTOM ? row + 1 : row;
}

static void fill_table(const char *const rows[ROWS], size_t columns, column_costs *cost)
{
    for (size_t column = columns; column-- > 0;) {
        for (int row = 0; row < ROWS; row++) {
            int *cell = cost[column][row];
            if (rows[row][column] != '.') {
                cell[0] = cell[1] = NEVER;
            } else if (column == columns - 1) {
                cell[0] = cell[1] = 0;
            } else {
                int rise = cost[column + 1][row_after(row, 1)][1];
                int fall = cost[column + 1][row_after(row, 0)][0];
                cell[0] = rise + 1 < fall ? rise + 1 : fall;
                cell[1] = rise < fall ? rise : fall;
            }
        }
    }
}

int jetpack_baseline(const char *const rows[10], size_t columns, int *table, char *powered)
{
    column_costs *cost = (column_costs *)table;
    fill_table(rows, columns, cost);
    if (cost[0][BOTTOM][0] >= NEVER)
        return -1;
    int row = BOTTOM, on = 0;
    for (size_t column = 1; column < columns; column++) {
        on = cost[column][row_after(row, 1)][1] + !on < cost[column][row_after(row, 0)][0];
        row = row_after(row, on);
        powered[column - 1] = (char)on;
    }
    return cost[0][BOTTOM][0];
}
