/* An entry near the light end of its table has many partners, and a heavier one has few. So the
 * lighter entry of each pair goes into the lanes of the kernel, and the heavier ones march past.
 * A task takes a *batch* of those, from the list or fresh from the table, past all their partners.
 * Only leaders march, but the partners are whole orbits. */
#include "pairs.h"

#include "crew.h"

enum {
    /* A batch's vectors should fit the second-level cache, and the partners' the first. */
    BATCH_WORDS = 1 << 16,
    MOST_BATCH = TABLE_READ_SIZE,
    LEAST_BATCH = 16,
    PARTNERS = 8 * BLOCK_WORDS,
    EXPANSION_WORK = 8, /* for a partner */
};

/* The pairs of a range in which the entry of one class passes by that of the other. */
typedef struct parade {
    const side *side;
    quest *goal;
    const kernels *cpu;
    int64_t from, to;
    size_t batch_size;   /* at most */
    uint64_t *workspace; /* for all the threads */

    int which;         /* the class that passes by */
    const table *own;  /* its table */
    size_t first, end; /* the part of that list that does, if they come from there */
    table partners;    /* only a list, of the light entries of the other class */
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
    self.best = all->goal->best;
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
    quest *goal = self->all->goal;
    crew_lock(self->team);
    self->best = goal->best = better_of(self->best, goal->best);
    search_glimpse(goal->run, goal->space, goal->certain + (uint64_t)self->best.presses);
    return crew_unlock(self->team, work);
}

static void line_up(marshal *self, const table_entry *partners, size_t count)
{
    const parade *all = self->all;
    const size_t words = all->side->words;
    uint64_t *vector = self->vectors + all->batch_size * all->side->pitch;
    for (size_t i = 0; i < count; i++) {
        uint64_t *lane = self->partners + (i - i % BLOCK_WORDS) * (1 + words) + i % BLOCK_WORDS;
        side_write_vector(all->side, all->cpu, !all->which, partners[i], vector);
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
        const pair_test test = {shape->first_words, shape->words,
                                limit - shape->far[1].leaders->least, limit};
        int64_t totals[BLOCK_WORDS];
        group += all->cpu->find_pair(self->partners + group * (1 + shape->words) * BLOCK_WORDS,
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

/* The partners that are in range with an entry start at partner_place(from) and end at
 * partner_place(to). Twins can trade places, so there the partner need never be the heavier. */
static size_t partner_place(const parade *self, table_entry entry, int64_t sum)
{
    const int64_t own = entry_presses(entry), below = sum - own;
    return table_count_below(&self->partners,
                             side_is_twinned(self->side) && below > own ? own + 1 : below);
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
        side_write_vector(all->side, all->cpu, all->which, batch[i],
                          self->vectors + i * shape->pitch);
        work += side_vector_work(shape);
    }

    for (size_t start = first; start < end; start += PARTNERS, work = 0) {
        const table_entry *partners = all->partners.list + start;
        const size_t stop = least_of(end, start + PARTNERS);
        line_up(self, partners, stop - start);
        work += 2 * (stop - start) * side_vector_work(shape);
        for (size_t i = 0; i < count; i++) {
            const size_t low = most_of(firsts[i], start), high = least_of(ends[i], stop);
            if (low >= high)
                continue;
            pass_by(self, batch[i], self->vectors + i * shape->pitch, partners, low - start,
                    high - start);
            work += (high - low + BLOCK_WORDS - 1) / BLOCK_WORDS * side_group_work(shape);
        }
        if (!check_in(self, work))
            return false;
    }
    return true;
}

static bool weigh_listed(void *context, crew *team, unsigned member, uint64_t task)
{
    const parade *all = context;
    marshal self = marshal_start(all, team, member);
    const size_t first = all->first + task * all->batch_size;
    return weigh_batch(&self, all->own->list + first, least_of(all->batch_size, all->end - first));
}

static bool weigh_unlisted(void *context, crew *team, unsigned member, uint64_t part)
{
    const parade *all = context;
    marshal self = marshal_start(all, team, member);
    table_reader reader;
    table_start(&reader, all->own, all->cpu, part, all->to - all->partners.least);
    table_entry entries[TABLE_READ_SIZE];
    for (size_t count; (count = table_read(&reader, entries)) > 0;) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            entries[kept] = entries[i];
            kept += entry_presses(entries[i]) >= all->own->limit;
        }
        for (size_t first = 0; first < kept; first += all->batch_size)
            if (!weigh_batch(&self, entries + first, least_of(all->batch_size, kept - first)))
                return false;
    }
    check_in(&self, reader.work);
    return true;
}

