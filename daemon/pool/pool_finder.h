/* All that the store and the races know of the other plugins. */
#pragma once

#include "pool/pool.h"

/* Finds a plugin's pool, or returns NULL. The store's finds only one that serves. */
typedef struct pool_finder {
    pool *(*find)(const void *context, const char *plugin);
    const void *context;
} pool_finder;
