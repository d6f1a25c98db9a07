#include "server/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Reads up to two numbers. "max", -1 and a missing file leave them at 0 or less. */
static void read_numbers(const char *root, const char *group, const char *name, long *first,
                         long *second)
{
    char path[2 * PATH_MAX], line[64], *rest;
    snprintf(path, sizeof path, "%s%s/%s", root, group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    if (fgets(line, sizeof line, file)) {
        *first = strtol(line, &rest, 10);
        *second = strtol(rest, NULL, 10);
    }
    fclose(file);
}

static uint64_t quota_of(const char *root, const char *group, bool is_version_2)
{
    long quota = 0, period = 0, unused;
    if (is_version_2) {
        read_numbers(root, group, "cpu.max", &quota, &period);
    } else {
        char controller[PATH_MAX];
        snprintf(controller, sizeof controller, "%s/cpu", root);
        read_numbers(controller, group, "cpu.cfs_quota_us", &quota, &unused);
        read_numbers(controller, group, "cpu.cfs_period_us", &period, &unused);
    }
    return quota > 0 && period > 0 ? (uint64_t)((quota - 1) / period + 1) : UINT64_MAX;
}

/* A container sees its own group as the root, so a path that is not there still ends in it. */
static uint64_t least_quota_up_from(const char *root, char *group, bool is_version_2)
{
    uint64_t least = quota_of(root, group, is_version_2);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        uint64_t parent = quota_of(root, group, is_version_2);
        least = MIN(least, parent);
    }
    return least;
}

static bool lists_cpu(char *controllers)
{
    for (const char *each; (each = strsep(&controllers, ","));)
        if (strcmp(each, "cpu") == 0)
            return true;
    return false;
}

/* Each line is ID:CONTROLLERS:PATH, and version 2 has no controllers there. */
uint64_t cgroup_cores(const char *membership, const char *root)
{
    uint64_t least = UINT64_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group)
            continue;
        bool is_version_2 = !*controllers;
        uint64_t cores = is_version_2 || lists_cpu(controllers)
                             ? least_quota_up_from(root, group, is_version_2)
                             : UINT64_MAX;
        least = MIN(least, cores);
    }
    fclose(file);
    return least;
}

uint64_t usable_cores(void)
{
    cpu_set_t allowed;
    uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? (uint64_t)CPU_COUNT(&allowed)
                         : CPU_SETSIZE;
    uint64_t quota = cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup");
    return MIN(cores, quota);
}
