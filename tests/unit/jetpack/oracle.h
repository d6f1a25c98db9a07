/* The rules of Jetpack once more, on plain characters, with nothing from the plugin. */
#pragma once

#include "call.h"
#include "common/rng.h"

enum { ROWS = 10, MAX_COLUMNS = 1600, MAX_TEXT = (ROWS + 1) * (MAX_COLUMNS + 1), NO_FLIGHT = -1 };

/* The first example, in parts that tests can damage. It takes 2 operations. */
#define EXAMPLE_TOP ".....XX...X\n"
#define EXAMPLE_MIDDLE                                                                             \
    "....XX...XX\n...XX...XX.\n...........\n....XXX....\n...........\n.....X.....\n....XX...X.\n"  \
    "...XX...XX.\n"
#define EXAMPLE_BOTTOM "...X...XX..\n"
#define EXAMPLE_ROWS EXAMPLE_TOP EXAMPLE_MIDDLE EXAMPLE_BOTTOM
#define EXAMPLE "11\n" EXAMPLE_ROWS

#define NINE(row) row row row row row row row row row
#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define RUN(...) call_plugin(puzzled_plugin_entry(), &(call){__VA_ARGS__})

typedef struct {
    int columns;
    char rows[ROWS][MAX_COLUMNS + 1]; /* top first */
} grid;

typedef struct {
    bool is_toggle;
    bool must_finish_off;
} rules;

/* An answer's numbers as written. */
typedef struct {
    int count;
    int pairs[MAX_COLUMNS][2];
} schedule;

/* A field of '.' and 'X' with a free start and, if `planted`, at least one flight. */
void grid_random(grid *self, rng *random, int columns, double density, bool planted);

/* Both last until their next call. */
const char *grid_text(const grid *self, bool is_toggle);
const char *schedule_text(const schedule *self);

void schedule_parse(schedule *self, const char *answer);

typedef struct {
    int fewest, fewest_waiting; /* the second among flights whose first move is off */
    int columns_reached;
} best_flights;

/* Tries every sequence of moves. */
best_flights try_everything(const grid *field, bool must_finish_off);

bool is_right(const grid *field, const schedule *answer, rules kind);
