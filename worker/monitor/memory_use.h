/* Measures the memory that a worker has written, by any route: heap, stack, shared maps and memfds.
 * Files that it only maps do not count, and neither do the channel and the plugin's own copy.
 * On the way it adds up the times on a CPU, and waiting for one. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct cpu_use {
    nanos running, waiting;
} cpu_use;

typedef struct group_use {
    /* A figure up to the limit may be too high, since the exact one takes far longer to find. */
    uint64_t memory;
    uint64_t resident; /* of its programs, as time(1) counts it, but with no shared memory */
    cpu_use cpu;
} group_use;

/* With `whole_group`, it adds up the processes in the worker's group, except this one. */
group_use memory_use_measure(pid_t worker, bool whole_group, uint64_t limit);
