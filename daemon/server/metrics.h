/* Serves /metrics and /healthz over HTTP, from the daemon's own loop. So an answer from /healthz
 * also shows that the loop is turning. */
#pragma once

#include "server/stats.h"

typedef struct metrics metrics;

/* `address` is HOST:PORT. Returns NULL on failure. */
metrics *metrics_new(const char *address, loop *events, const stats_sources *sources,
                     error_text *why);
/* NULL is allowed, here and below. */
void metrics_destroy(metrics *self);

/* A word for why the daemon takes no jobs in this phase of its life, or NULL. It starts as
 * "starting". */
void metrics_set_trouble(metrics *self, const char *trouble);
