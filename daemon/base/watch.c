#include "base/watch.h"

#include "base/alloc.h"
#include "base/log.h"

#include <errno.h>
#include <limits.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define QUIET (30 * MILLISECOND)
#define LONGEST_DELAY (200 * MILLISECOND)

#define ENTRY_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE)
#define FILE_EVENTS (IN_CLOSE_WRITE | IN_MODIFY | IN_ATTRIB)

enum { MAX_LINKS = 40 };

/* Events on one inode: all of them, or those about one entry of a folder. */
typedef struct interest {
    int descriptor;
    char *entry;
} interest;

typedef struct interests {
    interest *items;
    size_t count;
} interests;

struct watch {
    loop *loop;
    source inotify;
    void (*changed)(void *context);
    void *context;
    interests current, previous;
    timer quiet;
    nanos first_event;
};

static bool is_of_interest(const interests *all, int descriptor, const char *entry)
{
    for (size_t i = 0; i < all->count; i++) {
        const interest *each = &all->items[i];
        if (each->descriptor == descriptor &&
            (!each->entry || !entry || strcmp(each->entry, entry) == 0))
            return true;
    }
    return false;
}

static void forget(interests *all)
{
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i].entry);
    free(all->items);
    *all = (interests){0};
}

static void on_quiet(timer *quiet)
{
    watch *self = OWNER(quiet, watch, quiet);
    self->changed(self->context);
}

static void wait_for_quiet(watch *self)
{
    timers *clock = &self->loop->timers;
    if (!self->quiet.place)
        self->first_event = clock->now;
    timers_set(clock, &self->quiet, MIN(clock->now + QUIET, self->first_event + LONGEST_DELAY));
}

static void on_events(source *inotify)
{
    watch *self = OWNER(inotify, watch, inotify);
    _Alignas(struct inotify_event) char bytes[16 * 1024];
    ssize_t size = read(inotify->fd, bytes, sizeof bytes);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(bytes + at);
        if (event->mask & IN_Q_OVERFLOW ||
            is_of_interest(&self->current, event->wd, event->len ? event->name : NULL))
            wait_for_quiet(self);
        at += (ssize_t)(sizeof *event + event->len);
    }
}

watch *watch_new(loop *events, void (*changed)(void *context), void *context)
{
    watch *self =
        NEW(watch, .loop = events, .changed = changed, .context = context, .quiet.fire = on_quiet);
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0 || !loop_watch(events, &self->inotify, fd, on_events))
        log_warning("cannot watch files (inotify: %s); send SIGHUP after each change",
                    strerror(errno));
    return self;
}

void watch_destroy(watch *self)
{
    timers_cancel(&self->loop->timers, &self->quiet);
    loop_drop(self->loop, &self->inotify);
    forget(&self->current);
    free(self);
}

void watch_begin(watch *self)
{
    self->previous = self->current;
    self->current = (interests){0};
}

void watch_end(watch *self)
{
    for (size_t i = 0; i < self->previous.count; i++)
        if (!is_of_interest(&self->current, self->previous.items[i].descriptor, NULL))
            inotify_rm_watch(self->inotify.fd, self->previous.items[i].descriptor);
    forget(&self->previous);
}

static void add(watch *self, const char *path, uint32_t events, const char *entry)
{
    int descriptor = inotify_add_watch(self->inotify.fd, *path ? path : "/", events | IN_MASK_ADD);
    if (descriptor < 0 && errno == ENOSPC)
        log_warning("cannot watch %s: fs.inotify.max_user_watches is used up", path);
    if (descriptor < 0 || (entry && is_of_interest(&self->current, descriptor, entry)))
        return;
    interests *all = &self->current;
    all->items = must(reallocarray(all->items, all->count + 1, sizeof *all->items));
    all->items[all->count++] = (interest){descriptor, entry ? must(strdup(entry)) : NULL};
}

/* Watches each entry along `path` in the folder that holds it. At a symbolic link it stops,
 * rewrites `path` to lead through the link's target, and returns true. */
static bool watch_up_to_link(watch *self, char path[PATH_MAX])
{
    char steps[PATH_MAX], target[PATH_MAX];
    memcpy(steps, path, strlen(path) + 1);
    for (char *slash = steps, *end; *slash; slash = end) {
        end = strchrnul(slash + 1, '/');
        const char *rest = path + (end - steps);
        *slash = *end = '\0';
        add(self, steps, ENTRY_EVENTS, slash + 1);
        *slash = '/';

        ssize_t length = readlink(steps, target, sizeof target - 1);
        if (length > 0) {
            char *next;
            int folder_length = *target == '/' ? 0 : (int)(slash + 1 - steps);
            if (asprintf(&next, "%.*s%.*s%s", folder_length, steps, (int)length, target, rest) < 0)
                return false;
            bool fits = snprintf(path, PATH_MAX, "%s", next) < PATH_MAX;
            free(next);
            return fits;
        }
        *end = *rest;
    }
    return false;
}

void watch_path(watch *self, const char *path)
{
    char followed[PATH_MAX];
    if (!self->inotify.watched || snprintf(followed, sizeof followed, "%s", path) >= PATH_MAX)
        return;
    for (int links = 0; links < MAX_LINKS && watch_up_to_link(self, followed); links++)
        continue;

    struct stat status;
    if (stat(path, &status) == 0)
        add(self, path, S_ISDIR(status.st_mode) ? ENTRY_EVENTS | IN_ATTRIB : FILE_EVENTS, NULL);
}
