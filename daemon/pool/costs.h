/* The CPU time and the memory of a job that runs for more than a moment. */
#pragma once

#include "channel/channel.h"
#include "jobs/job.h"

#include <sys/types.h>

/* Notes in the job's `work` what the monitor has seen since `began`. Returns the cores that the job
 * has lately kept busy, or 0 if that is not known yet. */
double costs_follow(job *running, const channel *shared, nanos began);

/* Notes the CPU time and the peak of the worker's own memory, which are exact for a library, and
 * starts that peak afresh for the next job. The worker must not have been reaped. */
void costs_finish(job *ending, const channel *shared, pid_t worker);
