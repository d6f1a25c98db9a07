/* All that the store knows of the plugins. */
#pragma once

#include "pool/pool.h"

/* Finds the pool of a plugin that serves, or returns NULL. */
typedef struct pool_finder {
    pool *(*find)(const void *context, const char *plugin);
    const void *context;
} pool_finder;
