/* The front desk: it admits a request as a job, answers it on the spot, or refuses it. */
#pragma once

#include "net/request.h"
#include "net/router.h"
#include "server/stats.h"

typedef struct desk {
    const config *config;
    ledger *jobs;
    registry *plugins;
    bool is_closing; /* the daemon is stopping */

    unpacker *memory;
    tally nameless;
    stats_sources sources;
    log_throttle refusals;
    TAILQ_HEAD(, waiter) waiters; /* for a scan to settle */
} desk;

void desk_init(desk *self, const config *settings, ledger *jobs, registry *plugins);
void desk_release(desk *self);

void desk_take(desk *self, const incoming *message);

/* Answers the calls whose scan has settled. Call it after registry_tend. */
void desk_tend(desk *self);

/* Refuses all jobs from now on, and the calls that are still waiting. */
void desk_close(desk *self);
