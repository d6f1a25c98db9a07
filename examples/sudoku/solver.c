/*
 * Sudoku makes two kinds of demand: each cell needs a digit, and each unit (a row, a column or a
 * box) needs a place for each digit. The search always takes the demand with the fewest ways to
 * meet it, and tries each. So a demand with one way is a forced move, one with none is a dead end,
 * and it guesses only when it must.
 */
#include "solver.h"

#include <puzzled/kit.h>

enum { UNITS = 3 * SIDE, ALL_DIGITS = 0x3fe }; /* in a set of digits, bit d stands for d */

typedef struct position {
    grid grid;
    uint16_t used[UNITS]; /* the digits in each row, then column, then box */
} position;

/* The ways to meet one demand. */
typedef struct ways {
    int count;
    uint8_t cell[SIDE], digit[SIDE];
} ways;

static int box_of(int cell)
{
    return cell / 27 * 3 + cell % SIDE / 3;
}

static int cell_in(int unit, int index)
{
    int number = unit % SIDE;
    if (unit < SIDE)
        return number * SIDE + index;
    if (unit < 2 * SIDE)
        return index * SIDE + number;
    return (number / 3 * 3 + index / 3) * SIDE + number % 3 * 3 + index % 3;
}

static unsigned candidates(const position *self, int cell)
{
    if (self->grid.cells[cell])
        return 0;
    return ALL_DIGITS & ~(self->used[cell / SIDE] | self->used[SIDE + cell % SIDE] |
                          self->used[2 * SIDE + box_of(cell)]);
}

static void put(position *self, int cell, int digit)
{
    self->grid.cells[cell] = (uint8_t)digit;
    self->used[cell / SIDE] |= 1U << digit;
    self->used[SIDE + cell % SIDE] |= 1U << digit;
    self->used[2 * SIDE + box_of(cell)] |= 1U << digit;
}

/* Returns the first clue that cannot be put, or -1. */
static int put_clues(position *self, const grid *puzzle)
{
    *self = (position){0};
    for (int cell = 0; cell < CELLS; cell++) {
        int digit = puzzle->cells[cell];
        if (digit && !(candidates(self, cell) >> digit & 1))
            return cell;
        if (digit)
            put(self, cell, digit);
    }
    return -1;
}

int find_clash(const grid *puzzle)
{
    position scratch;
    return put_clues(&scratch, puzzle);
}

static void add_way(ways *self, int cell, int digit)
{
    self->cell[self->count] = (uint8_t)cell;
    self->digit[self->count++] = (uint8_t)digit;
}

static ways digits_for(int cell, unsigned digits)
{
    ways found = {0};
    for (int digit = 1; digit <= SIDE; digit++)
        if (digits >> digit & 1)
            add_way(&found, cell, digit);
    return found;
}

static ways places_for(int digit, int unit, const unsigned digits[CELLS])
{
    ways found = {0};
    for (int i = 0; i < SIDE; i++)
        if (digits[cell_in(unit, i)] >> digit & 1)
            add_way(&found, cell_in(unit, i), digit);
    return found;
}

/* A count above SIDE means that no demand is left. */
static ways tightest_demand(const position *self)
{
    ways best = {.count = SIDE + 1};
    unsigned digits[CELLS] = {0};
    for (int cell = 0; cell < CELLS && best.count > 1; cell++) {
        digits[cell] = candidates(self, cell);
        if (!self->grid.cells[cell] && __builtin_popcount(digits[cell]) < best.count)
            best = digits_for(cell, digits[cell]);
    }
    for (int unit = 0; unit < UNITS && best.count > 1; unit++) {
        for (int digit = 1; digit <= SIDE; digit++) {
            if (self->used[unit] >> digit & 1)
                continue;
            ways places = places_for(digit, unit, digits);
            if (places.count < best.count)
                best = places;
        }
    }
    return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level fills a cell, so there are at most 81 */
static void explore(search *self, const position *from)
{
    ways next = tightest_demand(from);
    if (next.count > SIDE) {
        if (self->solutions++ == 0)
            self->first = from->grid;
        return;
    }
    self->stopped = self->should_stop(self->context);
    for (int i = 0; i < next.count && self->solutions < 2 && !self->stopped; i++) {
        position after = *from;
        put(&after, next.cell[i], next.digit[i]);
        explore(self, &after);
    }
}

void search_run(search *self, const grid *puzzle)
{
    position start;
    self->solutions = 0;
    self->stopped = false;
    if (put_clues(&start, puzzle) < 0)
        explore(self, &start);
}

/* The numbers below `count`, in a random order. */
static void shuffle(int *numbers, uint32_t count, puzzled_random *random)
{
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = (int)i;
    puzzled_random_shuffle(random, numbers, count);
}

bool search_invent(search *self, uint64_t seed, int clues, grid *puzzle)
{
    /* The three boxes on the diagonal share no unit, and can always be completed. */
    int order[CELLS];
    puzzled_random random = {seed};
    *puzzle = (grid){0};
    for (int box = 0; box < SIDE; box += 4) {
        shuffle(order, SIDE, &random);
        for (int i = 0; i < SIDE; i++)
            puzzle->cells[cell_in(2 * SIDE + box, i)] = (uint8_t)(order[i] + 1);
    }
    search_run(self, puzzle);
    *puzzle = self->first;

    shuffle(order, CELLS, &random);
    for (int i = 0, left = CELLS; i < CELLS && left > clues && !self->stopped; i++) {
        grid fewer = *puzzle;
        fewer.cells[order[i]] = 0;
        search_run(self, &fewer);
        if (self->solutions == 1) {
            *puzzle = fewer;
            left--;
        }
    }
    return !self->stopped;
}
