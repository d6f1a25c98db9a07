#pragma once

#include <stdint.h>

/* The cores that this process may run on, or fewer if its cgroup's quota is less. At least 1. */
uint64_t usable_cores(void);

/* The smallest CPU quota, in whole cores rounded up, of a process's cgroups and their parents; or
 * UINT64_MAX. `membership` is the path of its /proc/PID/cgroup, and `root` that of /sys/fs/cgroup.
 */
uint64_t cgroup_cores(const char *membership, const char *root);
