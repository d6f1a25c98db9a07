/* An entry near the light end of its table has many partners, and a heavier one has few. So the
 * lighter entry of each pair goes into the lanes of the kernel, and the heavier ones pass by them.
 * A task takes a *batch* of those, from the list or fresh from the table, past all their partners.
 */
#include "pairs.h"

#include "crew.h"

enum {
    DIGIT_BITS = 4,
    DIGIT_VALUES = 1 << DIGIT_BITS,
    MOST_DIGITS = CLASS_MOST_RANK / DIGIT_BITS,

    /* A batch's vectors should fit the second-level cache, and the partners' the first. */
    BATCH_WORDS = 1 << 16,
    MOST_BATCH = TABLE_READ_SIZE,
    LEAST_BATCH = 16,
    PARTNERS = 8 * BLOCK_WORDS,
};

static size_t digit_count(const table *of)
{
    return of->cells->rank / DIGIT_BITS + (of->cells->rank % DIGIT_BITS || !of->cells->rank);
}

/* Adds to a vector the cells that an entry of a far class changes, and with `from_best` those that
 * the best solution presses. A term stands for as many cells as its weight says. */
static void draw_class(const table *far, uint64_t entry, bool from_best, uint64_t *vector)
{
    const walsh_sum *sum = &far->cells->sum;
    size_t cell = 0;
    for (const walsh_term *term = sum->terms; term < sum->terms + sum->count; term++) {
        const uint64_t bit =
            __builtin_parityll(term->signature & entry) ^ (from_best && term->weight < 0);
        for (const size_t end = cell + abs(term->weight); cell < end; cell++)
            vector[cell / 64] ^= bit << cell % 64;
    }
}

static bool draw(const side *self, const coset *solutions, search *run, combination patterns,
                 bool from_best, uint64_t *vector)
{
    for (int i = 0; i < 2; i++)
        draw_class(&self->far[i], class_entry(self->far[i].cells, solutions, patterns), from_best,
                   vector + i * self->first_words);
    return search_spend(run, 128 * self->words);
}

static bool prepare_sums(side *self, const coset *solutions, search *run, int which)
{
    const cell_class *cells = self->near[which].cells;
    const size_t pitch = self->pitch, count = digit_count(&self->near[which]) * DIGIT_VALUES;
    uint64_t *sums = search_need(run, blocks_new(count * pitch * sizeof *sums));
    if (!(self->sums[which] = sums))
        return false;
    /* One entry of every pair must bring the best solution itself. */
    if (which == 0)
        draw(self, solutions, run, 0, true, sums);

    for (uint32_t i = 0; i < cells->rank; i++) {
        uint64_t *digit = sums + i / DIGIT_BITS * DIGIT_VALUES * pitch;
        const size_t bit = (size_t)1 << i % DIGIT_BITS;
        uint64_t *pattern = digit + bit * pitch;
        if (!draw(self, solutions, run, cells->patterns[i], false, pattern))
            return false;
        for (size_t low = bit; low-- > 0;)
            run->cpu->add_many(pattern + low * pitch,
                               (const uint64_t *[]){pattern, digit + low * pitch}, 2, pitch);
    }
    return true;
}

bool side_init(side *self, const coset *solutions, search *run, table *tables, int near)
{
    *self = (side){tables + near, tables + (near ^ 2)};
    self->first_words = (self->far[0].cells->sum.magnitude + 63) / 64;
    self->words = self->first_words + (self->far[1].cells->sum.magnitude + 63) / 64;
    self->pitch = whole_blocks(most_of(self->words, 1) * sizeof(uint64_t)) / sizeof(uint64_t);
    return prepare_sums(self, solutions, run, 0) && prepare_sums(self, solutions, run, 1);
}

void side_release(side *self)
{
    free(self->sums[0]);
    free(self->sums[1]);
}

/* Whether a range that ends at `to` needs entries that are not in this table's list. */
static bool needs_more(const side *self, int which, int64_t to)
{
    return to > self->near[which].limit + self->near[!which].least;
}

int64_t side_listed_end(const side *self)
{
    const table *near = self->near;
    return (int64_t)least_of(near[0].limit + near[1].least, near[1].limit + near[0].least);
}

int64_t side_furthest_end(const side *self)
{
    return self->near[0].limit + self->near[1].limit;
}

uint64_t side_table_work(const side *self, int64_t to)
{
    uint64_t work = 0;
    for (int which = 0; which < 2; which++)
        work += needs_more(self, which, to) ? sheets_work(&self->near[which].cells->sum) : 0;
    return work;
}

static uint64_t group_work(const side *self)
{
    return self->first_words / 2 + 2;
}

static uint64_t vector_work(const side *self)
{
    return self->pitch * digit_count(self->near) / 16 + 8;
}

