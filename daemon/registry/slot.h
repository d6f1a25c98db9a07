/* One plugin name: the files that stand for it in the folders, and the pool that serves it. */
#pragma once

#include "base/table.h"
#include "pool/pool.h"
#include "registry/history.h"
#include "registry/plugin_files.h"

typedef enum {
    SLOT_EMPTY,   /* nothing has been read */
    SLOT_WAITING, /* a file is still being written, or cannot be read for now */
    SLOT_TRYING,  /* the files are the pool's candidate */
    SLOT_SERVING,
    SLOT_REFUSED, /* or rolled back */
} slot_state;

/* What the registry adds up over its slots. */
typedef struct slot_totals {
    size_t serving, idle_workers;
} slot_totals;

/* In any state but EMPTY, an earlier version may still be serving. */
typedef struct slot {
    /* These are the registry's. */
    TAILQ_ENTRY(slot) in_registry;
    table_link by_name;
    work_item activity;
    slot_totals counted;

    plugin_files files;
    pool pool;
    history history;

    slot_state state;
    error_text reason;           /* if WAITING or REFUSED */
    bool is_about_conf;          /* the state is that of NAME.conf */
    char tried[SHA256_HEX_SIZE]; /* the identity of the last candidate, or empty */
    uint64_t busy_since;         /* if it is busy: the scan that began that */
    uint64_t refusals;           /* so far */
    bool has_served;
    char content[SHA256_HEX_SIZE]; /* of the last files that could be read */

    /* A restoration makes an earlier version the candidate: for a rollback, or because the files
     * are refused and nothing serves. */
    bool is_restoring, has_fallen_back;
    error_text restore_failure; /* of the last one, or empty */
    timer restore_pause;
} slot;

/* One look at the folders. */
typedef struct scan {
    uint64_t number;
    bool is_reload; /* someone asked for it: read every file, and do not wait for missing ones */
} scan;

slot *slot_new(const char *name, const config *settings, loop *events, watcher *shared,
               scheduler *deciding, worklist *active);
void slot_destroy(slot *self);

/* Takes the files that a scan found for this name. Either may be NULL. */
void slot_update(slot *self, const found_file *library, const found_file *conf, scan current);

/* Reads the files, tends the pool, and follows what became of its candidate. `last_scan` is the
 * number of the latest scan. */
void slot_tend(slot *self, uint64_t last_scan);
/* Whether it needs no tending before something next puts it on the worklist. */
bool slot_is_at_rest(const slot *self);

/* Begins to serve the version before the serving one, or returns why not. Once the slot is no
 * longer restoring, `restore_failure` says how it went. */
wire_status slot_roll_back(slot *self, uint64_t last_scan, error_text *why);

/* Withdraws the plugin, and stops following its files. */
void slot_close(slot *self);

/* Whether it is reading or trying files, and an outcome is worth waiting for. After a few delays in
 * a row it no longer is, although the slot goes on trying. */
bool slot_is_busy(const slot *self);

/* Whether the plugin cannot run jobs now, because the daemon is short of something. */
bool slot_is_starved(const slot *self);

/* The file that `state` is about. */
const char *slot_subject(const slot *self);

/* Whether the plugin has ever served, or has had jobs. */
bool slot_has_figures(const slot *self);

/* Whether there is nothing to serve, to count or to tell. */
bool slot_is_needless(const slot *self);
