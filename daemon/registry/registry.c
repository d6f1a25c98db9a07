#include "registry/registry.h"

#include "base/alloc.h"
#include "pool/race_pool.h"

#include <sys/param.h>
#include <unistd.h>

#define SCAN_AGAIN (200 * MILLISECOND)

/* Trials that all ran at once would use up the descriptors, and take each other's time to load. */
enum { MIN_TRIALS_AT_ONCE = 4 };
/* A worker holds three descriptors, and needs eight while it starts. Each plugin holds one. */
enum { OWN_DESCRIPTORS = 48, DESCRIPTORS_FOR_A_WORKER = 8, WORKERS_TO_MAKE_ROOM = 3 };

static uint64_t hash_of(const char *name)
{
    return table_hash(0, name, strlen(name));
}

slot *registry_find(const registry *self, const char *name)
{
    for (table_link *link = table_find(&self->by_name, hash_of(name)); link;
         link = table_find_next(link)) {
        slot *found = OWNER(link, slot, by_name);
        if (strcmp(pool_name(&found->pool), name) == 0)
            return found;
    }
    return NULL;
}

static pool *find_pool(const void *self, const char *name)
{
    slot *place = registry_find(self, name);
    return place && pool_takes_jobs(&place->pool) ? &place->pool : NULL;
}

pool_finder registry_pools(const registry *self)
{
    return (pool_finder){find_pool, self};
}

static void add_slot(registry *self, const char *name)
{
    slot *added =
        slot_new(name, self->config, self->loop, self->watcher, self->scheduler, &self->active);
    table_add(&self->by_name, &added->by_name, hash_of(name));
    slot *later;
    TAILQ_FOREACH (later, &self->slots, in_registry)
        if (strcmp(pool_name(&later->pool), name) > 0)
            break;
    if (later)
        TAILQ_INSERT_BEFORE(later, added, in_registry);
    else
        TAILQ_INSERT_TAIL(&self->slots, added, in_registry);
}

static void take_new_files(registry *self)
{
    for (size_t i = 0; i < self->folders.count; i++) {
        const found_file *file = &self->folders.files[i];
        if (*file->name && !registry_find(self, file->name))
            add_slot(self, file->name);
        if (!*file->name && file->is_new) {
            log_warning("refused %s: %s", file->path, folders_name_advice(file));
            self->past_refusals++;
        }
    }
}

static void run_scan(timer *next_scan)
{
    registry *self = OWNER(next_scan, registry, next_scan);
    timers *clock = &self->loop->timers;
    scan current = {.number = ++self->scans, .is_reload = self->wants_reload};
    self->wants_reload = false;
    if (folders_scan(&self->folders, self->changes, clock->now, current.is_reload))
        timers_set(clock, next_scan, clock->now + SCAN_AGAIN);
    take_new_files(self);

    slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry) {
        const char *name = pool_name(&each->pool);
        slot_update(each, folders_winner(&self->folders, name, FILE_LIBRARY),
                    folders_winner(&self->folders, name, FILE_SETTINGS), current);
    }
}

static void scan_soon(void *context)
{
    registry *self = context;
    if (self->changes)
        timers_set(&self->loop->timers, &self->next_scan, self->loop->timers.now);
}

void registry_init(registry *self, const config *settings, loop *events, scheduler *deciding)
{
    *self = (registry){
        .config = settings,
        .loop = events,
        .scheduler = deciding,
        .watcher = watcher_new(events),
        .max_trials = MAX(MIN_TRIALS_AT_ONCE, settings->cores),
        .descriptors = (size_t)getdtablesize(),
        .next_scan.fire = run_scan,
    };
    TAILQ_INIT(&self->slots);
    TAILQ_INIT(&self->active);
    folders_init(&self->folders, &settings->plugin_folders);
    self->changes = watch_new(self->watcher, scan_soon, self);
    run_scan(&self->next_scan);

    /* The daemon's first jobs may come at once, and need a candidate to wait for. */
    slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry)
        while (plugin_files_are_being_read(&each->files) && !each->is_restoring)
            slot_tend(each, self->scans);
}

uint64_t registry_reload(registry *self)
{
    self->wants_reload = true;
    scan_soon(self);
    return self->scans + 1;
}

bool registry_has_settled(const registry *self, uint64_t scan_number)
{
    const slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry)
        if (slot_is_busy(each) && each->busy_since <= scan_number)
            return false;
    return self->scans >= scan_number;
}

