/* Runs jobs in this process, with no daemon: for puzzled-run, tests and benchmarks. */
#pragma once

#include "channel/job_record.h"
#include "channel/report.h"
#include "host/vtable.h"

/* The job is asked to stop after `timeout`, unless that is 0; this uses SIGALRM. The report lives
 * until the next job. Exits with a message if memory runs out or the output is absurdly large. */
const report *solo_run(const vtable *table, const job_input *parts, nanos timeout);
