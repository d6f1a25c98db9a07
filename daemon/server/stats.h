/* The daemon's figures at one moment, for the stats call and for the metrics page. */
#pragma once

#include "connections/connection.h"
#include "registry/registry.h"
#include "store/store.h"

typedef struct stats_sources {
    const job_table *jobs;
    const connections *connections;
    const registry *plugins;
    const store *store;           /* or NULL */
    const plugin_stats *nameless; /* requests that were refused before they named a plugin */
    nanos started;
} stats_sources;

/* It borrows from its sources, so use it before the loop turns. Release it with free. */
Puzzled__V1__StatsReply *stats_new(const stats_sources *from);
