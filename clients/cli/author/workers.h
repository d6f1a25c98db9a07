/* The workers of a private daemon, seen from outside through /proc. */
#pragma once

#include "private_daemon.h"

#include <stdint.h>

typedef struct footprint {
    int64_t bytes; /* of writable memory, which is what a worker's limit counts */
    int64_t descriptors;
} footprint;

/* What they hold together. */
footprint workers_measure(const private_daemon *daemon);

/* Kills them, and returns once the daemon has seen them go. */
void workers_kill(const private_daemon *daemon);
