#include "table.h"

#include "crew.h"

enum {
    PART_WORK = 1 << 19,
    GLANCE_WORK = 16, /* to judge a sheet */
    ENTRY_WORK = 8,   /* to collect and sort an entry */
};

/* A power of two, so that the parts are all alike. */
static uint64_t sheets_per_part(const walsh_sum *sum)
{
    uint64_t sheets = 1;
    while (sheets < sheet_count(sum) && 2 * sheets * sheet_work(sum) <= PART_WORK)
        sheets *= 2;
    return sheets;
}

uint64_t table_part_count(const table *self)
{
    return sheet_count(&self->cells->sum) / sheets_per_part(&self->cells->sum);
}

uint64_t table_work(const table *self)
{
    const walsh_sum *sum = &self->cells->sum;
    return most_of(sheet_count(sum) / self->images->count, 1) * sheet_work(sum);
}

/* An entry's score counts the cells that are not pressed, less those that are. */
void table_start(table_reader *self, const table *source, const kernels *cpu, uint64_t part,
                 int64_t limit)
{
    const walsh_sum *sum = &source->cells->sum;
    sheet_start(&self->scores, sum, cpu, (int32_t)(sum->magnitude - 2 * limit));
    self->source = source;
    self->next_sheet = part * sheets_per_part(sum);
    self->end = self->next_sheet + sheets_per_part(sum);
    self->rivals = 0;
    self->work = 0;
}

/* Goes on to the next sheet that may hold leaders. Returns false if the part has none. */
static bool turn_sheet(table_reader *self)
{
    while (self->next_sheet < self->end) {
        const uint64_t number = self->next_sheet++;
        self->work += GLANCE_WORK;
        if (orbits_judge_sheet(self->source->images, number, &self->rivals)) {
            self->work += sheet_work(self->scores.sum);
            sheet_seek(&self->scores, number);
            return true;
        }
    }
    return false;
}

size_t table_read(table_reader *self, table_entry entries[TABLE_READ_SIZE])
{
    const int32_t magnitude = self->scores.sum->magnitude;
    size_t count = 0;
    while (count + TILE_LANES <= TABLE_READ_SIZE) {
        high_score found[TABLE_READ_SIZE];
        const size_t more = sheet_read(&self->scores, found, TABLE_READ_SIZE - count);
        if (more == 0 && !turn_sheet(self))
            break;
        for (const high_score *next = found; next < found + more; next++) {
            entries[count] = entry_make(next->combination, (magnitude - next->score) / 2);
            count += !self->rivals ||
                     orbits_leads(self->source->images, self->rivals, next->combination);
        }
    }
    return count;
}

static size_t capacity(const table *self)
{
    return (size_t)2 << self->bits;
}

/* A limit that about 2^bits leaders are below, if the scores follow a bell curve. Their mean is 0,
 * and by Parseval's identity their variance is the sum of the squared weights. One in 2^n of them
 * then lies more than z deviations out, where z^2 is close to 1.25 (n - 2). */
static int64_t guess_limit(const table *self)
{
    const walsh_sum *sum = &self->cells->sum;
    const unsigned bits = self->bits + (unsigned)__builtin_ctz(self->images->count);
    if (bits + 2 > sum->pattern_count)
        return sum->magnitude + 1;
    int64_t variance = 0, score = 0;
    for (size_t i = 0; i < sum->count; i++)
        variance += (int64_t)sum->terms[i].weight * sum->terms[i].weight;
    while (score < sum->magnitude &&
           4 * score * score < 5 * variance * (sum->pattern_count - bits - 2))
        score++;
    return (sum->magnitude - score) / 2 + 1;
}

/* A list in the making. Whenever it passes its capacity, last_start falls and the heaviest entries
 * are dropped. So in the end that is the highest that fits, in whatever order they came. The list
 * has room for twice its capacity, and dropped entries stay until that is full. */
typedef struct collection {
    table *target;
    const kernels *cpu;
    size_t *counts; /* of entries by their presses */
    size_t count;   /* of those that are not dropped */
} collection;

static void discard_dropped(table *self)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->used; i++) {
        self->list[kept] = self->list[i];
        kept += entry_presses(self->list[i]) < self->last_start;
    }
    self->used = kept;
}

static void collect(collection *self, const table_entry *entries, size_t count)
{
    table *target = self->target;
    const size_t most = capacity(target);
    for (const table_entry *entry = entries; entry < entries + count; entry++) {
        if (entry_presses(*entry) >= target->last_start)
            continue;
        if (target->used == 2 * most)
            discard_dropped(target);
        target->list[target->used++] = *entry;
        self->counts[entry_presses(*entry)]++;
        for (self->count++; self->count > most;)
            self->count -= self->counts[--target->last_start];
    }
}

static bool collect_part(void *context, crew *team, unsigned member, uint64_t part)
{
    (void)member;
    collection *self = context;
    crew_lock(team);
    const int64_t limit = self->target->last_start;
    crew_unlock(team, 0);

    table_reader reader;
    table_start(&reader, self->target, self->cpu, part, limit);
    table_entry entries[TABLE_READ_SIZE] = {0};
    for (size_t count = 1; count > 0;) {
        count = table_read(&reader, entries);
        crew_lock(team);
        collect(self, entries, count);
        crew_unlock(team, count ? 0 : reader.work);
    }
    return true;
}

