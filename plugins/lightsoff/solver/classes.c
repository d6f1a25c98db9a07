#include "classes.h"

#include "pairs.h"

enum {
    MOST_DIMENSION = 2 * CLASS_MOST_RANK,
    LEAST_STEP_WORK = 1 << 14,
    PAIRS_PER_TABLE_WORK = 4,
    USUAL_OVER_LEAST = 6,
};

/* How far the search has come on one side. */
typedef struct front {
    side pairs;
    int64_t reached; /* every pair with fewer presses has been weighed */
    uint64_t spent;  /* on that */
} front;

typedef struct proof {
    search_proof base;
    coset *solutions;
    quest goal;
    int64_t first_presses; /* in doubt, in the coset's first solution */

    cell_class cells[CLASS_COUNT];
    orbits images[CLASS_COUNT];
    table tables[CLASS_COUNT]; /* only those of sources are used */
    side_class classes[CLASS_COUNT];

    front fronts[2];
    int front_count; /* 1 if a symmetry swaps the sides: what holds for one then holds for both */
    int busy;        /* the front whose range is being weighed, if that has a `to` */
    range rest;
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
    const quest *goal = &self->goal;
    return goal->run->work <= goal->until && work <= goal->until - goal->run->work;
}

static bool is_source(const proof *self, int kind)
{
    return self->images[kind].source == (unsigned)kind;
}

/* No solution that has not been seen has fewer presses in doubt. */
static int64_t unseen_bound(const proof *self)
{
    return self->fronts[0].reached + self->fronts[self->front_count - 1].reached;
}

static void raise_bound(proof *self)
{
    const quest *goal = &self->goal;
    search_raise_bound(goal->run, &self->solutions->space,
                       goal->certain + least_of(unseen_bound(self), goal->best.presses));
}

/* By how much the two sides must still advance in all. */
static int64_t gap(const proof *self)
{
    const bool settles_ties = self->solutions->dimension <= CLASSES_MOST_SETTLED;
    return self->goal.best.presses + settles_ties - unseen_bound(self);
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
    if (self->front_count == 1)
        return (gap(self) + 1) / 2;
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
        return (step){.work =
                          table_work(pairs->near[0].leaders) + table_work(pairs->near[1].leaders)};

    const int64_t most =
        (int64_t)least_of(from + share, from < listed ? listed : side_furthest_end(pairs));
    const uint64_t wanted = most_of(most_of(LEAST_STEP_WORK, line->spent),
                                    PAIRS_PER_TABLE_WORK * side_table_work(pairs, most));
    /* It goes one further, and then past any sums that no pair has: often all the odd ones. */
    const int64_t past = (int64_t)least_of(furthest_within(line, most, wanted) + 1, most);
    const int64_t to = furthest_within(line, most, side_pair_work(pairs, from, past));
    return (step){to, range_work(line, to)};
}

/* Empties the lists of a side, so that they are filled again with more. */
static bool lengthen_lists(const side *pairs)
{
    const unsigned bits =
        (unsigned)most_of(pairs->near[0].leaders->bits, pairs->near[1].leaders->bits) + 2;
    for (int i = 0; i < 2 && bits <= TABLE_MOST_BITS; i++) {
        table_release(pairs->near[i].leaders);
        pairs->near[i].leaders->bits = bits;
    }
    return bits <= TABLE_MOST_BITS;
}

/* Planning a step goes through the counts of presses in the lists a few dozen times. */
static uint64_t planning_work(const proof *self)
{
    uint64_t counts = 0;
    for (int i = 0; i < CLASS_COUNT; i++)
        counts += (uint64_t)(self->tables[i].last_start - self->tables[i].least);
    return 32 * counts;
}

/* Shares the gap between the fronts, and says how much work is then left. */
static void look_ahead(proof *self, int64_t shares[2])
{
    const front *fronts = self->fronts;
    shares[0] = share_gap(self);
    shares[1] = self->front_count == 1 ? 0 : gap(self) - shares[0];
    search_expect(self->goal.run, &self->solutions->space,
                  range_work(&fronts[0], fronts[0].reached + shares[0]) +
                      range_work(&fronts[1], fronts[1].reached + shares[1]));
    search_spend(self->goal.run, planning_work(self));
}

