#include "registry/data_folder.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define STILLNESS (200 * MILLISECOND)

enum { SLICE_ENTRIES = 256, MAX_ENTRIES = 100000, OWN_AFTER_CHANGES = 3, WRITER_PATIENCE_S = 30 };

typedef struct data_entry {
    table_link link;
    TAILQ_ENTRY(data_entry) in_walk;
    struct data_entry *parent;
    uint64_t walk;         /* the last that found it */
    uint64_t inode, stamp; /* hashes of which file it is, and of its state */
    bool is_folder;

    bool is_new, is_pending; /* since its last change was acted on */
    nanos moved_at;          /* when it was last seen changing */
    unsigned changes;        /* in quick succession */
    nanos counted_at;
    char path[];
} data_entry;

static bool is_own(const data_entry *entry)
{
    return entry->changes >= OWN_AFTER_CHANGES;
}

static void note_change(const data_folder *self, data_entry *entry)
{
    entry->is_pending = !self->is_refreshing && !is_own(entry);
    entry->moved_at = self->clock->now;
}

/* Walking */

static data_entry *take_entry(data_folder *self, const char *path, data_entry *parent)
{
    size_t size = strlen(path) + 1;
    uint64_t hash = table_hash(0, path, size);
    for (table_link *link = table_find(&self->by_path, hash); link; link = table_find_next(link)) {
        data_entry *known = OWNER(link, data_entry, link);
        if (strcmp(known->path, path) != 0)
            continue;
        if (known->walk == self->walk)
            return NULL; /* readdir gave it twice, as it may while the folder changes */
        TAILQ_REMOVE(&self->unseen, known, in_walk);
        return known;
    }
    data_entry *made = must(calloc(1, sizeof *made + size));
    memcpy(made->path, path, size);
    made->parent = parent;
    made->is_new = !self->is_refreshing;
    made->changes = parent && is_own(parent) ? OWN_AFTER_CHANGES : 0;
    table_add(&self->by_path, &made->link, hash);
    return made;
}

static bool leads_back(const data_entry *folder)
{
    for (const data_entry *above = folder->parent; above; above = above->parent)
        if (above->inode == folder->inode)
            return true;
    return false;
}

