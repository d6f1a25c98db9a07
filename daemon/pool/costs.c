#include "pool/costs.h"

#include "base/process_use.h"

#include <sys/param.h>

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

void costs_finish(job *ending, const channel *shared, pid_t worker)
{
    job_work *work = job_work_of(ending);
    uint64_t peak = process_peak_memory(worker);
    process_reset_peak_memory(worker);
    work->peak_memory = MAX(work->peak_memory, peak);
    note_cpu_time(work, shared, process_cpu_time(worker));
}
