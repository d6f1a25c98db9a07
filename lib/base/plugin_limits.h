/* What one plugin may use. The daemon's flags give the defaults, and NAME.conf overrides them. */
#pragma once

#include "base/clock.h"

enum { PLUGIN_MAX_WORKERS = 4096 };

typedef struct plugin_limits {
    uint64_t memory; /* bytes, for each worker */
    uint64_t workers;
    uint64_t warm;  /* workers that stay when idle */
    uint64_t stack; /* bytes, or 0 for the system's default */
    nanos timeout, max_timeout, load_timeout;
    nanos checkpoint_interval; /* of a stored job */
    nanos stop_grace;          /* from a program's stop signal to SIGKILL; 0 for a library */
} plugin_limits;

/* The flags' defaults, except that the daemon has a worker for each core. */
#define PLUGIN_DEFAULT_LIMITS                                                                      \
    ((plugin_limits){.memory = UINT64_C(2) << 30,                                                  \
                     .workers = 1,                                                                 \
                     .timeout = 30 * SECOND,                                                       \
                     .max_timeout = 3600 * SECOND,                                                 \
                     .load_timeout = 10 * SECOND,                                                  \
                     .checkpoint_interval = 30 * SECOND})
