#include "store/backlog.h"

#include "base/alloc.h"
#include "jobs/offers.h"

#include <sys/param.h>

#define AHEAD (20 * MILLISECOND)
/* For which daemons that have a free core may take a job before one that has none. */
#define HEAD_START (100 * MILLISECOND)

/* A lane can seem to have jobs while another daemon has them all locked, or while none of them can
 * run here. The pause after a claim that brought nothing doubles between these two. */
#define SHORTEST_PAUSE (25 * MILLISECOND)
#define LONGEST_PAUSE SECOND

/* In a burst of new jobs, clients are waiting for tickets. Fetching far ahead would take half of
 * the database's time from them. */
enum { AHEAD_IN_BURST = 64 };

enum { MAX_WINDOW = 1024 };

/* All the stored jobs of one identity have one share of the cores. */
typedef struct stored_account {
    account account;
    table_link by_name;
    size_t lanes;
    char name[];
} stored_account;

static nanos now(const backlogs *self)
{
    return self->scheduler->clock->now;
}

static uint64_t hash_of(const char *name)
{
    return table_hash(0, name, strlen(name));
}

static stored_account *find_or_add_account(backlogs *self, const char *name)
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
static backlog *find_or_add(backlogs *self, const char *name)
{
    uint64_t hash = hash_of(name);
    for (table_link *link = table_find(&self->by_name, hash); link; link = table_find_next(link))
        if (strcmp(OWNER(link, backlog, by_name)->name.chars, name) == 0)
            return OWNER(link, backlog, by_name);
    backlog *added = NEW(backlog, .waiting_since = NEVER);
    if (snprintf(added->name.chars, LANE_NAME_SIZE, "%s", name) >= LANE_NAME_SIZE ||
        !lane_name_split(added->name.chars, &added->parts)) {
        free(added);
        return NULL;
    }
    added->payer = find_or_add_account(self, added->parts.account);
    added->payer->lanes++;
    table_add(&self->by_name, &added->by_name, hash);
    TAILQ_INSERT_HEAD(&self->all, added, link);
    self->count++;
    return added;
}

static void remove_backlog(backlogs *self, backlog *gone)
{
    if (--gone->payer->lanes == 0) {
        account_release(&gone->payer->account);
        table_remove(&self->accounts, &gone->payer->by_name);
        free(gone->payer);
    }
    table_remove(&self->by_name, &gone->by_name);
    TAILQ_REMOVE(&self->all, gone, link);
    self->count--;
    free(gone);
}

void backlogs_init(backlogs *self, const config *settings, scheduler *deciding, pool_finder pools)
{
    *self = (backlogs){settings, deciding, pools};
    TAILQ_INIT(&self->all);
}

void backlogs_release(backlogs *self)
{
    for (backlog *each = TAILQ_FIRST(&self->all), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        remove_backlog(self, each);
    }
    table_release(&self->by_name);
    table_release(&self->accounts);
    timers_cancel(self->scheduler->clock, &self->wake);
}

account *backlog_account(const backlog *self)
{
    return &self->payer->account;
}

void backlog_note_end(backlog *self, nanos duration)
{
    duration = MAX(duration, MICROSECOND);
    self->pace = self->pace ? self->pace + (duration - self->pace) / 4 : duration;
    self->window = MIN(self->window + 1, MAX_WINDOW);
}

pool *backlogs_pool(const backlogs *self, const char *plugin)
{
    pool *found = self->pools.find(self->pools.context, plugin);
    return found && !pool_cannot_start(found) ? found : NULL;
}

job_needs backlogs_limits(const backlogs *self, const pool *takers)
{
    return (job_needs){(int64_t)self->config->max_request,
                       pool_limits(takers)->max_timeout / MILLISECOND};
}

/* A worker that is being killed keeps its core for a moment after its job has ended. */
static bool is_needless(const backlog *which)
{
    const account *payer = backlog_account(which);
    return which->held == 0 && which->waiting_since == NEVER &&
           payer->shares[SHARE_REGULAR].cores + payer->shares[SHARE_LOW].cores + payer->paused == 0;
}

void backlogs_update(backlogs *self, const name_list *waiting)
{
    self->surveys++;
    const name_entry *entry;
    STAILQ_FOREACH (entry, waiting, next) {
        backlog *found = find_or_add(self, entry->name);
        if (!found)
            continue;
        found->seen_in = self->surveys;
        found->waiting_since = MIN(found->waiting_since, now(self));
    }
    for (backlog *each = TAILQ_FIRST(&self->all), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->seen_in != self->surveys)
            each->waiting_since = NEVER;
        if (is_needless(each))
            remove_backlog(self, each);
    }
}

void backlogs_note_claim(backlogs *self, backlog *which, bool was_of_use)
{
    which->pause = was_of_use ? 0 : MIN(MAX(2 * which->pause, SHORTEST_PAUSE), LONGEST_PAUSE);
    which->next_claim = now(self) + which->pause;
}

/* Claims */

/* Whether the time has come. If not, the loop will turn when it has. */
static bool has_come(backlogs *self, nanos time, nanos *look_again)
{
    if (time > now(self))
        *look_again = MIN(*look_again, time);
    return time <= now(self);
}

static size_t make_offers(backlogs *self, offer *offers, backlog **of)
{
    size_t count = 0;
    nanos look_again = NEVER, head_start = self->config->store.url ? HEAD_START : 0;
    backlog *each;
    TAILQ_FOREACH (each, &self->all, link) {
        bool is_due = each->waiting_since != NEVER && has_come(self, each->next_claim, &look_again);
        pool *takers = is_due ? backlogs_pool(self, each->parts.plugin) : NULL;
        if (!takers)
            continue;
        of[count] = each;
        offers[count++] =
            (offer){queue_lane(&takers->queue, backlog_account(each), each->parts.priority),
                    has_come(self, each->waiting_since + head_start, &look_again)};
    }
    if (look_again != NEVER)
        timers_set(self->scheduler->clock, &self->wake, look_again);
    return count;
}

static size_t count_ahead(const backlogs *self, const backlog *which, const lane *own,
                          const store_round *round)
{
    size_t cores = MIN(self->scheduler->cores, own->queue->max_running);
    size_t quick = which->pace > 0 ? cores * (size_t)(AHEAD / which->pace) : 0;
    if (round_is_burst(round))
        quick = MIN(quick, AHEAD_IN_BURST);
    return room_left(own->length, MIN(quick, which->window));
}

static void add_claim(backlogs *self, backlog *from, const offer *weighed, store_round *round)
{
    size_t count = weighed->wanted + count_ahead(self, from, weighed->lane, round);
    if (count == 0)
        return;
    claim *added = NEW(claim, .from = from, .lane_name = from->name.chars,
                       .starting = weighed->wanted, .count = count,
                       .most = backlogs_limits(self, OWNER(weighed->lane->queue, pool, queue)));
    STAILQ_INIT(&added->jobs);
    STAILQ_INSERT_TAIL(&round->claims, added, next);
    TAILQ_REMOVE(&self->all, from, link);
    TAILQ_INSERT_TAIL(&self->all, from, link);
}

void backlogs_add_claims(backlogs *self, store_round *round)
{
    if (self->count == 0)
        return;
    offer *offers = must(calloc(self->count, sizeof *offers));
    backlog **of = must(calloc(self->count, sizeof(backlog *)));
    size_t count = make_offers(self, offers, of);
    scheduler_weigh_offers(self->scheduler, offers, count);
    for (size_t i = 0; i < count; i++)
        add_claim(self, of[i], &offers[i], round);
    free(offers);
    free(of);
}
