#include "base/process_use.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE = 4096 };

nanos process_cpu_time(pid_t pid)
{
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static int open_proc(pid_t pid, const char *file, int access)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return open(path, access | O_CLOEXEC);
}

static char *read_proc(pid_t pid, const char *file, char text[PAGE])
{
    int fd = open_proc(pid, file, O_RDONLY);
    ssize_t size = fd < 0 ? 0 : read(fd, text, PAGE - 1);
    if (fd >= 0)
        close(fd);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

/* The file reads "ID (NAME) STATE ...", and the name may hold any byte. */
nanos process_reaped_cpu_time(pid_t pid)
{
    enum { NAME_FIELD = 2, CUTIME_FIELD = 16 };
    char text[PAGE], *at = strrchr(read_proc(pid, "stat", text), ')');
    for (int field = NAME_FIELD; at && field < CUTIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    if (!at)
        return 0;
    nanos user = strtoll(at, &at, 10), system = strtoll(at, NULL, 10);
    return (user + system) * (SECOND / sysconf(_SC_CLK_TCK));
}

/* A thread's schedstat has its time on a CPU, and then its time in the queue for one. */
nanos process_waiting_time(pid_t pid)
{
    char path[32], text[PAGE];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    if (!threads)
        return 0;
    nanos total = 0;
    for (const struct dirent *each; (each = readdir(threads));) {
        snprintf(path, sizeof path, "task/%.10s/schedstat", each->d_name);
        const char *space = *each->d_name == '.' ? NULL : strchr(read_proc(pid, path, text), ' ');
        total += space ? strtoll(space, NULL, 10) : 0;
    }
    closedir(threads);
    return total;
}

static uint64_t bytes_in(const char *status, const char *name)
{
    const char *line = strstr(status, name);
    return line ? strtoull(line + strlen(name), NULL, 10) * 1024 : 0;
}

uint64_t process_peak_memory(pid_t pid)
{
    char text[PAGE];
    read_proc(pid, "status", text);
    uint64_t peak = bytes_in(text, "\nVmHWM:"), shared = bytes_in(text, "\nRssShmem:");
    return peak > shared ? peak - shared : 0;
}

void process_reset_peak_memory(pid_t pid)
{
    int fd = open_proc(pid, "clear_refs", O_WRONLY);
    if (fd >= 0) {
        (void)!write(fd, "5", 1); /* see proc(5) */
        close(fd);
    }
}
