#include "base/watch.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/log.h"
#include "base/table.h"

#include <errno.h>
#include <limits.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <unistd.h>

#define QUIET (30 * MILLISECOND)
#define LONGEST_DELAY (200 * MILLISECOND)
#define RETRY_AFTER SECOND

#define ENTRY_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE)
#define FILE_EVENTS (IN_CLOSE_WRITE | IN_MODIFY | IN_ATTRIB)

enum { MAX_LINKS = 40 };

struct watcher {
    loop *loop;
    source inotify;
    table interests; /* by inotify's descriptor for the inode */
    int logged_error;
};

/* Some events on one inode, which one watch wants to hear of. */
typedef struct interest {
    table_link in_watcher;
    LIST_ENTRY(interest) in_watch;
    watch *watch;
    uint64_t round; /* in which it was last named */
    uint32_t events;
    char *entry; /* only those about this entry of a folder; or NULL */
} interest;

struct watch {
    watcher *shared;
    void (*changed)(void *context);
    void *context;
    LIST_HEAD(, interest) interests;
    uint64_t round; /* counts the calls of watch_begin */
    timer quiet, retry;
    nanos first_event;
};

static timers *timers_of(const watch *self)
{
    return &self->shared->loop->timers;
}

/* Events */

static void on_quiet(timer *quiet)
{
    watch *self = OWNER(quiet, watch, quiet);
    self->changed(self->context);
}

static void on_retry(timer *retry)
{
    watch *self = OWNER(retry, watch, retry);
    self->changed(self->context);
}

void watch_retry(watch *self)
{
    if (!self->retry.place)
        timers_set(timers_of(self), &self->retry, timers_of(self)->now + RETRY_AFTER);
}

static void wait_for_quiet(watch *self)
{
    timers *clock = timers_of(self);
    if (!self->quiet.place)
        self->first_event = clock->now;
    timers_set(clock, &self->quiet, MIN(clock->now + QUIET, self->first_event + LONGEST_DELAY));
}

static bool concerns(const struct inotify_event *event, const interest *wanted)
{
    if (event->mask & (IN_IGNORED | IN_UNMOUNT))
        return true;
    return event->mask & wanted->events &&
           (!wanted->entry || (event->len > 0 && strcmp(wanted->entry, event->name) == 0));
}

static void pass_on(const watcher *self, const struct inotify_event *event)
{
    table_link *link = table_find(&self->interests, (uint64_t)event->wd);
    for (; link; link = table_find_next(link))
        if (concerns(event, OWNER(link, interest, in_watcher)))
            wait_for_quiet(OWNER(link, interest, in_watcher)->watch);
}

static void tell_everyone(const watcher *self)
{
    const table_link *link;
    for (size_t i = 0; i < self->interests.bucket_count; i++)
        LIST_FOREACH (link, &self->interests.buckets[i], chain)
            wait_for_quiet(OWNER(link, interest, in_watcher)->watch);
}

static void on_events(source *inotify)
{
    const watcher *self = OWNER(inotify, watcher, inotify);
    _Alignas(struct inotify_event) char bytes[16 * 1024];
    ssize_t size = read(inotify->fd, bytes, sizeof bytes);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(bytes + at);
        if (event->mask & IN_Q_OVERFLOW)
            tell_everyone(self);
        else
            pass_on(self, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
}

/* The instance */

watcher *watcher_new(loop *events)
{
    return NEW(watcher, .loop = events);
}

void watcher_destroy(watcher *self)
{
    loop_drop(self->loop, &self->inotify);
    table_release(&self->interests);
    free(self);
}

/* Returns inotify's descriptor for the inode, or -1 with errno set. */
static int subscribe(watcher *self, const char *path, uint32_t events)
{
    if (!self->inotify.watched) {
        int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        if (fd < 0)
            return -1;
        if (!loop_watch(self->loop, &self->inotify, fd, on_events)) {
            close(fd);
            return -1;
        }
    }
    return inotify_add_watch(self->inotify.fd, path, events | IN_MASK_ADD);
}

static void log_failure(watcher *self, const char *path, int error)
{
    if (error != self->logged_error)
        log_warning("cannot watch %s, and looks every second until it can: %s", path,
                    error == ENOSPC ? "fs.inotify.max_user_watches is used up" : strerror(error));
    self->logged_error = error;
}

/* Watches */

watch *watch_new(watcher *shared, void (*changed)(void *context), void *context)
{
    return NEW(watch, .shared = shared, .changed = changed, .context = context,
               .quiet.fire = on_quiet, .retry.fire = on_retry);
}

void watch_destroy(watch *self)
{
    watch_begin(self);
    watch_end(self);
    timers_cancel(timers_of(self), &self->quiet);
    free(self);
}

void watch_begin(watch *self)
{
    self->round++;
    timers_cancel(timers_of(self), &self->retry);
}

static void forget(watcher *shared, interest *stale)
{
    uint64_t descriptor = stale->in_watcher.hash;
    table_remove(&shared->interests, &stale->in_watcher);
    if (!table_find(&shared->interests, descriptor))
        inotify_rm_watch(shared->inotify.fd, (int)descriptor);
    LIST_REMOVE(stale, in_watch);
    free(stale->entry);
    free(stale);
}

void watch_end(watch *self)
{
    for (interest *each = LIST_FIRST(&self->interests), *next; each; each = next) {
        next = LIST_NEXT(each, in_watch);
        if (each->round != self->round)
            forget(self->shared, each);
    }
}

static interest *find_or_make(watch *self, uint64_t descriptor, const char *entry)
{
    table *all = &self->shared->interests;
    for (table_link *link = table_find(all, descriptor); link; link = table_find_next(link)) {
        interest *each = OWNER(link, interest, in_watcher);
        if (each->watch == self &&
            (entry && each->entry ? strcmp(entry, each->entry) == 0 : entry == each->entry))
            return each;
    }
    interest *made = NEW(interest, .watch = self, .entry = entry ? must(strdup(entry)) : NULL);
    table_add(all, &made->in_watcher, descriptor);
    LIST_INSERT_HEAD(&self->interests, made, in_watch);
    return made;
}

static void add(watch *self, const char *folder, uint32_t events, const char *entry)
{
    const char *path = *folder ? folder : "/";
    int descriptor = subscribe(self->shared, path, events);
    if (descriptor >= 0) {
        interest *named = find_or_make(self, (uint64_t)descriptor, entry);
        named->round = self->round;
        named->events |= events;
    } else if (file_error_may_pass(errno)) {
        log_failure(self->shared, path, errno);
        watch_retry(self);
    }
}

void watch_inside(watch *self, const char *folder)
{
    add(self, folder, ENTRY_EVENTS | FILE_EVENTS, NULL);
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
    if (snprintf(followed, sizeof followed, "%s", path) >= PATH_MAX)
        return;
    for (int links = 0; links < MAX_LINKS && watch_up_to_link(self, followed); links++)
        continue;

    struct stat status;
    if (stat(path, &status) == 0)
        add(self, path, S_ISDIR(status.st_mode) ? ENTRY_EVENTS | IN_ATTRIB : FILE_EVENTS, NULL);
}