/* Lists all the entries of the other class with fewer presses than `limit`. The leaders of those
 * must be in its source's list. */
static bool list_partners(parade *self, int64_t limit)
{
    const side_class *other = &self->side->near[!self->which];
    const table *leaders = other->leaders;
    search *run = self->goal->run;
    table *all = &self->partners;
    all->least = leaders->least;
    all->last_start =
        limit < all->least ? all->least : (int64_t)least_of(limit, leaders->last_start);
    const size_t room = table_count_below(leaders, limit) * other->images->count;
    all->list = search_need(run, malloc((room + 1) * sizeof *all->list));
    all->starts = search_need(run, calloc(all->last_start + 1, sizeof *all->starts));
    if (!all->list || !all->starts)
        return false;

    for (int64_t presses = all->least; presses < all->last_start; presses++) {
        const size_t end = table_count_below(leaders, presses + 1);
        for (size_t i = table_count_below(leaders, presses); i < end; i++) {
            uint64_t members[MOST_SYMMETRIES];
            const unsigned count =
                orbits_expand(other->images, entry_number(leaders->list[i]), members);
            for (unsigned j = 0; j < count; j++)
                all->list[all->used++] = entry_make(members[j], presses);
        }
        all->starts[presses + 1] = all->used;
    }
    search_spend(run, room * EXPANSION_WORK);
    return true;
}

/* An entry of the first class is *light* if it has fewer presses than this. The light ones are
 * about as many as the heavy ones have partners, and both of those must be listed. */
static int64_t find_light_limit(const side *self, int64_t to)
{
    const table *one = self->near[0].leaders, *other = self->near[1].leaders;
    int64_t presses = to - other->limit > one->least ? to - other->limit : one->least;
    while (presses < one->last_start &&
           table_count_below(one, presses + 1) < table_count_below(other, to - presses))
        presses++;
    return presses;
}

/* In marches 0 and 1, the heavy entries of the first class pass by: those in the list, and then the
 * rest. In marches 2 and 3, the entries of the second class pass by the light ones of the first. */
static bool march(parade *self, range *rest)
{
    const side *shape = self->side;
    const bool is_twinned = side_is_twinned(shape), is_listed = rest->march % 2 == 0;
    self->which = (int)(rest->march / 2);
    self->own = shape->near[self->which].leaders;
    if ((is_twinned && self->which == 1) ||
        (!is_listed && !side_needs_more(shape, self->which, self->to)))
        return true;

    const int64_t light = is_twinned ? self->to / 2 : find_light_limit(shape, self->to);
    if (!list_partners(self, self->which == 0 ? self->to - light : light))
        return false;
    self->first = self->which == 0 && !is_twinned ? table_count_below(self->own, light) : 0;
    self->end = most_of(self->first, table_count_below(self->own, self->to - self->partners.least));
    const uint64_t batches = (self->end - self->first + self->batch_size - 1) / self->batch_size;
    return crew_run(self->goal->run, self->goal->until, &rest->task,
                    is_listed ? batches : table_part_count(self->own),
                    is_listed ? weigh_listed : weigh_unlisted, self);
}

bool pairs_weigh(const side *pairs, range *rest, quest *goal)
{
    search *run = goal->run;
    parade all = {pairs, goal, run->cpu, rest->from, rest->to};
    all.batch_size = most_of(LEAST_BATCH, least_of(MOST_BATCH, BATCH_WORDS / pairs->pitch));
    all.workspace = search_need(
        run, aligned_alloc(BLOCK_BYTES, crew_size(run) * workspace_words(&all) * sizeof(uint64_t)));
    while (all.workspace && rest->march < RANGE_MARCHES && march(&all, rest)) {
        table_release(&all.partners);
        rest->march++;
        rest->task = 0;
    }
    table_release(&all.partners);
    free(all.workspace);
    return rest->march == RANGE_MARCHES;
}
