#include "pool/grace.h"

#include "base/process_use.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define USUAL (250 * MILLISECOND)
#define LONGEST SECOND /* clients wait 2 s for the reply */
#define OWED_CPU_TIME (100 * MILLISECOND)
#define LOSERS_LEAST (15 * MILLISECOND) /* a program's adapter looks every 10 ms */
#define STEP (50 * MILLISECOND)

/* The file reads "ID (NAME) STATE ...", and the name may hold any byte. */
static bool is_runnable(DIR *threads, const char *id)
{
    char path[32], line[64] = "";
    snprintf(path, sizeof path, "%.16s/stat", id);
    int fd = openat(dirfd(threads), path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    return name_end && strncmp(name_end, ") R", 3) == 0;
}

static bool wants_cpu(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    if (!threads)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(threads));)
        found = *entry->d_name != '.' && is_runnable(threads, entry->d_name);
    closedir(threads);
    return found;
}

nanos grace_begin(grace *self, pid_t worker, nanos extra)
{
    /* Not the loop's time, since the daemon may have been held up too. */
    nanos now = clock_now() + extra;
    *self = (grace){.latest_end = now + LONGEST, .worker_time = process_cpu_time(worker)};
    return now + USUAL;
}

nanos grace_extend(const grace *self, pid_t worker, bool is_polling, nanos now)
{
    bool is_owed = now + STEP <= self->latest_end &&
                   process_cpu_time(worker) - self->worker_time < OWED_CPU_TIME &&
                   (is_polling || wants_cpu(worker));
    return is_owed ? now + STEP : now;
}

nanos grace_for_loser(nanos run_time)
{
    return clock_now() + MIN(LOSERS_LEAST + run_time / 16, USUAL);
}
