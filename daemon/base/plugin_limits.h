/* What one plugin may use. The daemon's flags give the defaults, and NAME.conf overrides them. */
#pragma once

#include "base/config.h"

enum { PLUGIN_MAX_WORKERS = 4096 };

/* The flags' defaults, except that the daemon has a worker for each core. */
#define PLUGIN_DEFAULT_LIMITS                                                                      \
    ((plugin_limits){.memory = UINT64_C(2) << 30,                                                  \
                     .workers = 1,                                                                 \
                     .timeout = 30 * SECOND,                                                       \
                     .max_timeout = 3600 * SECOND,                                                 \
                     .load_timeout = 10 * SECOND})
