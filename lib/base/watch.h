/* Tells when files or folders may have changed, through inotify. It watches every step of a path,
 * through symbolic links too, so a folder may be missing, removed, or swapped for another.
 *
 * Tools change a file in many ways and several steps, so it reports no single event: it calls back
 * after a short quiet, and the owner looks at everything again. While inotify cannot watch a path,
 * it calls back every second. */
#pragma once

#include "base/loop.h"

/* One inotify instance. A user may have only 128, so many watches share one, and it outlives them.
 */
typedef struct watcher watcher;

watcher *watcher_new(loop *events);
void watcher_destroy(watcher *self);

/* A set of paths with one callback. */
typedef struct watch watch;

watch *watch_new(watcher *shared, void (*changed)(void *context), void *context);
void watch_destroy(watch *self);

/* The paths named between these two replace the earlier ones. Name each path before looking at it,
 * so that no change falls in between. */
void watch_begin(watch *self);
void watch_end(watch *self);

/* A file's content, or a folder's list of entries. The path is absolute. */
void watch_path(watch *self, const char *path);

/* A folder's list of entries and the content of its files, but not the path that leads to it. */
void watch_inside(watch *self, const char *folder);

/* Calls back in a second at the latest, for an owner that could not read something. */
void watch_retry(watch *self);
