#include "registry/data_folder.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/log.h"
#include "base/table.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define STILLNESS (200 * MILLISECOND)

enum { SLICE_ENTRIES = 256, MAX_ENTRIES = 100000, WRITER_PATIENCE_S = 30 };

typedef struct subfolder {
    STAILQ_ENTRY(subfolder) next;
    const struct subfolder *parent;
    uint64_t inode; /* a hash of which folder it is */
    char path[];
} subfolder;

/* Walking */

/* Unless a link has led back to a folder above. */
static void add_subfolder(data_folder *self, const char *path, uint64_t inode)
{
    for (const subfolder *above = self->current; above; above = above->parent)
        if (above->inode == inode)
            return;
    size_t size = strlen(path) + 1;
    subfolder *added = must(malloc(sizeof *added + size));
    *added = (subfolder){.parent = self->current, .inode = inode};
    memcpy(added->path, path, size);
    STAILQ_INSERT_TAIL(&self->found, added, next);
}

/* A folder's own times are left out: they also change for a file that has come and gone. */
static uint64_t stamp_of(const char *path, uint64_t inode, const struct stat *status)
{
    uint64_t facts[] = {inode, status->st_mode, (uint64_t)status->st_size,
                        (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
    size_t size = S_ISDIR(status->st_mode) ? 2 * sizeof *facts : sizeof facts;
    return table_hash(table_hash(0, path, strlen(path)), facts, size);
}

static bool has_writer(const char *path, const struct stat *status)
{
    bool is_recent = llabs(time(NULL) - status->st_ctim.tv_sec) <= WRITER_PATIENCE_S;
    int fd =
        S_ISREG(status->st_mode) && is_recent ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return false;
    bool found = file_is_being_written(fd, status, WRITER_PATIENCE_S);
    close(fd);
    return found;
}

static void visit(data_folder *self, const char *path)
{
    struct stat status = {0};
    if (!self->current || (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))) {
        watch_path(self->changes, path);
        stat(path, &status);
    }
    uint64_t inode = table_hash(status.st_dev, &status.st_ino, sizeof status.st_ino);
    if (S_ISDIR(status.st_mode))
        add_subfolder(self, path, inode);
    bool is_change_pending = !self->is_refreshing && self->last_sum != self->fingerprint;
    self->has_writer = self->has_writer || (is_change_pending && has_writer(path, &status));
    self->sum += stamp_of(path, inode, &status);
    self->count++;
}

static void close_listing(data_folder *self)
{
    if (self->listing)
        closedir(self->listing);
    self->listing = NULL;
}

static void forget_walk(data_folder *self)
{
    close_listing(self);
    for (subfolder *each = STAILQ_FIRST(&self->found), *next; each; each = next) {
        next = STAILQ_NEXT(each, next);
        free(each);
    }
    STAILQ_INIT(&self->found);
    self->current = NULL;
}

static void begin_walk(data_folder *self)
{
    forget_walk(self);
    self->walk_began = self->clock->now;
    self->sum = self->count = 0;
    self->error = 0;
    self->wants_walk = self->has_writer = false;
    watch_begin(self->changes);
    visit(self, self->path);
    self->current = STAILQ_FIRST(&self->found);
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
    const char *name = self->count < MAX_ENTRIES ? next_name(self) : NULL;
    if (name) {
        char *path = join_path(self->current->path, name);
        visit(self, path);
        free(path);
        return;
    }
    self->error = errno && file_error_may_pass(errno) ? errno : 0;
    close_listing(self);
    self->current = self->error ? NULL : STAILQ_NEXT(self->current, next);
}

static void end_walk(data_folder *self)
{
    forget_walk(self);
    watch_end(self->changes);
    if (self->count >= MAX_ENTRIES && !self->was_too_large)
        log_warning("%s has more than %d entries; after a change to the deepest ones, touch a file "
                    "at its top",
                    self->path, MAX_ENTRIES);
    self->was_too_large = self->count >= MAX_ENTRIES;

    if (self->sum != self->last_sum || self->has_writer)
        self->moved_at = self->clock->now;
    self->last_sum = self->sum;
    if (self->is_refreshing || self->walk_began - self->moved_at >= STILLNESS)
        self->fingerprint = self->sum;
    else if (self->sum != self->fingerprint)
        timers_set(self->clock, &self->next_walk, self->moved_at + STILLNESS);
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
    STAILQ_INIT(&self->found);
}

static void forget_everything(data_folder *self)
{
    forget_walk(self);
    timers_cancel(self->clock, &self->next_slice);
    timers_cancel(self->clock, &self->next_walk);
    free(self->path);
    self->path = NULL;
    self->error = 0;
    self->is_refreshing = self->wants_walk = false;
}

void data_folder_refresh(data_folder *self, const char *path)
{
    forget_everything(self);
    self->path = must(strdup(path));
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
}