/* Adds up the entries of the list by their presses, and returns how many there are. */
static size_t count_entries(const table *self, size_t *counts)
{
    size_t all = 0;
    for (size_t i = 0; i < self->used; i++) {
        const int64_t presses = entry_presses(self->list[i]);
        if (presses < self->last_start) {
            counts[presses]++;
            all++;
        }
    }
    return all;
}

/* Turns each count into the place where its entries end. To put them there from the last to the
 * first is a counting sort that keeps their order, and leaves the places where they start. */
static void accumulate(const table *self, size_t *counts)
{
    counts[self->last_start] = 0;
    for (int64_t presses = 1; presses <= self->last_start; presses++)
        counts[presses] += counts[presses - 1];
}

static bool sort_list(table *self, search *run, size_t count)
{
    table_entry *sorted = search_need(run, calloc(count + 1, sizeof *sorted));
    if (!sorted)
        return false;
    accumulate(self, self->starts);
    for (size_t i = self->used; i-- > 0;)
        if (entry_presses(self->list[i]) < self->last_start)
            sorted[--self->starts[entry_presses(self->list[i])]] = self->list[i];
    free(self->list);
    self->list = sorted;
    self->used = count;
    self->is_filled = true;
    self->limit = self->last_start > self->cells->sum.magnitude ? TABLE_NO_LIMIT : self->last_start;
    self->least = count ? entry_presses(sorted[0]) : self->last_start;
    search_spend(run, count * ENTRY_WORK);
    return true;
}

bool table_fill(table *self, search *run, uint64_t until)
{
    if (self->is_filled)
        return true;
    if (self->next_part == 0)
        self->last_start = guess_limit(self);
    table_entry *list = search_need(run, realloc(self->list, 2 * capacity(self) * sizeof *list));
    self->list = list ? list : self->list;
    self->starts = search_need(run, calloc(self->last_start + 1, sizeof *self->starts));
    if (!list || !self->starts)
        return false;
    collection found = {self, run->cpu, self->starts, count_entries(self, self->starts)};
    return crew_run(run, until, &self->next_part, table_part_count(self), collect_part, &found) &&
           sort_list(self, run, found.count);
}

void table_release(table *self)
{
    free(self->list);
    free(self->starts);
    *self = (table){self->cells, self->images, self->bits};
}

/* A saved list has the count of entries for each number of presses, and then the entries' numbers,
 * each in as few bytes as the rank allows. */
static size_t number_size(const table *self)
{
    return (self->cells->rank + 7) / 8;
}

size_t table_saved_size(const table *self)
{
    return (self->last_start + 3) * sizeof(uint64_t) +
           least_of(self->used, capacity(self)) * number_size(self);
}

void table_save(const table *self, archive *state)
{
    archive_put(state, self->next_part);
    if (self->next_part == 0)
        return;
    size_t *places = calloc(self->last_start + 1, sizeof *places);
    state->failed |= !places;
    if (!places)
        return;
    const size_t count = count_entries(self, places), size = number_size(self);
    archive_put(state, (uint64_t)self->last_start);
    for (int64_t presses = 0; presses < self->last_start; presses++)
        archive_put(state, places[presses]);
    accumulate(self, places);
    uint8_t *numbers = archive_extend(state, count * size);
    for (size_t i = self->used; numbers && i-- > 0;) {
        if (entry_presses(self->list[i]) >= self->last_start)
            continue;
        uint8_t *at = numbers + --places[entry_presses(self->list[i])] * size;
        for (size_t byte = 0; byte < size; byte++)
            at[byte] = (uint8_t)(entry_number(self->list[i]) >> 8 * byte);
    }
    free(places);
}

void table_load(table *self, search *run, archive_reader *state)
{
    self->next_part = archive_get(state, table_part_count(self));
    if (self->next_part == 0)
        return;
    self->last_start = (int64_t)archive_get(state, (uint64_t)guess_limit(self));
    archive_reader counts = *state;
    size_t count = 0;
    for (int64_t presses = 0; presses < self->last_start; presses++)
        count += archive_get(state, capacity(self) - count);
    const size_t size = number_size(self);
    const uint8_t *at = archive_get_bytes(state, count * size);
    self->list = at ? search_need(run, calloc(count + 1, sizeof *self->list)) : NULL;
    state->failed |= !self->list;

    const uint64_t entries = UINT64_C(1) << self->cells->rank;
    for (int64_t presses = 0; self->list && presses < self->last_start; presses++) {
        for (size_t left = archive_get(&counts, count); left > 0; left--) {
            uint64_t number = 0;
            for (size_t byte = 0; byte < size; byte++)
                number |= (uint64_t)*at++ << 8 * byte;
            self->list[self->used++] = entry_make(number & (entries - 1), presses);
        }
    }
}
