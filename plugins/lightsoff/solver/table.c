#include "table.h"

#include "crew.h"

enum {
    ENTRY_WORK = 8,             /* to collect and sort one */
    ENTRIES_PER_LOOK = 1 << 16, /* at whether the search must end */
};

/* A list in the making. Whenever it passes its capacity, the limit falls and the heaviest entries
 * are dropped. So in the end the limit is the highest that fits, in whatever order they came. */
typedef struct collection {
    const table *source;
    const kernels *cpu;
    int64_t limit;
    size_t *counts; /* of entries by their presses */
    size_t count;   /* of those below the limit */
    size_t capacity;
    table_entry *entries; /* room for twice the capacity; dropped ones stay until that is full */
    size_t used;
} collection;

/* An entry's score counts the cells that are not pressed, less those that are. */
void table_start(const table *self, sheet_reader *reader, const kernels *cpu, uint64_t part,
                 int64_t limit)
{
    const walsh_sum *sum = &self->cells->sum;
    sheet_start(reader, sum, cpu, part, (int32_t)(sum->magnitude - 2 * limit));
}

size_t table_read(sheet_reader *reader, table_entry entries[TABLE_READ_SIZE])
{
    high_score found[TABLE_READ_SIZE];
    const size_t count = sheet_read(reader, found, TABLE_READ_SIZE);
    for (size_t i = 0; i < count; i++) {
        const uint64_t presses = (uint64_t)(reader->sum->magnitude - found[i].score) / 2;
        entries[i] = presses << CLASS_MOST_RANK | found[i].combination;
    }
    return count;
}

/* A limit that about 2^bits entries are below, if the scores follow a bell curve. Their mean is 0,
 * and by Parseval's identity their variance is the sum of the squared weights. One in 2^n of them
 * then lies more than z deviations out, where z^2 is close to 1.25 (n - 2). */
static int64_t guess_limit(const walsh_sum *sum, unsigned bits)
{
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

static void discard_dropped(collection *self)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->used; i++) {
        self->entries[kept] = self->entries[i];
        kept += entry_presses(self->entries[i]) < self->limit;
    }
    self->used = kept;
}

static void collect(collection *self, const table_entry *entries, size_t count)
{
    for (const table_entry *entry = entries; entry < entries + count; entry++) {
        if (entry_presses(*entry) >= self->limit)
            continue;
        if (self->used == 2 * self->capacity)
            discard_dropped(self);
        self->entries[self->used++] = *entry;
        self->counts[entry_presses(*entry)]++;
        for (self->count++; self->count > self->capacity;)
            self->count -= self->counts[--self->limit];
    }
}

static void collect_part(void *context, crew *team, unsigned member, uint64_t part)
{
    (void)member;
    collection *self = context;
    sheet_reader reader;
    crew_lock(team);
    const int64_t limit = self->limit;
    crew_unlock(team, sheet_part_work(&self->source->cells->sum));

    table_start(self->source, &reader, self->cpu, part, limit);
    table_entry entries[TABLE_READ_SIZE];
    for (size_t count; (count = table_read(&reader, entries)) > 0;) {
        crew_lock(team);
        collect(self, entries, count);
        crew_unlock(team, 0);
    }
}

/* A counting sort, which turns the counts into the table's `starts`. */
static bool sort_into(table *self, search *run, collection *found)
{
    self->list = search_need(run, calloc(found->count + 1, sizeof *self->list));
    if (!self->list)
        return false;
    size_t *starts = found->counts;
    for (int64_t presses = 1; presses < found->limit; presses++)
        starts[presses] += starts[presses - 1];
    starts[found->limit] = found->count;
    for (size_t i = 0, sorted = 0; i < found->used; i++) {
        const int64_t presses = entry_presses(found->entries[i]);
        if (presses >= found->limit)
            continue;
        self->list[--starts[presses]] = found->entries[i];
        if (++sorted % ENTRIES_PER_LOOK == 0 && !search_spend(run, ENTRIES_PER_LOOK * ENTRY_WORK))
            return false;
    }

    self->last_start = found->limit;
    self->limit = found->limit > self->cells->sum.magnitude ? TABLE_NO_LIMIT : found->limit;
    self->least = found->count ? entry_presses(self->list[0]) : found->limit;
    return search_spend(run, found->count % ENTRIES_PER_LOOK * ENTRY_WORK);
}

bool table_fill(table *self, search *run, uint64_t until, unsigned bits)
{
    const walsh_sum *sum = &self->cells->sum;
    table_release(self);
    collection found = {self, run->cpu, guess_limit(sum, bits), .capacity = (size_t)2 << bits};
    found.counts = self->starts = search_need(run, calloc(found.limit + 1, sizeof *self->starts));
    found.entries = search_need(run, calloc(2 * found.capacity, sizeof *found.entries));
    const bool is_filled = crew_run(run, until, sheet_part_count(sum), collect_part, &found) &&
                           sort_into(self, run, &found);
    free(found.entries);
    return is_filled;
}

void table_release(table *self)
{
    free(self->list);
    free(self->starts);
    *self = (table){self->cells};
}
