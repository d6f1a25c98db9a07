#include "oracle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int next_row(int row, bool on)
{
    row += on ? -1 : 1;
    return row < 0 ? 0 : row >= ROWS ? ROWS - 1 : row;
}

void grid_random(grid *self, rng *random, int columns, double density, bool planted)
{
    memset(self, 0, sizeof *self);
    self->columns = columns;
    int path = ROWS - 1;
    bool on = false;
    for (int column = 0; column < columns; column++) {
        for (int row = 0; row < ROWS; row++)
            self->rows[row][column] = rng_chance(random, density) ? 'X' : '.';
        if (planted || column == 0)
            self->rows[path][column] = '.';
        on ^= rng_chance(random, 0.4);
        path = next_row(path, on);
    }
}

const char *grid_text(const grid *self, bool is_toggle)
{
    static char text[MAX_TEXT];
    char *at = text + sprintf(text, "%d\n", self->columns);
    for (int row = 0; row < ROWS; row++)
        at += sprintf(at, "%s\n", self->rows[row]);
    for (at = text; is_toggle && (at = strchr(at, 'X'));)
        *at = '#';
    return text;
}

const char *schedule_text(const schedule *self)
{
    static char text[MAX_TEXT];
    char *at = text + sprintf(text, "%d\n", self->count);
    for (int i = 0; i < self->count; i++)
        at += sprintf(at, "%d %d\n", self->pairs[i][0], self->pairs[i][1]);
    return text;
}

void schedule_parse(schedule *self, const char *answer)
{
    char *at;
    self->count = (int)strtol(answer, &at, 10);
    for (int i = 0; i < 2 * self->count; i++)
        self->pairs[i / 2][i % 2] = (int)strtol(at, &at, 10);
}

static int columns_flown(const grid *field, const bool *on)
{
    int column = 1;
    for (int row = ROWS - 1; column < field->columns; column++) {
        row = next_row(row, on[column - 1]);
        if (field->rows[row][column] != '.')
            break;
    }
    return column;
}

static bool arrives(const grid *field, const bool *on, bool must_finish_off)
{
    int n = field->columns;
    return columns_flown(field, on) == n && !(must_finish_off && n > 1 && on[n - 2]);
}

static void keep_least(int *least, int count)
{
    if (*least == NO_FLIGHT || count < *least)
        *least = count;
}

best_flights try_everything(const grid *field, bool must_finish_off)
{
    best_flights best = {NO_FLIGHT, NO_FLIGHT, 0};
    for (unsigned moves = 0; moves < 1U << (field->columns - 1); moves++) {
        bool on[32] = {0};
        for (int i = 0; i < field->columns; i++)
            on[i] = moves >> i & 1;
        int flown = columns_flown(field, on);
        if (flown > best.columns_reached)
            best.columns_reached = flown;
        if (!arrives(field, on, must_finish_off))
            continue;
        int operations = __builtin_popcount(moves & ~(moves << 1));
        keep_least(&best.fewest, operations);
        if (!on[0])
            keep_least(&best.fewest_waiting, operations);
    }
    return best;
}

static bool is_well_formed(const schedule *answer, int n, rules kind)
{
    for (int i = 0; i < answer->count; i++) {
        int p = answer->pairs[i][0], q = answer->pairs[i][1];
        bool is_last = i + 1 == answer->count;
        int next = is_last ? 0 : answer->pairs[i + 1][0];
        bool as_coci = 0 <= p && p < n && q >= 1 && (is_last || p + q <= next);
        bool as_toggle = 1 <= p && p < q && q <= n - kind.must_finish_off && (is_last || q < next);
        if (!(kind.is_toggle ? as_toggle : as_coci))
            return false;
    }
    return true;
}

bool is_right(const grid *field, const schedule *answer, rules kind)
{
    if (!is_well_formed(answer, field->columns, kind))
        return false;
    bool on[MAX_COLUMNS] = {0};
    for (int i = 0; i < answer->count; i++) {
        int p = answer->pairs[i][0], q = answer->pairs[i][1];
        int from = kind.is_toggle ? p - 1 : p, until = kind.is_toggle ? q - 1 : p + q;
        for (int move = from; move < until && move < field->columns; move++)
            on[move] = true;
    }
    return arrives(field, on, kind.must_finish_off);
}
