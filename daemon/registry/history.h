/* Which version of a plugin was the last to be accepted, and which the one before. It holds those
 * that this daemon has served, and leaves the others in the archive until they are needed. */
#pragma once

#include "registry/archive.h"

typedef struct history {
    const config *config;
    const char *name;
    archive_index index;
    version *serving, *previous; /* either may be NULL though the index names it */
} history;

void history_init(history *self, const config *settings, const char *name);
void history_release(history *self);

/* A version has begun to serve. `rejected` is the content hash of files that it is to serve in
 * spite of, or empty. */
void history_add(history *self, version *accepted, const char *rejected);

/* The files that were rolled back have changed. */
void history_lift_rejection(history *self);

/* For a plugin that has been removed. */
void history_forget(history *self);