uint64_t side_pair_work(const side *self, int64_t from, int64_t to)
{
    const table *one = self->near, *other = self->near + 1;
    uint64_t pairs = 0;
    for (int64_t presses = one->least; presses < one->last_start; presses++)
        pairs +=
            (table_count_below(one, presses + 1) - table_count_below(one, presses)) *
            (table_count_below(other, to - presses) - table_count_below(other, from - presses));
    const uint64_t entries =
        table_count_below(one, to - other->least) + table_count_below(other, to - one->least);
    return pairs / BLOCK_WORDS * group_work(self) +
           least_of(entries, 2 * pairs) * (vector_work(self) + group_work(self));
}

/* The pairs of a range in which the entry of one class passes by that of the other. */
typedef struct parade {
    const side *side;
    search *run;
    int64_t from, to;
    int64_t first_presses;
    candidate *best;

    int which;           /* the class that passes by */
    size_t first, end;   /* the part of its list that does, if they come from there */
    size_t partner_end;  /* the part of the other list that may be their partners ends here */
    size_t batch_size;   /* at most */
    uint64_t *workspace; /* for all the threads */
} parade;

/* One thread's part in a parade. */
typedef struct marshal {
    const parade *all;
    crew *team;
    candidate best;
    uint64_t *vectors;  /* of the batch, and a spare one */
    uint64_t *partners; /* in groups, for the kernel */
} marshal;

static size_t workspace_words(const parade *self)
{
    return (self->batch_size + 1) * self->side->pitch + PARTNERS * (1 + self->side->words);
}

static marshal marshal_start(const parade *all, crew *team, unsigned member)
{
    uint64_t *vectors = all->workspace + member * workspace_words(all);
    marshal self = {all, team, .vectors = vectors};
    self.partners = vectors + (all->batch_size + 1) * all->side->pitch;
    crew_lock(team);
    self.best = *all->best;
    crew_unlock(team, 0);
    return self;
}

static candidate better_of(candidate a, candidate b)
{
    return a.presses < b.presses || (a.presses == b.presses && a.patterns < b.patterns) ? a : b;
}

/* Compares notes with the other threads. Returns false if the task should return. */
static bool check_in(marshal *self, uint64_t work)
{
    const parade *all = self->all;
    crew_lock(self->team);
    self->best = *all->best = better_of(self->best, *all->best);
    search_glimpse(all->run, (uint64_t)(all->first_presses - self->best.presses));
    return crew_unlock(self->team, work);
}

static void write_vector(const parade *self, int which, table_entry entry, uint64_t *vector)
{
    const size_t pitch = self->side->pitch, count = digit_count(&self->side->near[which]);
    const uint64_t *sums = self->side->sums[which], *parts[MOST_DIGITS];
    for (size_t i = 0; i < count; i++)
        parts[i] = sums + (i * DIGIT_VALUES + (entry >> i * DIGIT_BITS) % DIGIT_VALUES) * pitch;
    self->run->cpu->add_many(vector, parts, count, pitch);
}

static void line_up(marshal *self, const table_entry *partners, size_t count)
{
    const parade *all = self->all;
    const size_t words = all->side->words;
    uint64_t *vector = self->vectors + all->batch_size * all->side->pitch;
    for (size_t i = 0; i < count; i++) {
        uint64_t *lane = self->partners + (i - i % BLOCK_WORDS) * (1 + words) + i % BLOCK_WORDS;
        write_vector(all, !all->which, partners[i], vector);
        lane[0] = (uint64_t)entry_presses(partners[i]);
        for (size_t word = 0; word < words; word++)
            lane[(1 + word) * BLOCK_WORDS] = vector[word];
    }
}

/* Weighs an entry with the partners in line from `first` to below `end`. */
static void pass_by(marshal *self, table_entry entry, const uint64_t *vector,
                    const table_entry *partners, size_t first, size_t end)
{
    const parade *all = self->all;
    const side *shape = all->side;
    const size_t groups = (end + BLOCK_WORDS - 1) / BLOCK_WORDS;
    for (size_t group = first / BLOCK_WORDS; group < groups; group++) {
        const int64_t limit = self->best.presses - entry_presses(entry);
        const pair_test test = {shape->first_words, shape->words, limit - shape->far[1].least,
                                limit};
        int64_t totals[BLOCK_WORDS];
        group += all->run->cpu->find_pair(self->partners + group * (1 + shape->words) * BLOCK_WORDS,
                                          groups - group, vector, &test, totals);
        for (size_t i = most_of(first, group * BLOCK_WORDS); i < end && i / BLOCK_WORDS == group;
             i++) {
            if (totals[i % BLOCK_WORDS] > limit)
                continue;
            const candidate found = {
                entry_presses(entry) + totals[i % BLOCK_WORDS],
                class_combination(shape->near[all->which].cells, entry_number(entry)) ^
                    class_combination(shape->near[!all->which].cells, entry_number(partners[i]))};
            self->best = better_of(self->best, found);
        }
    }
}

/* The part of the other list that is in range with an entry starts at partner_place(from) and ends
 * at partner_place(to). */
