#include "store/lanes.h"

#include "base/alloc.h"

#include <sys/param.h>

#define AHEAD (20 * MILLISECOND)
#define HEAD_START (100 * MILLISECOND)

/* In a burst of new jobs, clients are waiting for tickets. Fetching far ahead would take half of
 * the database's time from them. */
enum { AHEAD_IN_BURST = 64 };

enum { MAX_WINDOW = 1024 };

/* All the stored jobs of one key, or without keys of one host, have one share of the cores. */
typedef struct stored_account {
    account account;
    table_link by_name;
    size_t lanes;
    char name[];
} stored_account;

static nanos now(const lanes *self)
{
    return self->scheduler->clock->now;
}

static uint64_t hash_of(const char *name)
{
    return table_hash(0, name, strlen(name));
}

static stored_account *find_or_add_account(lanes *self, const char *name)
{
    uint64_t hash = hash_of(name);
    for (table_link *link = table_find(&self->accounts, hash); link; link = table_find_next(link))
        if (strcmp(OWNER(link, stored_account, by_name)->name, name) == 0)
            return OWNER(link, stored_account, by_name);
    size_t size = strlen(name) + 1;
    stored_account *added = must(calloc(1, sizeof *added + size));
    memcpy(added->name, name, size);
    table_add(&self->accounts, &added->by_name, hash);
    return added;
}

/* NULL for a name that no daemon can have written. */
static stored_lane *find_or_add(lanes *self, const char *name)
{
    uint64_t hash = hash_of(name);
    for (table_link *link = table_find(&self->by_name, hash); link; link = table_find_next(link))
        if (strcmp(OWNER(link, stored_lane, by_name)->name.chars, name) == 0)
            return OWNER(link, stored_lane, by_name);
    stored_lane *added = NEW(stored_lane, .waiting_since = NEVER);
    if (snprintf(added->name.chars, LANE_NAME_SIZE, "%s", name) >= LANE_NAME_SIZE ||
        !lane_name_split(added->name.chars, &added->parts)) {
        free(added);
        return NULL;
    }
    added->payer = find_or_add_account(self, added->parts.account);
    added->payer->lanes++;
    table_add(&self->by_name, &added->by_name, hash);
    TAILQ_INSERT_HEAD(&self->all, added, link);
    return added;
}

static void remove_lane(lanes *self, stored_lane *gone)
{
    if (--gone->payer->lanes == 0) {
        account_release(&gone->payer->account);
        table_remove(&self->accounts, &gone->payer->by_name);
        free(gone->payer);
    }
    table_remove(&self->by_name, &gone->by_name);
    TAILQ_REMOVE(&self->all, gone, link);
    free(gone);
}

void lanes_init(lanes *self, const scheduler *deciding, const registry *plugins, bool is_shared)
{
    *self = (lanes){deciding, plugins, .head_start = is_shared ? HEAD_START : 0};
    TAILQ_INIT(&self->all);
}

void lanes_release(lanes *self)
{
    for (stored_lane *each = TAILQ_FIRST(&self->all), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        remove_lane(self, each);
    }
    table_release(&self->by_name);
    table_release(&self->accounts);
    timers_cancel(self->scheduler->clock, &self->wake);
}

account *lane_account(const stored_lane *self)
{
    return &self->payer->account;
}

void lane_note_end(stored_lane *self, nanos duration)
{
    duration = MAX(duration, MICROSECOND);
    self->pace = self->pace ? self->pace + (duration - self->pace) / 4 : duration;
    self->window = MIN(self->window + 1, MAX_WINDOW);
}

pool *lanes_pool(const lanes *self, const stored_lane *which)
{
    slot *place = registry_find(self->plugins, which->parts.plugin);
    bool can_run = place && pool_serving(&place->pool) && !pool_cannot_start(&place->pool);
    return can_run ? &place->pool : NULL;
}

/* A worker that is being killed keeps its core for a moment after its job has ended. */
static bool is_needless(const stored_lane *which)
{
    const account *payer = lane_account(which);
    return which->held == 0 && which->waiting_since == NEVER &&
           payer->shares[SHARE_REGULAR].cores + payer->shares[SHARE_LOW].cores + payer->paused == 0;
}

void lanes_update(lanes *self, const name_list *waiting)
{
    self->surveys++;
    const name_entry *entry;
    STAILQ_FOREACH (entry, waiting, next) {
        stored_lane *found = find_or_add(self, entry->name);
        if (!found)
            continue;
        found->seen_in = self->surveys;
        found->waiting_since = MIN(found->waiting_since, now(self));
    }
    for (stored_lane *each = TAILQ_FIRST(&self->all), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->seen_in != self->surveys)
            each->waiting_since = NEVER;
        if (is_needless(each))
            remove_lane(self, each);
    }
}

void lanes_back_off(lanes *self, stored_lane *which, nanos pause)
{
    which->next_claim = now(self) + pause;
}

/* Planning */

