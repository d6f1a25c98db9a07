#include "workers.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATH_SIZE = 64 };

/* The keeper leads the daemon's session, and each worker leads a process group in it. Returns 0
 * after the last. */
static pid_t next_worker(DIR *processes, const private_daemon *daemon)
{
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != daemon->keeper && getsid(pid) == daemon->keeper &&
            getpgid(pid) == pid)
            return pid;
    }
    return 0;
}

static int64_t writable_bytes(pid_t pid)
{
    enum { DATA_FIELD = 6 };
    char path[PATH_SIZE], line[256] = "", *rest = line;
    snprintf(path, sizeof path, "/proc/%d/statm", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    int64_t pages = 0;
    if (fgets(line, sizeof line, file))
        for (int field = 0; field < DATA_FIELD; field++)
            pages = strtoll(rest, &rest, 10);
    fclose(file);
    return pages * getpagesize();
}

static int64_t open_descriptors(pid_t pid)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    int64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += *entry->d_name != '.';
    closedir(folder);
    return count;
}

footprint workers_measure(const private_daemon *daemon)
{
    footprint sum = {0};
    DIR *processes = allocated(opendir("/proc"));
    for (pid_t pid; (pid = next_worker(processes, daemon));) {
        sum.bytes += writable_bytes(pid);
        sum.descriptors += open_descriptors(pid);
    }
    closedir(processes);
    return sum;
}

void workers_kill(const private_daemon *daemon)
{
    /* Listed first, since the daemon may replace them at once. */
    enum { MAX_WORKERS = 256 };
    pid_t pids[MAX_WORKERS];
    size_t count = 0;
    DIR *processes = allocated(opendir("/proc"));
    while (count < MAX_WORKERS && (pids[count] = next_worker(processes, daemon)))
        count++;
    closedir(processes);

    for (size_t i = 0; i < count; i++)
        kill(pids[i], SIGKILL);
    for (size_t i = 0; i < count; i++)
        while (kill(pids[i], 0) == 0)
            poll(NULL, 0, 1);
}
