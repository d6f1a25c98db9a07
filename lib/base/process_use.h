/* What a process has used, as the kernel counts it. Each is 0 for a process that is gone. */
#pragma once

#include "base/clock.h"

#include <sys/types.h>

/* Of all its threads. */
nanos process_cpu_time(pid_t pid);
/* Of the children that it has waited for, in whole ticks of 10 ms. */
nanos process_reaped_cpu_time(pid_t pid);
/* For which its living threads have been ready to run, but had no CPU. */
nanos process_waiting_time(pid_t pid);

/* The most memory that it has had resident, since it started or since the reset. That leaves out
 * shared memory, since a worker's channel keeps the pages of its earlier jobs. */
uint64_t process_peak_memory(pid_t pid);
void process_reset_peak_memory(pid_t pid);