/* Plugins that jobs are waiting for go first, and may double the bound. */
static void begin_trials(registry *self, bool only_wanted)
{
    size_t running = 0;
    slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry)
        running += each->pool.trial.is_running;
    TAILQ_FOREACH (each, &self->slots, in_registry) {
        if (running >= (only_wanted ? 2 : 1) * self->max_trials)
            return;
        if (pool_awaits_trial(&each->pool) && (!only_wanted || each->pool.queue.waiting > 0)) {
            pool_begin_trial(&each->pool);
            running += each->pool.trial.is_running;
        }
    }
}

static void spare_workers(registry *self, size_t count, bool only_unused)
{
    slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry)
        while (count > 0 && pool_spare_worker(&each->pool, only_unused))
            count--;
}

static void recount(registry *self, slot *tended)
{
    slot_totals now = {pool_serving(&tended->pool) != NULL, tended->pool.queue.idle_workers};
    self->totals.serving += now.serving - tended->counted.serving;
    self->totals.idle_workers += now.idle_workers - tended->counted.idle_workers;
    tended->counted = now;
}

static void remove_slot(registry *self, slot *needless)
{
    table_remove(&self->by_name, &needless->by_name);
    self->past_refusals += needless->refusals;
    TAILQ_REMOVE(&self->slots, needless, in_registry);
    slot_destroy(needless);
}

/* After all the slots, since a race depends on what has become of its members. */
static void tend_races(registry *self)
{
    work_item *item;
    TAILQ_FOREACH (item, &self->active, link) {
        pool *each = &OWNER(item, slot, activity)->pool;
        if (pool_awaits_trial(each) && settings_name_a_race(each->candidate->settings))
            race_pool_try(each, registry_pools(self));
        race_pool_begin_jobs(each, registry_pools(self));
    }
}

void registry_tend(registry *self)
{
    size_t in_want = 0;
    bool any_awaits_trial = false;
    for (work_item *item = TAILQ_FIRST(&self->active), *next; item; item = next) {
        slot *each = OWNER(item, slot, activity);
        slot_tend(each, self->scans);
        recount(self, each);
        next = TAILQ_NEXT(item, link);
        any_awaits_trial |= pool_awaits_trial(&each->pool);
        in_want += each->pool.wants_room;
        each->pool.wants_room = false;
        if (slot_is_needless(each))
            remove_slot(self, each);
        else if (slot_is_at_rest(each))
            worklist_remove(item);
    }
    tend_races(self);
    if (any_awaits_trial) {
        begin_trials(self, true);
        begin_trials(self, false);
    }
    /* Every trial leaves an idle worker, and with hundreds of plugins they cannot all stay. */
    size_t taken = OWN_DESCRIPTORS + self->by_name.count +
                   self->totals.idle_workers * DESCRIPTORS_FOR_A_WORKER;
    if (taken > self->descriptors)
        spare_workers(self, 1 + (taken - self->descriptors) / DESCRIPTORS_FOR_A_WORKER, true);
    if (in_want > 0)
        spare_workers(self, in_want * WORKERS_TO_MAKE_ROOM, false);
}

const char *registry_trouble(const registry *self)
{
    if (self->folders.is_incomplete)
        return "cannot read a plugin folder";
    bool any_takes_jobs = false;
    const slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry) {
        if (slot_is_starved(each))
            return "too short of resources to start a plugin";
        any_takes_jobs |= pool_serving(&each->pool) != NULL;
    }
    return any_takes_jobs ? NULL : "no plugin serves";
}

void registry_close(registry *self)
{
    if (!self->changes)
        return;
    watch_destroy(self->changes);
    self->changes = NULL;
    timers_cancel(&self->loop->timers, &self->next_scan);
    slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry)
        slot_close(each);
}

void registry_kill_workers(const registry *self)
{
    const slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry)
        pool_kill_workers(&each->pool);
}

bool registry_has_workers(const registry *self)
{
    const slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry)
        if (pool_count(&each->pool).all > 0)
            return true;
    return false;
}

void registry_release(registry *self)
{
    registry_close(self);
    for (slot *each = TAILQ_FIRST(&self->slots), *next; each; each = next) {
        next = TAILQ_NEXT(each, in_registry);
        slot_destroy(each);
    }
    table_release(&self->by_name);
    folders_release(&self->folders);
    watcher_destroy(self->watcher);
}
