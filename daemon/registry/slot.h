/* One plugin name: the file that stands for it in the folders, and the pool that serves it. */
#pragma once

#include "pool/pool.h"
#include "registry/folders.h"
#include "registry/snapshot.h"

typedef enum {
    SLOT_EMPTY,   /* there is no file */
    SLOT_WRITING, /* the file is still being written */
    SLOT_TRYING,  /* the file is the pool's candidate */
    SLOT_SERVING,
    SLOT_REFUSED, /* an earlier version may still be serving */
} slot_state;

typedef struct slot {
    TAILQ_ENTRY(slot) in_registry;
    pool pool;
    slot_state state;
    error_text reason;   /* if REFUSED */
    uint64_t busy_since; /* if it is busy: the scan that began that */
    uint64_t refusals;   /* so far */
    bool has_served;

    size_t rank; /* of the file's folder */
    char *path;
    struct stat seen; /* the file when it was last read */
    bool is_fresh;    /* it had only just changed then, so it may change again and look the same */
    char sha256[SHA256_HEX_SIZE];
    nanos missing_since; /* or NEVER */

    snapshot copy;
    timer next_slice;
} slot;

/* One look at the folders. */
typedef struct scan {
    uint64_t number;
    bool is_reload; /* someone asked for it: read every file, and do not wait for missing ones */
} scan;

slot *slot_new(const char *name, const config *settings, loop *events, scheduler *deciding);
void slot_destroy(slot *self);

/* Acts on the file that a scan found for this name, which may be NULL. Returns true if the slot
 * wants another scan soon, whether or not anything changes. */
bool slot_update(slot *self, const found_file *file, scan current);

/* Whether it is copying or trying a file. */
bool slot_is_busy(const slot *self);

/* Withdraws the plugin, and drops a file that it is busy with. */
void slot_close(slot *self);

/* Tends the pool, and follows what became of its candidate. */
void slot_tend(slot *self);

/* Whether the plugin has ever served, or has had jobs. */
bool slot_has_figures(const slot *self);

/* Whether there is nothing to serve, to count or to tell. */
bool slot_is_needless(const slot *self);
