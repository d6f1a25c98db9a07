#include "oracle.h"

#include <stdio.h>
#include <string.h>

static const char *const presses[][2] = {
    {"cross", "010/111/010"},       {"diagonal", "101/010/101"},    {"square", "111/111/111"},
    {"010/111/010", "010/111/010"}, {"110/010/001", "110/010/001"}, {"10011", "10011"},
    {"1/0/1/0/0", "1/0/1/0/0"},
};

static game classic(int rows, int columns)
{
    return (game){rows, columns, 2, .press = presses[0][0], presses[0][1]};
}

game game_of(const char *rows)
{
    game self = classic(0, (int)strcspn(rows, "/\n"));
    int count = 0;
    for (; *rows; rows++) {
        if (*rows != '/' && *rows != '\n')
            self.cells[count++] = *rows - '0';
    }
    self.rows = count / self.columns;
    return self;
}

game game_classic(rng *random, int rows, int columns)
{
    game self = classic(rows, columns);
    for (int i = 0; i < rows * columns; i++) {
        if (rng_below(random, 2))
            game_press(&self, i / columns + 1, i % columns + 1);
    }
    return self;
}

game game_variant(rng *random, int states, int max_cells)
{
    int rows = 1 + (int)rng_below(random, max_cells < 9 ? 3 : 4);
    game self = classic(rows, 1 + (int)rng_below(random, max_cells / rows));
    const char *const *press = presses[rng_below(random, sizeof presses / sizeof *presses)];
    self.press = press[0];
    self.mask = press[1];
    self.states = states;
    self.target = (int)rng_below(random, states);
    self.wrap = rng_below(random, 2);
    self.has_holes = rng_below(random, 2);
    for (int i = 0; i < self.rows * self.columns; i++)
        self.cells[i] =
            self.has_holes && !rng_below(random, 4) ? HOLE : (int)rng_below(random, states);
    return self;
}

bool game_press(game *self, int row, int column)
{
    if (row < 1 || row > self->rows || column < 1 || column > self->columns ||
        self->cells[(row - 1) * self->columns + column - 1] == HOLE)
        return false;
    int width = (int)strcspn(self->mask, "/"), height = (int)(strlen(self->mask) + 1) / (width + 1);
    bool changed[MAX_CELLS] = {false};
    for (int i = 0; self->mask[i]; i++) {
        int y = row - 1 + i / (width + 1) - height / 2,
            x = column - 1 + i % (width + 1) - width / 2;
        if (self->wrap) {
            y = (y + height * self->rows) % self->rows;
            x = (x + width * self->columns) % self->columns;
        }
        if (self->mask[i] != '1' || y < 0 || y >= self->rows || x < 0 || x >= self->columns)
            continue;
        int at = y * self->columns + x;
        if (!changed[at] && self->cells[at] != HOLE)
            self->cells[at] = (self->cells[at] + 1) % self->states;
        changed[at] = true;
    }
    return true;
}

bool game_press_grid(game *self, const char *answer)
{
    for (int row = 1; row <= self->rows; row++) {
        for (int column = 1; column <= self->columns; column++, answer++) {
            if (*answer < '0' || *answer >= '0' + self->states)
                return false;
            for (int times = *answer - '0'; times > 0; times--) {
                if (!game_press(self, row, column))
                    return false;
            }
        }
        if (*answer++ != '\n')
            return false;
    }
    return !*answer;
}

bool game_is_won(const game *self)
{
    for (int i = 0; i < self->rows * self->columns; i++) {
        if (self->cells[i] != HOLE && self->cells[i] != self->target)
            return false;
    }
    return true;
}

/* Counts through all combinations like an odometer: a digit that rolls over has undone itself. */
int game_fewest(const game *self, int *wins)
{
    game now = *self;
    int times[MAX_CELLS] = {0}, count = self->rows * self->columns, total = 0, best = -1;
    *wins = 0;
    for (int digit = 0; digit < count;) {
        if (game_is_won(&now) && (++*wins == 1 || total < best))
            best = total;
        for (digit = 0; digit < count; digit++) {
            if (!game_press(&now, digit / now.columns + 1, digit % now.columns + 1))
                continue;
            total++;
            if (++times[digit] < now.states)
                break;
            total -= now.states;
            times[digit] = 0;
        }
    }
    return best;
}

static int distance(const game *self, const uint32_t *weights)
{
    int sum = 0;
    for (int i = 0; i < self->rows * self->columns; i++) {
        if (self->cells[i] != HOLE)
            sum += (int)weights[i] * (self->states + self->cells[i] - self->target);
    }
    return sum % self->states;
}

bool game_is_proven_lost(const game *self, const uint32_t *weights)
{
    game now = *self;
    for (int i = 0; i < self->rows * self->columns; i++) {
        game_press(&now, i / now.columns + 1, i % now.columns + 1);
        if (distance(&now, weights) != distance(self, weights))
            return false;
    }
    return distance(self, weights) != 0;
}

const char *game_text(const game *self)
{
    static char text[MAX_TEXT];
    char *at = text + sprintf(text, "%d %d\n", self->rows, self->columns);
    for (int i = 0; i < self->rows * self->columns; i++) {
        *at++ = (char)(self->cells[i] == HOLE ? '#' : '0' + self->cells[i]);
        if ((i + 1) % self->columns == 0)
            *at++ = '\n';
    }
    *at = '\0';
    return text;
}

const char *const *game_options(const game *self, const char *goal)
{
    static const char *const numbers[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10"};
    static const char *options[] = {"goal", "",      "states", "",     "target", "",  "wrap",
                                    "",     "press", "",       "hole", "#",      NULL};
    options[1] = goal;
    options[3] = numbers[self->states];
    options[5] = numbers[self->target];
    options[7] = self->wrap ? "true" : "false";
    options[9] = self->press;
    options[10] = self->has_holes ? "hole" : NULL;
    return options;
}
