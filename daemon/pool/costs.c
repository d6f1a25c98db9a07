#include "pool/costs.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

static void note_cpu_time(job_work *work, const channel *shared, nanos total)
{
    nanos before = channel_signals(shared)->cpu_before;
    if (before >= 0 && total > before)
        work->cpu_time = MAX(work->cpu_time, total - before);
}

double costs_follow(job *running, const channel *shared, nanos began)
{
    const cost_sample *seen = &shared->control->costs;
    if (seen->at <= began)
        return 0;
    job_work *work = job_work_of(running);
    uint64_t memory = seen->memory;
    note_cpu_time(work, shared, seen->cpu_time);
    work->peak_memory = MAX(work->peak_memory, memory);
    return seen->load;
}

static int open_proc(pid_t pid, const char *file, int access)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return open(path, access | O_CLOEXEC);
}

static uint64_t take_peak(pid_t worker)
{
    static const char name[] = "\nVmHWM:", reset_peak[] = "5";
    char status[4096] = "";
    int fd = open_proc(worker, "status", O_RDONLY);
    if (fd < 0)
        return 0;
    const char *line = read(fd, status, sizeof status - 1) > 0 ? strstr(status, name) : NULL;
    close(fd);
    if ((fd = open_proc(worker, "clear_refs", O_WRONLY)) >= 0) {
        (void)!write(fd, reset_peak, strlen(reset_peak));
        close(fd);
    }
    return line ? strtoull(line + strlen(name), NULL, 10) * 1024 : 0;
}

void costs_finish(job *ending, const channel *shared, pid_t worker)
{
    job_work *work = job_work_of(ending);
    uint64_t peak = take_peak(worker);
    work->peak_memory = MAX(work->peak_memory, peak);
    note_cpu_time(work, shared, clock_cpu_time_of(worker));
}