/* A folder's own times are left out: they also change for a file that has come and gone. */
static uint64_t stamp_of(const data_entry *entry, const struct stat *status)
{
    uint64_t facts[] = {entry->inode, status->st_mode, (uint64_t)status->st_size,
                        (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
    size_t size = S_ISDIR(status->st_mode) ? 2 * sizeof *facts : sizeof facts;
    return table_hash(entry->link.hash, facts, size);
}

static bool has_writer(const char *path, const struct stat *status)
{
    int fd = S_ISREG(status->st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return false;
    bool found = file_is_being_written(fd, status, WRITER_PATIENCE_S);
    close(fd);
    return found;
}

static void visit(data_folder *self, const char *path, data_entry *parent)
{
    data_entry *entry = take_entry(self, path, parent);
    if (!entry)
        return;
    TAILQ_INSERT_TAIL(&self->seen, entry, in_walk);
    entry->walk = self->walk;
    self->count++;

    struct stat status = {0};
    if (!parent || (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))) {
        watch_path(self->changes, path);
        stat(path, &status);
    }
    entry->inode = table_hash(status.st_dev, &status.st_ino, sizeof status.st_ino);
    entry->is_folder = S_ISDIR(status.st_mode) && !leads_back(entry);
    uint64_t stamp = stamp_of(entry, &status);
    if (stamp != entry->stamp || (entry->is_pending && has_writer(path, &status)))
        note_change(self, entry);
    entry->stamp = stamp;
    self->sum += stamp;
}

static void close_listing(data_folder *self)
{
    if (self->listing)
        closedir(self->listing);
    self->listing = NULL;
}

static void begin_walk(data_folder *self)
{
    close_listing(self);
    TAILQ_CONCAT(&self->unseen, &self->seen, in_walk);
    self->walk++;
    self->walk_began = self->clock->now;
    self->sum = self->count = 0;
    self->error = 0;
    self->wants_walk = false;
    watch_begin(self->changes);
    visit(self, self->path, NULL);
    self->current = TAILQ_FIRST(&self->seen);
}

/* The next name in the current folder. Otherwise NULL, with errno set unless that was the last. */
static const char *next_name(data_folder *self)
{
    if (!self->listing) {
        watch_inside(self->changes, self->current->path);
        if (!(self->listing = opendir(self->current->path)))
            return NULL;
    }
    const struct dirent *found;
    do {
        errno = 0;
        found = readdir(self->listing);
    } while (found && (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0));
    return found ? found->d_name : NULL;
}

static void take_step(data_folder *self)
{
    errno = 0;
    const char *name =
        self->current->is_folder && self->count < MAX_ENTRIES ? next_name(self) : NULL;
    if (name) {
        char *path = join_path(self->current->path, name);
        visit(self, path, self->current);
        free(path);
        return;
    }
    self->error = errno && file_error_may_pass(errno) ? errno : 0;
    close_listing(self);
    self->current = self->error ? NULL : TAILQ_NEXT(self->current, in_walk);
}

static void forget_unseen(data_folder *self)
{
    for (data_entry *each = TAILQ_FIRST(&self->unseen), *next; each; each = next) {
        next = TAILQ_NEXT(each, in_walk);
        table_remove(&self->by_path, &each->link);
        free(each);
    }
    TAILQ_INIT(&self->unseen);
}

/* Judging */

static bool is_moving(const data_folder *self, const data_entry *entry)
{
    return entry->is_pending && self->walk_began - entry->moved_at < STILLNESS;
}

/* Returns false if the change is taken for the plugin's own. */
static bool count_change(data_folder *self, data_entry *entry)
{
    data_entry *changed = entry->is_new && entry->parent ? entry->parent : entry;
    entry->is_pending = entry->is_new = false;
    if (changed->counted_at != self->walk_began && !is_own(changed)) {
        bool is_quick = self->walk_began - changed->counted_at < self->own_window;
        changed->changes = is_quick ? changed->changes + 1 : 1;
        changed->counted_at = self->walk_began;
        if (is_own(changed))
            log_warning("%s keeps changing, so it is taken for the plugin's own and starts no more "
                        "workers; after a change of yours to it, run puzzlectl reload",
                        changed->path);
    }
    return !is_own(changed);
}

static void judge_changes(data_folder *self)
{
    data_entry *each;
    bool any_moves = false;
    TAILQ_FOREACH (each, &self->seen, in_walk)
        any_moves |= is_moving(self, each);
    if (any_moves)
        timers_set(self->clock, &self->next_walk, self->clock->now + STILLNESS);
    /* A plugin's own file may never be still, and must not hold back the others. */
    if (any_moves && self->own_window == 0)
        return;
    TAILQ_FOREACH (each, &self->seen, in_walk)
        if (each->is_pending && !is_moving(self, each) && count_change(self, each))
            self->fingerprint = self->sum;
}

static void end_walk(data_folder *self)
{
    const data_entry *gone;
    TAILQ_FOREACH (gone, &self->unseen, in_walk)
        note_change(self, gone->parent);
    forget_unseen(self);
    watch_end(self->changes);
    if (self->count >= MAX_ENTRIES && !self->was_too_large)
        log_warning("%s has more than %d entries; after a change to the deepest ones, touch a file "
                    "at its top",
                    self->path, MAX_ENTRIES);
    self->was_too_large = self->count >= MAX_ENTRIES;

    if (self->is_refreshing)
        self->fingerprint = self->sum;
    else
        judge_changes(self);
    self->is_refreshing = false;
}

bool data_folder_is_at_rest(const data_folder *self)
{
    return !self->current && !self->wants_walk;
}

void data_folder_tend(data_folder *self)
{
    if (data_folder_is_at_rest(self))
        return;
    if (!self->current)
        begin_walk(self);
    for (int i = 0; i < SLICE_ENTRIES && self->current; i++)
        take_step(self);

    if (self->error)
        watch_retry(self->changes);
    else if (!self->current)
        end_walk(self);
    if (!data_folder_is_at_rest(self))
        timers_set(self->clock, &self->next_slice, self->clock->now + 1);
}

/* Setting up */

static void want_walk(void *context)
{
    data_folder *self = context;
    self->wants_walk = self->path != NULL;
    worklist_add(self->owner);
}

static void on_next_walk(timer *fired)
{
    want_walk(OWNER(fired, data_folder, next_walk));
}

void data_folder_init(data_folder *self, watcher *shared, timers *clock, work_item *owner)
{
    *self = (data_folder){.clock = clock,
                          .owner = owner,
                          .changes = watch_new(shared, want_walk, self),
                          .next_walk.fire = on_next_walk};
    TAILQ_INIT(&self->seen);
    TAILQ_INIT(&self->unseen);
}

static void forget_everything(data_folder *self)
{
    close_listing(self);
    TAILQ_CONCAT(&self->unseen, &self->seen, in_walk);
    forget_unseen(self);
    timers_cancel(self->clock, &self->next_slice);
    timers_cancel(self->clock, &self->next_walk);
    free(self->path);
    self->path = NULL;
    self->current = NULL;
    self->error = 0;
    self->is_refreshing = self->wants_walk = false;
}

void data_folder_refresh(data_folder *self, const char *path, nanos own_window)
{
    forget_everything(self);
    self->path = must(strdup(path));
    self->own_window = own_window;
    self->is_refreshing = self->wants_walk = true;
}

void data_folder_stop(data_folder *self)
{
    forget_everything(self);
    watch_begin(self->changes);
    watch_end(self->changes);
}

void data_folder_release(data_folder *self)
{
    forget_everything(self);
    watch_destroy(self->changes);
    table_release(&self->by_path);
}
