#include "classes.h"

#include "pairs.h"

enum {
    MOST_DIMENSION = 2 * CLASS_MOST_RANK,
    MOST_LIST_BITS = 23,
    LEAST_STEP_WORK = 1 << 14,
    PAIRS_PER_TABLE_WORK = 4,
    USUAL_OVER_LEAST = 6,
};

/* How far the search has come on one side. */
typedef struct front {
    side pairs;
    int64_t reached; /* every pair with fewer presses has been weighed */
    uint64_t spent;  /* on that */
    unsigned list_bits;
} front;

typedef struct proof {
    coset *solutions;
    search *run;
    uint64_t until;
    cell_class classes[CLASS_COUNT];
    table tables[CLASS_COUNT];
    front fronts[2];
    int64_t first_presses; /* in doubt, in the coset's best solution */
    candidate best;
} proof;

/* The next thing to do on a side: weigh the pairs up to `to`, or if that is 0, make longer lists.
 */
typedef struct step {
    int64_t to;
    uint64_t work;
} step;

uint64_t classes_least_work(uint32_t dimension, size_t size)
{
    if (dimension > MOST_DIMENSION)
        return UINT64_MAX;
    const uint32_t rank = (uint32_t)most_of(dimension / 2, SHEET_BITS);
    return CLASS_COUNT * walsh_least_work(rank, size) +
           (uint64_t)dimension * dimension * addition_work(size);
}

uint64_t classes_usual_work(uint32_t dimension, size_t size)
{
    const uint64_t least = classes_least_work(dimension, size);
    return least == UINT64_MAX ? least : USUAL_OVER_LEAST * least;
}

static bool can_afford(const proof *self, uint64_t work)
{
    return self->run->work <= self->until && work <= self->until - self->run->work;
}

/* Takes a bound on the presses in doubt of the solutions that have not been seen. */
static void raise_bound(proof *self, int64_t unseen)
{
    search_space *space = &self->solutions->space;
    const uint64_t certain = space->weight - (uint64_t)self->first_presses;
    search_raise_bound(self->run, space, certain + least_of(unseen, self->best.presses));
}

/* By how much the two sides must still advance in all. */
static int64_t gap(const proof *self)
{
    const bool settles_ties = self->solutions->dimension <= CLASSES_MOST_SETTLED;
    return self->best.presses + settles_ties - self->fronts[0].reached - self->fronts[1].reached;
}

static uint64_t range_work(const front *line, int64_t to)
{
    if (to == line->reached)
        return 0;
    return side_table_work(&line->pairs, to) + side_pair_work(&line->pairs, line->reached, to);
}

/* The first side's share of the gap, such that both have about as much work left. */
static int64_t share_gap(const proof *self)
{
    const front *one = self->fronts, *other = self->fronts + 1;
    int64_t low = 0, high = gap(self);
    while (low < high) {
        const int64_t share = (low + high) / 2;
        if (range_work(one, one->reached + share + 1) <
            range_work(other, other->reached + gap(self) - share))
            low = share + 1;
        else
            high = share;
    }
    return low;
}

