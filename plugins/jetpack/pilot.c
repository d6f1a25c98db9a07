#include "jetpack/pilot.h"

#include <stdlib.h>
#include <string.h>

#include "common/scratch.h"
#include "jetpack/sweep.h"

/* A step table packs, for each height, 6 bits that say where the next height's 6 bits start. A
 * shift looks at only 6 bits of its count, so following the plan is one shift for each column, with
 * no load that waits for the height, and no branch. */
enum { STEP_BITS = 6, STEP_PLACE = 0x3F, CEILING_PLACE = FIELD_CEILING * STEP_BITS };

/* The moves that are followed at a time, and the switches that are listed without counting them. */
enum { WORD_BITS = 64, USUAL_SWITCHES = 16 };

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
            int next = rises >> height & 1 ? height_above(height) : height_below(height);
            uint64_t step = (uint64_t)next * STEP_BITS;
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

/* Takes the places before and after each of 64 moves, and sets a bit for each that is powered: it
 * rises, or it ends at the ceiling. */
static inline uint64_t find_powered_portable(const uint8_t *places)
{
    uint64_t on = 0;
    for (int i = 0; i < WORD_BITS; i++) {
        int from = places[i] & STEP_PLACE, to = places[i + 1] & STEP_PLACE;
        on |= (uint64_t)(to > from || to == CEILING_PLACE) << i;
    }
    return on;
}

/* Lists the moves at which the jetpack switches. The plan ends with a move that is off,
 * and the list has room for USUAL_SWITCHES more. */
__attribute__((always_inline)) static inline void
follow(const pilot *self, const uint16_t *rises, size_t moves, player start, uint32_t *switches,
       uint64_t (*find_powered)(const uint8_t *places))
{
    enum { PART = 16 * WORD_BITS };
    uint8_t places[PART + 1 + WORD_BITS];
    uint64_t place = (uint64_t)start.height * STEP_BITS, was_on = 0;
    for (size_t first = start.column; first < moves; first += PART) {
        size_t count = moves - first < PART ? moves - first : PART;
        places[0] = (uint8_t)place;
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++) {
            place = self->steps[rises[first + i]] >> (place & STEP_PLACE);
            places[i + 1] = (uint8_t)place;
        }
        memset(places + count + 1, 0, WORD_BITS);
        for (size_t i = 0; i < count; i += WORD_BITS) {
            uint64_t on = find_powered(places + i), changes = on ^ (on << 1 | was_on);
            uint32_t *end = switches + __builtin_popcountll(changes), move = (uint32_t)(first + i);
            do {
#pragma GCC unroll 16
                for (int k = 0; k < USUAL_SWITCHES; k++, changes &= changes - 1)
                    *switches++ = move + (uint32_t)__builtin_ctzll(changes | 1ULL << 63);
            } while (changes);
            switches = end;
            was_on = on >> (WORD_BITS - 1);
        }
    }
}

#if CPU_X86
#include <immintrin.h>

CPU_TARGET_AVX2 static inline uint64_t find_powered_avx2(const uint8_t *places)
{
    uint64_t on = 0;
    for (int i = 0; i < WORD_BITS; i += sizeof(__m256i)) {
        __m256i from =
            _mm256_loadu_si256((const void *)(places + i)) & _mm256_set1_epi8(STEP_PLACE);
        __m256i to =
            _mm256_loadu_si256((const void *)(places + i + 1)) & _mm256_set1_epi8(STEP_PLACE);
        __m256i is_on =
            _mm256_cmpgt_epi8(to, _mm256_min_epu8(from, _mm256_set1_epi8(CEILING_PLACE - 1)));
        on |= (uint64_t)(uint32_t)_mm256_movemask_epi8(is_on) << i;
    }
    return on;
}

CPU_TARGET_AVX2 static void follow_avx2(const pilot *self, const uint16_t *rises, size_t moves,
                                        player start, uint32_t *switches)
{
    follow(self, rises, moves, start, switches, find_powered_avx2);
}
#endif

static void follow_plan(const pilot *self, const uint16_t *rises, size_t moves, player start,
                        uint32_t *switches)
{
#if CPU_X86
    if (self->level >= CPU_AVX2) {
        follow_avx2(self, rises, moves, start, switches);
        return;
    }
#endif
    follow(self, rises, moves, start, switches, find_powered_portable);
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

    uint32_t *switches = scratch_reserve(
        &self->switches, (2 * result->operations + USUAL_SWITCHES) * sizeof *switches);
    if (!switches)
        return false;
    rises[from.column] = (uint16_t)(fire << from.height);
    rises[last] = 0;
    follow_plan(self, rises, course->columns, from, switches);
    result->switches = switches;
    return true;
}
