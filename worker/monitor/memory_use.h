/* Measures the memory that a worker has written, by any route: heap, stack, shared maps and memfds.
 * Files that it only maps do not count, and neither do the channel and the plugin's own copy. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct cpu_use {
    nanos running, waiting;
} cpu_use;

/* With `whole_group`, it adds up the processes in the worker's group, except this one. A result up
 * to `limit` may be too high, since the exact figure takes far longer to find. On the way
 * it adds up their times on a CPU and waiting for one. */
uint64_t memory_use_measure(pid_t worker, bool whole_group, uint64_t limit, cpu_use *cpu);
