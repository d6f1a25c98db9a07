/* What the daemon and its workers use when there is nothing to do. */

#include "parts.h"
#include "zeromq.h"

#include <dirent.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FAMILY = 64, SETTLE_SECONDS = 5, WATCH_SECONDS = 5, MOST_MIB = 30 };

typedef struct family {
    pid_t pids[MAX_FAMILY];
    int count;
} family;

static FILE *open_proc(pid_t pid, const char *file)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return fopen(path, "re");
}

/* The number after `label` in a file under /proc/PID, or -1. */
static long read_field(pid_t pid, const char *file, const char *label)
{
    char line[256];
    long value = -1;
    FILE *in = open_proc(pid, file);
    while (in && value < 0 && fgets(line, sizeof line, in))
        if (strncmp(line, label, strlen(label)) == 0)
            value = strtol(line + strlen(label), NULL, 10);
    if (in)
        fclose(in);
    return value;
}

static family family_of(pid_t daemon)
{
    family all = {{daemon}, 1};
    DIR *processes = opendir("/proc");
    for (struct dirent *entry;
         processes && all.count < MAX_FAMILY && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && read_field(pid, "status", "PPid:") == daemon)
            all.pids[all.count++] = pid;
    }
    if (processes)
        closedir(processes);
    return all;
}

static double mebibytes(const family *all, const char *label)
{
    long kibibytes = 0;
    for (int i = 0; i < all->count; i++)
        kibibytes += read_field(all->pids[i], "smaps_rollup", label);
    return (double)kibibytes / 1024;
}

static double cpu_seconds(const family *all)
{
    double sum = 0;
    for (int i = 0; i < all->count; i++) {
        clockid_t clock;
        struct timespec used;
        if (clock_getcpuclockid(all->pids[i], &clock) != 0 || clock_gettime(clock, &used) != 0)
            errx(1, "process %d ended while it was idle", all->pids[i]);
        sum += (double)used.tv_sec + (double)used.tv_nsec / 1e9;
    }
    return sum;
}

void bench_idle(void)
{
    server daemon = server_start_puzzled(NULL);
    load *jobs = load_new(200000, 256);
    server_run(&daemon, jobs);
    load_finish(jobs, false);
    sleep(SETTLE_SECONDS);

    family all = family_of(daemon.pid);
    double before = cpu_seconds(&all);
    sleep(WATCH_SECONDS);
    double used = cpu_seconds(&all) - before, resident = mebibytes(&all, "Rss:");
    printf("\nIdle after 200,000 jobs, the daemon and its %d child processes used %.1f ms of CPU "
           "in %d s. "
           "They hold\n%.1f MiB (PSS), or %.1f MiB with shared pages counted in each process (RSS; "
           "≤ %d: %s).\n",
           all.count - 1, used * 1e3, WATCH_SECONDS, mebibytes(&all, "Pss:"), resident, MOST_MIB,
           resident <= MOST_MIB ? "met" : "**missed**");
    server_stop(&daemon);
}