static size_t partner_place(const parade *self, table_entry entry, int64_t sum)
{
    const table *other = &self->side->near[!self->which];
    return least_of(table_count_below(other, sum - entry_presses(entry)), self->partner_end);
}

/* Returns false if the task should return. */
static bool weigh_batch(marshal *self, const table_entry *batch, size_t count)
{
    const parade *all = self->all;
    const side *shape = all->side;
    size_t firsts[MOST_BATCH], ends[MOST_BATCH], first = SIZE_MAX, end = 0;
    uint64_t work = count;
    for (size_t i = 0; i < count; i++) {
        firsts[i] = partner_place(all, batch[i], all->from);
        ends[i] = partner_place(all, batch[i], all->to);
        if (firsts[i] == ends[i])
            continue;
        first = least_of(first, firsts[i]);
        end = most_of(end, ends[i]);
        write_vector(all, all->which, batch[i], self->vectors + i * shape->pitch);
        work += vector_work(shape);
    }

    for (size_t start = first; start < end; start += PARTNERS, work = 0) {
        const table_entry *partners = shape->near[!all->which].list + start;
        const size_t stop = least_of(end, start + PARTNERS);
        line_up(self, partners, stop - start);
        work += 2 * (stop - start) * vector_work(shape);
        for (size_t i = 0; i < count; i++) {
            const size_t low = most_of(firsts[i], start), high = least_of(ends[i], stop);
            if (low >= high)
                continue;
            pass_by(self, batch[i], self->vectors + i * shape->pitch, partners, low - start,
                    high - start);
            work += (high - low + BLOCK_WORDS - 1) / BLOCK_WORDS * group_work(shape);
        }
        if (!check_in(self, work))
            return false;
    }
    return true;
}

static void weigh_listed(void *context, crew *team, unsigned member, uint64_t task)
{
    const parade *all = context;
    marshal self = marshal_start(all, team, member);
    const size_t first = all->first + task * all->batch_size;
    weigh_batch(&self, all->side->near[all->which].list + first,
                least_of(all->batch_size, all->end - first));
}

static void weigh_unlisted(void *context, crew *team, unsigned member, uint64_t part)
{
    const parade *all = context;
    const table *own = &all->side->near[all->which], *other = &all->side->near[!all->which];
    marshal self = marshal_start(all, team, member);
    sheet_reader reader;
    table_start(own, &reader, all->run->cpu, part, all->to - other->least);
    table_entry entries[TABLE_READ_SIZE];
    for (size_t count; (count = table_read(&reader, entries)) > 0;) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            entries[kept] = entries[i];
            kept += entry_presses(entries[i]) >= own->limit;
        }
        for (size_t first = 0; first < kept; first += all->batch_size)
            if (!weigh_batch(&self, entries + first, least_of(all->batch_size, kept - first)))
                return;
    }
    check_in(&self, sheet_part_work(&own->cells->sum));
}

static bool march_list(parade *self, uint64_t until, int which, size_t first, size_t partner_end)
{
    const table *near = self->side->near;
    self->which = which;
    self->first = first;
    self->end = most_of(first, table_count_below(&near[which], self->to - near[!which].least));
    self->partner_end = partner_end;
    const uint64_t batches = (self->end - first + self->batch_size - 1) / self->batch_size;
    return crew_run(self->run, until, batches, weigh_listed, self);
}

static bool march_unlisted(parade *self, uint64_t until, int which)
{
    if (!needs_more(self->side, which, self->to))
        return true;
    self->which = which;
    self->partner_end = SIZE_MAX;
    const uint64_t parts = sheet_part_count(&self->side->near[which].cells->sum);
    return crew_run(self->run, until, parts, weigh_unlisted, self);
}

/* How many entries of the first list count as light: about as many as the heavy ones have partners.
 */
static size_t count_light(const side *self, int64_t to)
{
    const table *near = self->near;
    int64_t presses = near[0].least;
    while (presses < near[0].last_start &&
           table_count_below(&near[0], presses + 1) < table_count_below(&near[1], to - presses))
        presses++;
    return table_count_below(&near[0], presses);
}

bool side_weigh(const side *self, search *run, uint64_t until, int64_t from, int64_t to,
                int64_t first_presses, candidate *best)
{
    parade all = {self, run, from, to, first_presses, best};
    all.batch_size = most_of(LEAST_BATCH, least_of(MOST_BATCH, BATCH_WORDS / self->pitch));
    all.workspace = search_need(
        run, aligned_alloc(BLOCK_BYTES, crew_size(run) * workspace_words(&all) * sizeof(uint64_t)));
    const size_t light = count_light(self, to);
    const bool is_done = march_list(&all, until, 0, light, SIZE_MAX) &&
                         march_list(&all, until, 1, 0, light) && march_unlisted(&all, until, 0) &&
                         march_unlisted(&all, until, 1);
    free(all.workspace);
    return is_done;
}
