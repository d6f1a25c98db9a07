/* Takes each request: admits it as jobs, answers it, or refuses it. */
#pragma once

#include "jobs/request.h"
#include "net/router.h"
#include "server/stats.h"

typedef struct handler {
    const config *config;
    job_table *jobs;
    connections *connections;
    registry *plugins;
    store *store;    /* or NULL */
    bool is_closing; /* the daemon is stopping */

    unpacker memory;
    plugin_stats nameless;
    stats_sources sources;
    log_throttle refusals;
    TAILQ_HEAD(, waiter) waiters; /* for a scan to settle */
} handler;

void handler_init(handler *self, const config *settings, job_table *jobs, connections *connected,
                  registry *plugins, store *stored);
void handler_release(handler *self);

void handler_take(handler *self, const incoming *message);

/* Answers the calls whose scan has settled. Call it after registry_tend. */
void handler_tend(handler *self);

/* Refuses all jobs from now on, and the calls that are still waiting. */
void handler_close(handler *self);
