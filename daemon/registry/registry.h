/* Keeps the plugins in step with the plugin folders. */
#pragma once

#include "pool/pool_finder.h"
#include "registry/slot.h"

typedef struct registry {
    const config *config;
    loop *loop;
    scheduler *scheduler;
    watcher *watcher;
    watch *changes; /* NULL once closed */
    folders folders;
    TAILQ_HEAD(, slot) slots; /* in the order of their names */
    table by_name;
    worklist active;    /* the slots that are not at rest */
    slot_totals totals; /* as of the last registry_tend */
    size_t max_trials;
    size_t descriptors; /* the limit */

    timer next_scan;
    uint64_t scans;
    bool wants_reload;
    uint64_t past_refusals; /* of slots that are gone */
} registry;

/* It makes its first scan at once. */
void registry_init(registry *self, const config *settings, loop *events, scheduler *deciding);
void registry_release(registry *self);

/* Has every file read again, on the next turn of the loop. Returns that scan's number. */
uint64_t registry_reload(registry *self);

/* Whether the scan with this number is over, and each file that it found serves, is refused or
 * has to wait. The first scan is number 1. */
bool registry_has_settled(const registry *self, uint64_t scan_number);

/* NULL if no file has or had that name. */
slot *registry_find(const registry *self, const char *name);

/* Finds the pools that take jobs. */
pool_finder registry_pools(const registry *self);

/* Call it after each turn of the loop. It looks only at the active slots. */
void registry_tend(registry *self);

/* A few words on why it cannot run jobs now, or NULL if it can. */
const char *registry_trouble(const registry *self);

/* Stops following the folders, and withdraws every plugin. */
void registry_close(registry *self);
bool registry_has_workers(const registry *self);
/* See pool_kill_workers. */
void registry_kill_workers(const registry *self);
