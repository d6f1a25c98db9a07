#include "walsh.h"

#include "crew.h"
#include "transpose.h"

#include <stdlib.h>
#include <string.h>

enum {
    TASK_WORK = 1 << 16,
    FIRST_SLOT_BITS = 11,
    MOST_KEPT_SLOT_BITS = 17,
};

struct walsh {
    lane_signs lanes;
    uint32_t pattern_count;

    /* Cells with the same signature make one term. Quiet patterns are full of symmetries and
     * repeats, so that leaves far fewer terms than cells. */
    walsh_term *terms; /* room for half as many as there are slots */
    size_t count;
    uint32_t *slots; /* a hash table of places in `terms`, counting from 1 */
    unsigned slot_bits;
    unsigned allocated_bits;
};

walsh *walsh_new(void)
{
    walsh *self = blocks_new(sizeof *self);
    if (!self)
        return NULL;
    for (int negated = 0; negated < 2; negated++)
        for (unsigned signature = 0; signature < TILE_LANES; signature++)
            for (unsigned lane = 0; lane < TILE_LANES; lane++)
                self->lanes.signs[negated][signature][lane] =
                    __builtin_parity(signature & lane) == negated ? 1 : -1;
    return self;
}

static void release_terms(walsh *self)
{
    free(self->terms);
    free(self->slots);
    self->terms = NULL;
    self->slots = NULL;
    self->allocated_bits = 0;
}

void walsh_destroy(walsh *self)
{
    if (self)
        release_terms(self);
    free(self);
}

void walsh_trim(walsh *self)
{
    if (self->allocated_bits > MOST_KEPT_SLOT_BITS)
        release_terms(self);
}

uint64_t walsh_least_work(uint32_t pattern_count, size_t size)
{
    if (pattern_count > WALSH_MAX_PATTERNS)
        return UINT64_MAX;
    return size * WALSH_WORK_PER_BYTE + tile_count(pattern_count) * TILE_LEAST_WORK;
}

void walsh_begin(walsh *self, uint32_t pattern_count)
{
    self->pattern_count = pattern_count;
    self->count = 0;
    self->slot_bits = 0;
}

static uint32_t *find_slot(const walsh *self, uint64_t signature)
{
    const size_t last = ((size_t)1 << self->slot_bits) - 1;
    size_t at = signature * UINT64_C(0x9e3779b97f4a7c15) >> (64 - self->slot_bits);
    while (self->slots[at] && self->terms[self->slots[at] - 1].signature != signature)
        at = (at + 1) & last;
    return &self->slots[at];
}

static bool allocate(walsh *self, unsigned bits)
{
    walsh_term *terms = realloc(self->terms, sizeof *terms << (bits - 1));
    if (!terms)
        return false;
    self->terms = terms;
    uint32_t *slots = realloc(self->slots, sizeof *slots << bits);
    if (!slots)
        return false;
    self->slots = slots;
    self->allocated_bits = bits;
    return true;
}

/* Makes room for the terms of another word. */
static bool make_room(walsh *self)
{
    if (2 * (self->count + 64) <= (size_t)1 << self->slot_bits)
        return true;
    const unsigned bits = self->slot_bits ? self->slot_bits + 2 : FIRST_SLOT_BITS;
    if (bits > self->allocated_bits && !allocate(self, bits))
        return false;
    self->slot_bits = bits;
    memset(self->slots, 0, sizeof *self->slots << bits);
    for (size_t i = 0; i < self->count; i++)
        *find_slot(self, self->terms[i].signature) = (uint32_t)i + 1;
    return true;
}

static void add_word(walsh *self, const uint8_t *vector, const uint8_t *const *patterns, size_t at)
{
    uint64_t signatures[64] = {0}, covered = 0, set;
    memcpy(&set, vector + at, sizeof set);
    for (uint32_t i = 0; i < self->pattern_count; i++) {
        memcpy(&signatures[i], patterns[i] + at, sizeof *signatures);
        covered |= signatures[i];
    }
    if (covered)
        transpose_square(signatures);

    for (; covered; covered &= covered - 1) {
        const int cell = __builtin_ctzll(covered);
        uint32_t *slot = find_slot(self, signatures[cell]);
        if (!*slot) {
            self->terms[self->count++] = (walsh_term){.signature = signatures[cell]};
            *slot = (uint32_t)self->count;
        }
        self->terms[*slot - 1].weight += 1 - 2 * (int)(set >> cell & 1);
    }
}

bool walsh_add(walsh *self, search *run, const uint8_t *vector, const uint8_t *const *patterns,
               size_t size)
{
    for (size_t at = 0; at < size && search_spend(run, 8 * WALSH_WORK_PER_BYTE); at += 8) {
        if (make_room(self))
            add_word(self, vector, patterns, at);
        else
            run->out_of_memory = true;
    }
    return !search_is_over(run);
}

