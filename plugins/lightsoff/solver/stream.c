#include "stream.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROUND_PATTERNS = 16,
    BAND_ROWS = 8, /* so that every band but the last is whole words */
};

/* Some members of the basis, by their places in it in rising order. */
typedef struct selection {
    uint32_t count;
    uint32_t places[WALSH_MAX_PATTERNS];
} selection;

static void skip_quiet(chaser *plan, const selection *chosen, uint32_t index)
{
    if (index == 0)
        chaser_first_quiet(plan);
    for (uint32_t at = index ? chosen->places[index - 1] : 0; at < chosen->places[index]; at++)
        chaser_next_quiet(plan);
}

/* Returns false if the search must end. */
static bool feed_transform(stream *self, search *run, const uint8_t *solution,
                           const selection *chosen)
{
    const size_t stride = bitmap_stride(self->board->columns);
    const size_t band_size = whole_blocks(BAND_ROWS * stride + BITMAP_PADDING);
    const size_t share = band_size + chaser_fork_size(self->plan);
    uint8_t *memory = search_need(run, blocks_new(chosen->count * share));
    if (!memory)
        return false;
    chase forks[WALSH_MAX_PATTERNS];
    const uint8_t *bands[WALSH_MAX_PATTERNS];
    for (uint32_t i = 0; i < chosen->count; i++) {
        skip_quiet(self->plan, chosen, i);
        bands[i] = memory + i * share;
        forks[i] = chaser_fork_quiet(self->plan, memory + i * share + band_size);
    }

    walsh_begin(self->transform, chosen->count);
    for (uint32_t top = 0; top < self->board->rows && !search_is_over(run); top += BAND_ROWS) {
        const uint32_t left = self->board->rows - top, rows = left < BAND_ROWS ? left : BAND_ROWS;
        for (uint32_t i = 0; i < chosen->count; i++) {
            run->cpu->chase_down(&forks[i], NULL, false, rows, memory + i * share);
            memset(memory + i * share + rows * stride, 0, sizeof(uint64_t));
        }
        walsh_add(self->transform, run, solution + top * stride, bands, rows * stride);
    }
    free(memory);
    return !search_is_over(run);
}

/* Makes a solution plus some of the chosen patterns the best. */
static void combine(stream *self, search *run, const uint8_t *solution, const selection *chosen,
                    uint64_t combination)
{
    chaser_adopt(self->plan, solution);
    for (uint32_t i = 0; i < chosen->count; i++) {
        skip_quiet(self->plan, chosen, i);
        if (combination >> i & 1)
            chaser_add_quiet(self->plan);
    }
    search_set_weight(
        run, &self->space,
        chaser_write_solution(self->plan, self->board, self->invert, self->space.best));
}

static uint64_t least_work(const stream *self, uint32_t pattern_count)
{
    return walsh_least_work(pattern_count, bitmap_size(self->board->rows, self->board->columns));
}

/* Every subset of that size is equally likely. */
static selection select_patterns(const stream *self, search *run, uint32_t count)
{
    const uint32_t nullity = chaser_nullity(self->plan);
    selection chosen = {0};
    for (uint32_t place = 0; place < nullity; place++)
        if (rng_below(&run->random, nullity - place) < count - chosen.count)
            chosen.places[chosen.count++] = place;
    return chosen;
}

static selection select_all(const stream *self)
{
    selection chosen = {chaser_nullity(self->plan)};
    for (uint32_t place = 0; place < chosen.count; place++)
        chosen.places[place] = place;
    return chosen;
}

static void take(search_space *space, search *run, walsh_choice choice)
{
    stream *self = (stream *)space;
    const selection all = select_all(self);
    if (space->first_weight - choice.gain <= space->weight)
        combine(self, run, space->first, &all, choice.combination);
}

static bool exhaust(search_space *space, search *run, uint64_t budget)
{
    stream *self = (stream *)space;
    const uint32_t nullity = chaser_nullity(self->plan);
    search_expect(run, space, least_work(self, nullity));
    if (budget < least_work(self, nullity))
        return false;
    const selection all = select_all(self);
    return feed_transform(self, run, space->first, &all) && walsh_work(self->transform) <= budget &&
           walsh_prove(self->transform, run, space, take);
}

static bool improve(search_space *space, search *run, uint64_t until)
{
    stream *self = (stream *)space;
    while (run->work + least_work(self, ROUND_PATTERNS) <= until && !search_is_over(run)) {
        const selection chosen = select_patterns(self, run, ROUND_PATTERNS);
        if (!feed_transform(self, run, space->best, &chosen))
            break;
        const walsh_choice choice = walsh_choose(self->transform, run);
        if (choice.gain)
            combine(self, run, space->best, &chosen, choice.combination);
    }
    return run->steps == 0;
}

const search_space stream_space = {.exhaust = exhaust, .improve = improve};