/* The furthest end, up to `most`, for a range whose pairs take no more than `work`. */
static int64_t furthest_within(const front *line, int64_t most, uint64_t work)
{
    int64_t low = line->reached, high = most;
    while (low < high) {
        const int64_t middle = (low + high + 1) / 2;
        if (side_pair_work(&line->pairs, line->reached, middle) <= work)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* The best solution may still improve and narrow the gap, so a side does not take its whole share
 * at once. A step costs about as much as all before it, or if it has to go through a table again,
 * enough to be worth that. */
static step plan_step(const front *line, int64_t share)
{
    const side *pairs = &line->pairs;
    const int64_t from = line->reached, listed = side_listed_end(pairs);
    if (from >= side_furthest_end(pairs))
        return (step){.work = sheets_work(&pairs->near[0].cells->sum) +
                              sheets_work(&pairs->near[1].cells->sum)};

    const int64_t most =
        (int64_t)least_of(from + share, from < listed ? listed : side_furthest_end(pairs));
    const uint64_t wanted = most_of(most_of(LEAST_STEP_WORK, line->spent),
                                    PAIRS_PER_TABLE_WORK * side_table_work(pairs, most));
    /* It goes one further, and then past any sums that no pair has: often all the odd ones. */
    const int64_t past = (int64_t)least_of(furthest_within(line, most, wanted) + 1, most);
    const int64_t to = furthest_within(line, most, side_pair_work(pairs, from, past));
    return (step){to, range_work(line, to)};
}

static bool lengthen_lists(proof *self, front *line)
{
    line->list_bits += 2;
    return line->list_bits <= MOST_LIST_BITS &&
           table_fill(&line->pairs.near[0], self->run, self->until, line->list_bits) &&
           table_fill(&line->pairs.near[1], self->run, self->until, line->list_bits);
}

static bool take_step(proof *self, front *line, step next)
{
    if (!can_afford(self, next.work))
        return false;
    line->spent += next.work;
    if (!next.to)
        return lengthen_lists(self, line);
    if (!side_weigh(&line->pairs, self->run, self->until, line->reached, next.to,
                    self->first_presses, &self->best))
        return false;
    line->reached = next.to;
    return true;
}

/* Planning a step goes through the counts of presses in the lists a few dozen times. */
static uint64_t planning_work(const proof *self)
{
    uint64_t counts = 0;
    for (int i = 0; i < CLASS_COUNT; i++)
        counts += (uint64_t)(self->tables[i].last_start - self->tables[i].least);
    return 32 * counts;
}

static bool close_gap(proof *self)
{
    for (front *fronts = self->fronts;;) {
        raise_bound(self, fronts[0].reached + fronts[1].reached);
        if (gap(self) <= 0)
            return true;
        const int64_t first_share = share_gap(self);
        const int64_t shares[] = {first_share, gap(self) - first_share};
        search_expect(self->run, &self->solutions->space,
                      range_work(&fronts[0], fronts[0].reached + shares[0]) +
                          range_work(&fronts[1], fronts[1].reached + shares[1]));
        search_spend(self->run, planning_work(self));
        const int next = shares[0] == 0 || (shares[1] > 0 && fronts[1].spent < fronts[0].spent);
        if (!take_step(self, &fronts[next], plan_step(&fronts[next], shares[next])))
            return false;
    }
}

/* A table of 2^r entries is needed down to about its 2^(3r/4) lightest. */
static bool fill_tables(proof *self, unsigned list_bits)
{
    uint64_t work = 0;
    for (int i = 0; i < CLASS_COUNT; i++)
        work += sheets_work(&self->classes[i].sum);
    if (!can_afford(self, work))
        return false;
    /* The pairs usually take about twice as long as the tables. */
    search_expect(self->run, &self->solutions->space, 3 * work);

    int64_t least = 0;
    for (int i = 0; i < CLASS_COUNT; i++) {
        front *line = &self->fronts[i / 2];
        const unsigned bits = (unsigned)least_of(list_bits, self->classes[i].rank * 3 / 4);
        if (!table_fill(&self->tables[i], self->run, self->until, bits))
            return false;
        line->list_bits = (unsigned)most_of(line->list_bits, bits);
        line->reached += self->tables[i].least;
        least += self->tables[i].least;
        raise_bound(self, least);
    }
    return true;
}

/* Returns false if a class has more cells in doubt than a table can count. */
static bool count_presses(proof *self)
{
    for (int i = 0; i < CLASS_COUNT; i++) {
        const walsh_sum *sum = &self->classes[i].sum;
        if (sum->magnitude > TABLE_MOST_PRESSES)
            return false;
        self->first_presses += (sum->magnitude - sum->first_score) / 2;
        self->best.presses = self->first_presses;
    }
    raise_bound(self, 0);
    return true;
}

classes_result classes_search(coset *solutions, search *run, uint64_t until, unsigned list_bits)
{
    proof self = {solutions, run, until};
    for (int i = 0; i < CLASS_COUNT; i++)
        self.tables[i].cells = &self.classes[i];

    classes_result result = {0};
    result.applies = split_coset(solutions, run, self.classes) && count_presses(&self);
    result.is_complete = result.applies && fill_tables(&self, list_bits) &&
                         side_init(&self.fronts[0].pairs, solutions, run, self.tables, 0) &&
                         side_init(&self.fronts[1].pairs, solutions, run, self.tables, 2) &&
                         close_gap(&self);
    result.choice = (coset_choice){self.best.patterns, self.first_presses - self.best.presses};

    side_release(&self.fronts[0].pairs);
    side_release(&self.fronts[1].pairs);
    for (int i = 0; i < CLASS_COUNT; i++)
        table_release(&self.tables[i]);
    split_release(self.classes);
    return result;
}