static walsh_sum current_sum(const walsh *self)
{
    walsh_sum sum = {&self->lanes, self->terms, self->count, self->pattern_count};
    for (size_t i = 0; i < self->count; i++) {
        sum.magnitude += abs(self->terms[i].weight);
        sum.first_score += self->terms[i].weight;
    }
    return sum;
}

uint64_t walsh_work(const walsh *self)
{
    const walsh_sum sum = current_sum(self);
    return tiles_work(&sum);
}

walsh_sum walsh_end(walsh *self)
{
    /* Terms whose cells cancel are dropped. */
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        self->terms[kept] = self->terms[i];
        kept += self->terms[kept].weight != 0;
    }
    self->count = kept;
    return current_sum(self);
}

typedef struct peak {
    int32_t score;
    uint64_t tile;
} peak;

typedef struct survey {
    search_proof proof;
    search *run;
    search_space *space; /* NULL unless it is a proof */
    walsh_take *take;
    walsh_sum sum;
    uint64_t tiles, tiles_per_task, next_task;
    peak highest;
} survey;

static peak higher_peak(peak a, peak b)
{
    return a.score > b.score || (a.score == b.score && a.tile < b.tile) ? a : b;
}

static uint64_t gain_so_far(const survey *self)
{
    return (uint64_t)(self->highest.score - self->sum.first_score) / 2;
}

static bool survey_tiles(void *context, crew *team, unsigned member, uint64_t task)
{
    (void)member;
    survey *self = context;
    const uint64_t first = task * self->tiles_per_task;
    const uint64_t end = least_of(first + self->tiles_per_task, self->tiles);
    peak highest = {INT32_MIN};
    for (uint64_t tile = first; tile < end; tile++)
        highest =
            higher_peak(highest, (peak){tile_peak(&self->sum, self->run->cpu, tile, NULL), tile});

    crew_lock(team);
    self->highest = higher_peak(self->highest, highest);
    if (self->space)
        search_glimpse(self->run, self->space, self->space->first_weight - gain_so_far(self));
    crew_unlock(team, (end - first) * tile_work(&self->sum));
    return true;
}

static survey survey_start(walsh *transform, search *run)
{
    survey self = {.run = run, .sum = walsh_end(transform)};
    self.tiles = tile_count(transform->pattern_count);
    self.tiles_per_task = TASK_WORK / tile_work(&self.sum) + 1;
    self.highest.score = self.sum.first_score;
    return self;
}

static bool survey_run(survey *self)
{
    const uint64_t tasks = (self->tiles - 1) / self->tiles_per_task + 1;
    return crew_run(self->run, UINT64_MAX, &self->next_task, tasks, survey_tiles, self);
}

static walsh_choice choice_so_far(const survey *self)
{
    const uint64_t gain = gain_so_far(self);
    size_t place = 0;
    if (gain)
        tile_peak(&self->sum, self->run->cpu, self->highest.tile, &place);
    return (walsh_choice){.combination = self->highest.tile << TILE_BITS | place, .gain = gain};
}

walsh_choice walsh_choose(walsh *self, search *run)
{
    survey all = survey_start(self, run);
    survey_run(&all);
    return choice_so_far(&all);
}

static void place_peak(search_proof *proof)
{
    const survey *self = (const survey *)proof;
    self->take(self->space, self->run, choice_so_far(self));
}

static void save_survey(const search_proof *proof, archive *state)
{
    const survey *self = (const survey *)proof;
    archive_put(state, self->next_task);
    archive_put(state, self->highest.tile);
}

static void load_survey(survey *self, archive_reader *state)
{
    const uint64_t next_task = archive_get(state, self->tiles);
    const uint64_t tile = archive_get(state, self->tiles - 1);
    if (state->failed)
        return;
    self->next_task = next_task;
    self->highest =
        higher_peak(self->highest, (peak){tile_peak(&self->sum, self->run->cpu, tile, NULL), tile});
}

bool walsh_prove(walsh *self, search *run, search_space *space, walsh_take *take)
{
    survey all = survey_start(self, run);
    all.proof = (search_proof){PROOF_TRANSFORM, place_peak, save_survey};
    all.space = space;
    all.take = take;
    archive_reader *saved = search_resumed(run, PROOF_TRANSFORM);
    if (saved)
        load_survey(&all, saved);
    const uint64_t work = tiles_work(&all.sum);
    search_expect(run, space,
                  work - least_of(work, all.next_task * all.tiles_per_task * tile_work(&all.sum)));

    run->proof = &all.proof;
    const bool is_complete = survey_run(&all);
    run->proof = NULL;
    place_peak(&all.proof);
    return is_complete;
}
