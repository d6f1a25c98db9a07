/* Tells when files or folders may have changed, through inotify. It watches every step of a path,
 * through symbolic links too, so a folder may be missing, removed, or swapped for another.
 *
 * Tools change a file in many ways and several steps, so it reports no single event: it calls back
 * after a short quiet, and the owner looks at everything again. */
#pragma once

#include "base/loop.h"

typedef struct watch watch;

/* If inotify is not to be had, it logs that and never calls back. */
watch *watch_new(loop *events, void (*changed)(void *context), void *context);
void watch_destroy(watch *self);

/* The paths named between these two replace the earlier ones. Name each path before looking at it,
 * so that no change falls in between. */
void watch_begin(watch *self);
void watch_end(watch *self);

/* A file's content, or a folder's list of entries. The path is absolute. */
void watch_path(watch *self, const char *path);
