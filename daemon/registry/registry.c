#include "registry/registry.h"

#include "base/alloc.h"

#define SCAN_AGAIN (200 * MILLISECOND)

slot *registry_find(const registry *self, const char *name)
{
    slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry)
        if (strcmp(pool_name(&each->pool), name) == 0)
            break;
    return each;
}

static void add_slot(registry *self, const char *name)
{
    slot *added = slot_new(name, self->config, self->loop, self->scheduler), *later;
    TAILQ_FOREACH (later, &self->slots, in_registry)
        if (strcmp(pool_name(&later->pool), name) > 0)
            break;
    if (later)
        TAILQ_INSERT_BEFORE(later, added, in_registry);
    else
        TAILQ_INSERT_TAIL(&self->slots, added, in_registry);
}

static bool is_listed(const found_files *files, const char *path)
{
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i].path, path) == 0)
            return true;
    return false;
}

static void list_files(registry *self)
{
    found_files earlier = self->files;
    self->files = folders_list(&self->config->plugin_folders, self->changes);
    for (size_t i = 0; i < self->files.count; i++) {
        const found_file *file = &self->files.items[i];
        if (*file->name && !registry_find(self, file->name))
            add_slot(self, file->name);
        if (!*file->name && !is_listed(&earlier, file->path)) {
            log_warning("refused %s: " BAD_FILE_NAME, file->path);
            self->past_refusals++;
        }
    }
    found_files_release(&earlier);
}

static void run_scan(timer *next_scan)
{
    registry *self = OWNER(next_scan, registry, next_scan);
    scan current = {.number = ++self->scans, .is_reload = self->wants_reload};
    self->wants_reload = false;
    list_files(self);

    bool again = false;
    slot *each;
    TAILQ_FOREACH (each, &self->slots, in_registry)
        again |=
            slot_update(each, found_files_winner(&self->files, pool_name(&each->pool)), current);
    if (again)
        timers_set(&self->loop->timers, next_scan, self->loop->timers.now + SCAN_AGAIN);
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
        .config = settings, .loop = events, .scheduler = deciding, .next_scan.fire = run_scan};
    TAILQ_INIT(&self->slots);
    self->changes = watch_new(events, scan_soon, self);
    run_scan(&self->next_scan);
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

void registry_tend(registry *self)
{
    for (slot *each = TAILQ_FIRST(&self->slots), *next; each; each = next) {
        next = TAILQ_NEXT(each, in_registry);
        slot_tend(each);
        if (slot_is_needless(each)) {
            self->past_refusals += each->refusals;
            TAILQ_REMOVE(&self->slots, each, in_registry);
            slot_destroy(each);
        }
    }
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
    found_files_release(&self->files);
}
