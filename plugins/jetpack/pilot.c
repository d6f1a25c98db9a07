#include "jetpack/pilot.h"

#include <stdlib.h>

#include "common/scratch.h"
#include "jetpack/sweep.h"

/* A step table packs, for each height, 6 bits: where the next height's 6 bits start, which is an
 * even number, plus 1 if the move is powered. Following the plan is then a shift and a mask for
 * each column, with no load that waits for the height, and no branch. */
enum { STEP_BITS = 6, STEP_PLACE = 0x3E, WORD_BITS = 64 };

struct pilot {
    cpu_level level;
    scratch rises, switches;
    uint64_t steps[FIELD_ALL_ROWS + 1]; /* by a column's mask of rises */
};

pilot *pilot_new(cpu_level level)
{
    pilot *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->level = level;
    for (unsigned rises = 0; rises <= FIELD_ALL_ROWS; rises++) {
        for (int height = 0; height < FIELD_ROWS; height++) {
            uint64_t step = rises >> height & 1 ? height_above(height) * STEP_BITS + 1
                                                : height_below(height) * STEP_BITS;
            self->steps[rises] |= step << height * STEP_BITS;
        }
    }
    return self;
}

void pilot_destroy(pilot *self)
{
    if (!self)
        return;
    scratch_release(&self->rises);
    scratch_release(&self->switches);
    free(self);
}

/* Lists the moves at which the jetpack switches. The plan ends with a move that is off. */
static void follow(const pilot *self, const uint16_t *rises, size_t moves, player start,
                   uint32_t *switches)
{
    uint64_t place = (uint64_t)start.height * STEP_BITS, was_on = 0;
    for (size_t first = start.column; first < moves; first += WORD_BITS) {
        size_t count = moves - first < WORD_BITS ? moves - first : WORD_BITS;
        uint64_t on = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++) {
            uint64_t step = self->steps[rises[first + i]] >> place;
            place = step & STEP_PLACE;
            on = on >> 1 | step << (WORD_BITS - 1);
        }
        on >>= WORD_BITS - count;
        for (uint64_t changes = on ^ (on << 1 | was_on); changes; changes &= changes - 1)
            *switches++ = (uint32_t)first + (uint32_t)__builtin_ctzll(changes);
        was_on = on >> (WORD_BITS - 1);
    }
}

static size_t first_wall(const field *course)
{
    size_t column = course->start.column + 1;
    for (unsigned heights = 1U << course->start.height; column < course->columns; column++) {
        heights = heights_after(heights) & course->open[column];
        if (!heights)
            break;
    }
    return column;
}

static scores arrival(unsigned open, finish ending)
{
    scores last;
    for (int height = 0; height < FIELD_ROWS; height++) {
        last.off[height] = (open >> height & 1) * SCORE_PERFECT;
        last.on[height] = ending == FINISH_ANY ? last.off[height] : 0;
    }
    return last;
}

bool pilot_fly(pilot *self, const field *course, finish ending, launch start, flight *result)
{
    const player from = course->start;
    size_t last = course->columns - 1, next = from.column + 1;
    *result = (flight){.exists = true};
    if (last == from.column)
        return true;
    uint16_t *rises = scratch_reserve(&self->rises, course->columns * sizeof *rises);
    if (!rises)
        return false;

    /* The sweep stops one column short, where it gives the scores of both first moves. */
    scores second = arrival(course->open[last], ending);
    sweep_back(&second, course->open + next, last - next, rises + next, self->level);
    uint32_t above = second.on[height_above(from.height)];
    uint32_t firing = above ? above - !from.is_on : 0,
             waiting = second.off[height_below(from.height)];
    if (!firing && !waiting) {
        *result = (flight){.wall = first_wall(course)};
        return true;
    }
    bool fire = start == LAUNCH_IF_FORCED ? !waiting : firing > waiting;
    result->steps = SCORE_PERFECT - (fire ? firing : waiting);
    result->operations = result->steps + (fire && from.is_on);
    result->fewest = SCORE_PERFECT - (firing > waiting ? firing : waiting);

    uint32_t *switches =
        scratch_reserve(&self->switches, 2 * result->operations * sizeof *switches);
    if (!switches)
        return false;
    rises[from.column] = (uint16_t)(fire << from.height);
    rises[last] = 0;
    follow(self, rises, course->columns, from, switches);
    result->switches = switches;
    return true;
}