/* Returns false if the next step is past the means of the search. */
static bool begin_step(proof *self, const int64_t shares[2])
{
    const front *fronts = self->fronts;
    self->busy = shares[0] == 0 || (shares[1] > 0 && fronts[1].spent < fronts[0].spent);
    front *line = &self->fronts[self->busy];
    const step next = plan_step(line, shares[self->busy]);
    if (!can_afford(self, next.work))
        return false;
    line->spent += next.work;
    self->rest = (range){line->reached, next.to};
    return next.to || lengthen_lists(&line->pairs);
}

/* Fills the tables that need it. No pair is lighter than the lightest entries of both. */
static bool fill_tables(proof *self)
{
    for (int i = 0; i < CLASS_COUNT; i++) {
        if (is_source(self, i) && !table_fill(&self->tables[i], self->goal.run, self->goal.until))
            return false;
        for (front *line = self->fronts; line < self->fronts + self->front_count; line++) {
            const side_class *near = line->pairs.near;
            line->reached =
                (int64_t)most_of(line->reached, near[0].leaders->least + near[1].leaders->least);
        }
        raise_bound(self);
    }
    return true;
}

static bool close_gap(proof *self)
{
    while (fill_tables(self)) {
        int64_t shares[2] = {0};
        if (gap(self) > 0)
            look_ahead(self, shares);
        else if (!self->rest.to)
            return true;
        if (!self->rest.to && !begin_step(self, shares))
            return false;

        front *line = &self->fronts[self->busy];
        /* Only a checkpoint could ask for more. */
        if (self->rest.to && self->rest.to <= side_furthest_end(&line->pairs)) {
            if (!pairs_weigh(&line->pairs, &self->rest, &self->goal))
                return false;
            line->reached = self->rest.to;
        }
        self->rest = (range){0};
    }
    return false;
}

static coset_choice best_choice(const proof *self)
{
    return (coset_choice){self->goal.best.patterns, self->first_presses - self->goal.best.presses};
}

static void place_best(search_proof *base)
{
    proof *self = (proof *)base;
    coset_take(self->solutions, self->goal.run, best_choice(self));
}

/* Lists that are too long to save are left out, and so is the place in them. */
static void save(const search_proof *base, archive *state)
{
    const proof *self = (const proof *)base;
    size_t list_bytes = 0;
    for (int i = 0; i < CLASS_COUNT; i++)
        list_bytes += table_saved_size(&self->tables[i]);
    const bool has_lists = state->size + list_bytes <= SOLVER_USUAL_CHECKPOINT;

    archive_put(state, self->goal.until);
    archive_put(state, (uint64_t)self->goal.best.presses);
    archive_put(state, (uint64_t)self->goal.best.patterns);
    archive_put(state, (uint64_t)(self->goal.best.patterns >> 64));
    for (int i = 0; i < self->front_count; i++) {
        archive_put(state, (uint64_t)self->fronts[i].reached);
        archive_put(state, self->fronts[i].spent);
    }
    archive_put(state, (uint64_t)self->busy);
    archive_put(state, (uint64_t)self->rest.to);
    archive_put(state, has_lists ? self->rest.march : 0);
    archive_put(state, has_lists ? self->rest.task : 0);
    for (int i = 0; i < CLASS_COUNT; i++) {
        archive_put(state, self->tables[i].bits);
        table_save(has_lists ? &self->tables[i] : &(table){0}, state);
    }
}