typedef struct plan {
    lanes *lanes;
    store_round *round;
    size_t free_cores;
    size_t contenders; /* lanes whose claimed jobs wait for a core */
    nanos look_again;
} plan;

/* Jobs that wait only for a worker to start will take a core too. */
static size_t count_free_cores(const lanes *self)
{
    size_t taken = self->scheduler->running_count;
    const work_item *each;
    TAILQ_FOREACH (each, &self->plugins->active, link) {
        const queue *jobs = &OWNER(each, slot, activity)->pool.queue;
        taken += MIN(jobs->waiting, room_left(jobs->running, jobs->max_running));
    }
    return room_left(taken, self->scheduler->cores);
}

static size_t count_free_workers(const plan *self, const stored_lane *which, const queue *jobs)
{
    size_t taken = jobs->running + jobs->waiting;
    const claim *each;
    STAILQ_FOREACH (each, &self->round->claims, next)
        if (strcmp(each->lane->parts.plugin, which->parts.plugin) == 0)
            taken += each->starting;
    return room_left(taken, jobs->max_running);
}

static lane *scheduler_lane(const stored_lane *which, pool *takers)
{
    return queue_lane(&takers->queue, lane_account(which), which->parts.priority);
}

/* Each contender may end up paused, and stored jobs leave half of --max-paused to the clients. */
static bool should_contend(plan *self, const stored_lane *which, const lane *own)
{
    const scheduler *deciding = self->lanes->scheduler;
    if (own->priority == PRIORITY_LOW || own->is_waiting ||
        self->contenders >= MAX(deciding->max_paused / 2, 1) ||
        (which->held > 0 && !scheduler_owes_core(deciding, own)))
        return false;
    nanos due = which->waiting_since + self->lanes->head_start;
    if (due > now(self->lanes))
        self->look_again = MIN(self->look_again, due);
    return due <= now(self->lanes);
}

static size_t count_ahead(const plan *self, const stored_lane *which, const lane *own)
{
    size_t cores = MIN(self->lanes->scheduler->cores, own->queue->max_running);
    size_t quick = which->pace > 0 ? cores * (size_t)(AHEAD / which->pace) : 0;
    if (round_is_burst(self->round))
        quick = MIN(quick, AHEAD_IN_BURST);
    return room_left(own->length, MIN(quick, which->window));
}

static void plan_lane(plan *self, stored_lane *which, pool *takers, size_t rivals)
{
    const lane *own = scheduler_lane(which, takers);
    size_t starting =
        MIN(howmany(self->free_cores, rivals), count_free_workers(self, which, &takers->queue));
    self->free_cores -= starting;
    if (starting == 0 && should_contend(self, which, own)) {
        starting = 1;
        self->contenders++;
    }
    size_t count = starting + count_ahead(self, which, own);
    if (count == 0)
        return;
    claim *added = NEW(claim, .lane = which, .lane_name = which->name.chars, .starting = starting,
                       .count = count);
    STAILQ_INIT(&added->jobs);
    STAILQ_INSERT_TAIL(&self->round->claims, added, next);
}

/* The pool of a lane that may claim now, or NULL. */
static pool *pool_if_due(plan *self, const stored_lane *which, job_priority priority)
{
    if (which->waiting_since == NEVER || which->parts.priority != priority)
        return NULL;
    if (which->next_claim <= now(self->lanes))
        return lanes_pool(self->lanes, which);
    self->look_again = MIN(self->look_again, which->next_claim);
    return NULL;
}

static void plan_priority(plan *self, job_priority priority)
{
    size_t rivals = 0;
    stored_lane *each;
    TAILQ_FOREACH (each, &self->lanes->all, link)
        rivals += pool_if_due(self, each, priority) != NULL;
    for (each = TAILQ_FIRST(&self->lanes->all); rivals > 0; each = TAILQ_NEXT(each, link)) {
        pool *takers = pool_if_due(self, each, priority);
        if (takers)
            plan_lane(self, each, takers, rivals--);
    }
}

void lanes_plan(lanes *self, store_round *round)
{
    if (TAILQ_EMPTY(&self->all))
        return;
    plan state = {self, round, .free_cores = count_free_cores(self), .look_again = NEVER};
    const stored_lane *each;
    TAILQ_FOREACH (each, &self->all, link) {
        pool *takers = each->held > 0 ? lanes_pool(self, each) : NULL;
        state.contenders += takers && each->parts.priority != PRIORITY_LOW &&
                            scheduler_lane(each, takers)->is_waiting;
    }
    for (job_priority priority = 0; priority < PRIORITY_COUNT; priority++)
        plan_priority(&state, priority);

    const claim *made;
    STAILQ_FOREACH (made, &round->claims, next) {
        TAILQ_REMOVE(&self->all, made->lane, link);
        TAILQ_INSERT_TAIL(&self->all, made->lane, link);
    }
    if (state.look_again != NEVER)
        timers_set(self->scheduler->clock, &self->wake, state.look_again);
}
