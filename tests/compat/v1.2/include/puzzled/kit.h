/*
 * The puzzled kit: the plumbing of a grid solver, for C99 or C++11 and later. It reads a grid as
 * people write one, turns options into typed values, and draws seeded random numbers.
 *
 * It is a static library, and a plugin may do without it. In CMake, link puzzled::kit. Otherwise:
 *
 *     cc -shared -fPIC NAME.c $(pkg-config --cflags --libs puzzled-kit) -o NAME.so
 *
 * A function that returns anything but PUZZLED_OK has already told the host why, so its caller only
 * passes the outcome on. The kit allocates nothing, so there is nothing to free. Like the host's
 * own functions, those that use a job belong to the thread that the host called. Numbers are
 * read with a decimal point, whatever the locale.
 */
#ifndef PUZZLED_KIT_H
#define PUZZLED_KIT_H

#include <puzzled/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns a step's outcome from the calling function, unless it is PUZZLED_OK. */
#define PUZZLED_TRY(step)                                                                          \
    do {                                                                                           \
        puzzled_outcome puzzled_outcome_of_step = (step);                                          \
        if (puzzled_outcome_of_step != PUZZLED_OK)                                                 \
            return puzzled_outcome_of_step;                                                        \
    } while (0)

/* ---- Grids ---- */

/* What a grid may be made of. Any field may be left zero. Later versions only append fields, so
 * name the ones that you set, or start from all zeros. */
typedef struct puzzled_grid_style {
    /* The cells' symbols, one character each and at most 64. A cell's value is the place of its
     * symbol here, from 0. A blank and , ; / | [ ] " cannot be symbols. If it is NULL, cells are
     * whole numbers, any that an int holds, with separators between them. */
    const char *symbols;
    /* With symbols: characters that people draw between cells, such as "|-+". They are skipped, and
     * cells may then stand in groups, as in "53. | .7. | ...". */
    const char *decoration;
    /* The size that the grid must have, or 0 for any. If both are given, the cells may also
     * stand in one line, or be wrapped anywhere. */
    size_t rows, columns;
} puzzled_grid_style;

/* A grid that has been read. It borrows its job and its style, which must outlive it. */
typedef struct puzzled_grid {
    size_t rows, columns;
    bool one_line; /* all of its cells stood in one row, which the style's size has divided */

    /* Private. */
    const puzzled_job *job;
    puzzled_input input;
    const puzzled_grid_style *style;
} puzzled_grid;

/* Reads all of the job's puzzle or answer as one grid, and puts its values into `cells`, row by
 * row. A grid of more than `capacity` cells is PUZZLED_TOO_LARGE.
 *
 * It takes a row on each line, with or without separators; rows on one line, as in 110/011; nested
 * lists as Python, NumPy or MATLAB print them; and Markdown tables. It skips a code fence and,
 * with a warning, titles, margins and headings that count up. An empty cell is never a value.
 * Anything else is PUZZLED_INVALID_INPUT, with its line and column. */
puzzled_outcome puzzled_grid_read(puzzled_grid *grid, const puzzled_job *job, puzzled_input input,
                                  const puzzled_grid_style *style, int *cells, size_t capacity);

/* Like the host's fail_at, about the place in the text of cells[index]. Returns `outcome`. */
puzzled_outcome puzzled_grid_fail(const puzzled_grid *grid, size_t index, puzzled_outcome outcome,
                                  const char *format, ...) PUZZLED_PRINTF(4);

/* ---- Options ----
 *
 * Each reads the value that the client gave, or else the option's default. With neither, *value
 * stays as it was. A bad value is PUZZLED_INVALID_INPUT, with a message that says what is allowed.
 */

/* A whole number from `least` to `most`. */
puzzled_outcome puzzled_option_integer(const puzzled_job *job, const char *name, int64_t least,
                                       int64_t most, int64_t *value);

/* A number from `least` to `most`, such as 0.3. */
puzzled_outcome puzzled_option_number(const puzzled_job *job, const char *name, double least,
                                      double most, double *value);

/* "true" or "false". */
puzzled_outcome puzzled_option_boolean(const puzzled_job *job, const char *name, bool *value);

/* One of `choices`, which end with NULL. *value is its index. */
puzzled_outcome puzzled_option_choice(const puzzled_job *job, const char *name,
                                      const char *const *choices, int *value);

/* ---- Random numbers ----
 *
 * Start with `puzzled_random random = {job->seed};`. Every seed is good, and gives the same numbers
 * on every machine and in every version of the kit. They are not fit for secrets. */

typedef struct puzzled_random {
    uint64_t state;
} puzzled_random;

/* From 0 to bound - 1. The bound is at least 1. */
uint32_t puzzled_random_below(puzzled_random *random, uint32_t bound);

/* Never true for a probability of 0, and always for 1. */
bool puzzled_random_chance(puzzled_random *random, double probability);

/* Puts the numbers into a random order. */
void puzzled_random_shuffle(puzzled_random *random, int *numbers, uint32_t count);

#ifdef __cplusplus
}
#endif

#endif
