/* Every field is scattered around a hidden flight.
 *
 * For steps=N that flight has N operations, and obstacles are then added until no other has fewer:
 * find the best flight, block it where it leaves the hidden one, and repeat. Two flights through
 * the same cells are the same flight, so a better one always has a cell to block, and this ends. */
#include "jetpack/generate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/option.h"
#include "common/rng.h"
#include "common/try.h"
#include "jetpack/output.h"

enum {
    DEFAULT_COLUMNS = 30,
    /* Stretches of three moves on average carry the flight over the field's whole height. */
    MEAN_STRETCH = 3,
    /* Of the cells where a better flight strays, one in this many is blocked in a round. */
    BLOCKED_SHARE = 8,
};

/* A column with random obstacles, but none at this height. */
static uint16_t scatter(rng *random, int height, double density)
{
    double chance = density * FIELD_ROWS / (FIELD_ROWS - 1);
    unsigned mask = 1U << height;
    for (int row = 0; row < FIELD_ROWS; row++)
        mask |= (unsigned)!rng_chance(random, chance) << row;
    return (uint16_t)mask;
}

void generate_field(uint16_t *open, size_t columns, int start, double density, uint64_t seed)
{
    rng random = {seed};
    int height = start;
    bool powered = false;
    for (size_t column = 0; column < columns; column++) {
        open[column] = scatter(&random, height, density);
        powered ^= rng_below(&random, MEAN_STRETCH) == 0;
        if (column == 0 || column + 2 == columns)
            powered = false;
        height = powered ? height_above(height) : height_below(height);
    }
}

/* The jetpack may switch before any move but the first, so there are columns - 2 places. */
static size_t count_places(size_t columns)
{
    return columns > 2 ? columns - 2 : 0;
}

/* Draws a flight of exactly `steps` operations. Each place is taken with the chance wanted / left,
 * which takes exactly as many as are wanted. */
static void draw_flight(rng *random, const field *course, size_t steps, uint8_t *heights)
{
    size_t wanted = 2 * steps, left = count_places(course->columns);
    bool powered = false;
    heights[0] = (uint8_t)course->start.height;
    for (size_t move = 0; move + 1 < course->columns; move++) {
        if (move > 0 && rng_below(random, (uint32_t)left--) < wanted) {
            wanted--;
            powered = !powered;
        }
        heights[move + 1] = (uint8_t)(powered ? height_above : height_below)(heights[move]);
    }
}

static void block_flight(rng *random, const field *course, const flight *route,
                         const uint8_t *hidden, uint16_t *open)
{
    int height = course->start.height;
    size_t switches = 0;
    for (size_t column = 1; column < course->columns; column++) {
        switches += switches < 2 * route->operations && route->switches[switches] == column - 1;
        height = switches % 2 ? height_above(height) : height_below(height);
        if (height != hidden[column] && rng_below(random, BLOCKED_SHARE) == 0)
            open[column] &= (uint16_t) ~(1U << height);
    }
}

static puzzled_outcome tighten(const puzzled_job *job, pilot *solver, const field *course,
                               uint16_t *open, double density, size_t steps, uint8_t *hidden)
{
    rng random = {job->seed};
    draw_flight(&random, course, steps, hidden);
    for (size_t column = 0; column < course->columns; column++)
        open[column] = scatter(&random, hidden[column], density);
    for (;;) {
        flight best;
        if (!pilot_fly(solver, course, FINISH_ANY, LAUNCH_IF_BETTER, &best))
            return PUZZLED_OUT_OF_MEMORY;
        if (best.operations == steps)
            return PUZZLED_OK;
        if (job->host->should_stop(job))
            return PUZZLED_STOPPED;
        block_flight(&random, course, &best, hidden, open);
    }
}

static puzzled_outcome fill(const puzzled_job *job, pilot *solver, const field *course,
                            uint16_t *open)
{
    double density = 0;
    uint64_t steps = 0, highest = 0;
    TRY(option_number(job, "density", 0, 1, &density));
    TRY(option_range(job, "steps", &steps, &highest));
    if (!job->host->option(job, "steps")) {
        generate_field(open, course->columns, course->start.height, density, job->seed);
        return PUZZLED_OK;
    }
    size_t most = count_places(course->columns) / 2;
    if (steps > most)
        return job->host->fail(job, PUZZLED_GAVE_UP,
                               "a field of %zu columns has room for at most %zu operations, not "
                               "%" PRIu64 "; ask for more columns",
                               course->columns, most, steps);
    /* Not the stream that draws the field, which would tie the two together. */
    rng random = {~job->seed};
    steps += rng_below(&random, (uint32_t)(MIN(highest, most) - steps + 1));
    uint8_t *hidden = malloc(course->columns);
    if (!hidden)
        return PUZZLED_OUT_OF_MEMORY;
    puzzled_outcome outcome = tighten(job, solver, course, open, density, steps, hidden);
    free(hidden);
    return outcome;
}

static puzzled_outcome report_minimum(const puzzled_job *job, pilot *solver, const field *course,
                                      format_id output)
{
    finish ending;
    flight best;
    TRY(format_finish(job, output, output, &ending));
    if (!pilot_fly(solver, course, ending, LAUNCH_IF_BETTER, &best))
        return PUZZLED_OUT_OF_MEMORY;
    job->host->set_steps(job, best.operations);
    job->host->set_optimal(job, true);
    return PUZZLED_OK;
}

puzzled_outcome generate_job(const puzzled_job *job, pilot *solver)
{
    uint64_t columns = DEFAULT_COLUMNS;
    field course = {0};
    TRY(option_integer(job, "columns", 1, UINT64_MAX, &columns));
    if (columns > FIELD_MAX_COLUMNS)
        return job->host->fail(job, PUZZLED_TOO_LARGE, FIELD_TOO_WIDE);
    TRY(format_start(job, &course.start));
    if (course.start.column || course.start.is_on)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "generate makes a whole flight's field, so it takes neither "
                               "start_column nor start_on");
    format_id output = format_named(job->output_format, FORMAT_COCI);
    TRY(output_begin(job, output, columns));

    uint16_t *open = malloc(columns * sizeof *open);
    if (!open)
        return PUZZLED_OUT_OF_MEMORY;
    course.columns = columns;
    course.open = open;
    puzzled_outcome outcome = fill(job, solver, &course, open);
    if (outcome == PUZZLED_OK)
        outcome = report_minimum(job, solver, &course, output);
    if (outcome == PUZZLED_OK)
        outcome = output_field(job, output, &course);
    free(open);
    return outcome;
}