/* Leaves the proof at its start unless all of it can be read. */
static void load(proof *self, archive_reader *state)
{
    quest goal = self->goal;
    goal.until = archive_get(state, UINT64_MAX);
    goal.best.presses = (int64_t)archive_get(state, (uint64_t)self->first_presses);
    goal.best.patterns = archive_get(state, UINT64_MAX);
    goal.best.patterns |= (combination)archive_get(state, UINT64_MAX) << 64;
    state->failed |= goal.best.patterns >> self->solutions->dimension != 0;
    front fronts[2] = {self->fronts[0], self->fronts[1]};
    for (int i = 0; i < self->front_count; i++) {
        fronts[i].reached = (int64_t)archive_get(state, TABLE_NO_LIMIT);
        fronts[i].spent = archive_get(state, UINT64_MAX);
    }
    const int busy = (int)archive_get(state, (uint64_t)self->front_count - 1);
    range rest = {fronts[busy].reached, (int64_t)archive_get(state, TABLE_NO_LIMIT)};
    rest.march = (unsigned)archive_get(state, RANGE_MARCHES - 1);
    rest.task = archive_get(state, UINT64_MAX);
    table tables[CLASS_COUNT];
    for (int i = 0; i < CLASS_COUNT; i++) {
        tables[i] = self->tables[i];
        tables[i].bits = (unsigned)archive_get(state, TABLE_MOST_BITS);
        table_load(&tables[i], goal.run, state);
    }

    for (int i = 0; i < CLASS_COUNT && state->failed; i++)
        table_release(&tables[i]);
    if (state->failed)
        return;
    self->goal = goal;
    self->busy = busy;
    self->rest = rest;
    memcpy(self->fronts, fronts, sizeof fronts);
    memcpy(self->tables, tables, sizeof tables);
}

/* Returns false if a class has more cells in doubt than a table can count. */
static bool count_presses(proof *self)
{
    for (int i = 0; i < CLASS_COUNT; i++) {
        const walsh_sum *sum = &self->cells[i].sum;
        if (sum->magnitude > TABLE_MOST_PRESSES)
            return false;
        self->first_presses += (sum->magnitude - sum->first_score) / 2;
        self->goal.best.presses = self->first_presses;
    }
    self->goal.certain = self->solutions->space.first_weight - (uint64_t)self->first_presses;
    return true;
}

/* A table of 2^r entries is needed down to about its 2^(3r/4) lightest. Returns the work of filling
 * them all. */
static uint64_t lay_out_tables(proof *self, unsigned list_bits)
{
    uint64_t work = 0;
    for (unsigned i = 0; i < CLASS_COUNT; i++) {
        orbits *images = &self->images[i];
        orbits_find(images, self->solutions, self->cells, i);
        const unsigned needed = self->cells[i].rank * 3 / 4;
        const unsigned leaders = needed - (unsigned)least_of(needed, __builtin_ctz(images->count));
        self->tables[i] = (table){&self->cells[i], images, (unsigned)least_of(list_bits, leaders)};
        self->classes[i] = (side_class){&self->cells[i], images, &self->tables[images->source]};
        work += images->source == i ? table_work(&self->tables[i]) : 0;
    }
    self->front_count = is_source(self, 2) ? 2 : 1;
    return work;
}

static bool prove(proof *self, unsigned list_bits)
{
    search *run = self->goal.run;
    const uint64_t work = lay_out_tables(self, list_bits);
    raise_bound(self);
    if (!can_afford(self, work))
        return false;
    /* The pairs usually take about twice as long as the tables. */
    search_expect(run, &self->solutions->space, 3 * work);
    for (int i = 0; i < self->front_count; i++)
        if (!side_init(&self->fronts[i].pairs, run, self->classes, 2 * i))
            return false;
    archive_reader *saved = search_resumed(run, PROOF_CLASSES);
    if (saved)
        load(self, saved);

    run->proof = &self->base;
    const bool is_complete = close_gap(self);
    run->proof = NULL;
    return is_complete;
}

classes_result classes_search(coset *solutions, search *run, uint64_t until, unsigned list_bits)
{
    proof self = {{PROOF_CLASSES, place_best, save}, solutions};
    self.goal = (quest){run, &solutions->space, .until = until};

    classes_result result = {0};
    result.applies = split_coset(solutions, run, self.cells) && count_presses(&self);
    result.is_complete = result.applies && prove(&self, list_bits);
    result.choice = best_choice(&self);

    side_release(&self.fronts[0].pairs);
    side_release(&self.fronts[1].pairs);
    for (int i = 0; i < CLASS_COUNT; i++)
        table_release(&self.tables[i]);
    split_release(self.cells);
    return result;
}
