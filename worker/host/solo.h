/* Runs jobs in this process, with no daemon: for puzzled-run, tests and benchmarks. */
#pragma once

#include "channel/job_record.h"
#include "channel/report.h"
#include "host/vtable.h"

/* The job is asked to stop after `timeout`, unless that is 0; this uses SIGALRM. The report lives
 * until the next job. Exits with a message if memory runs out or the output is absurdly large. */
const report *solo_run(const vtable *table, const job_input *parts, nanos timeout);

/* What a daemon would do for a stored job. Each part may be left out. */
typedef struct solo_keeper {
    void (*on_answer)(const report *published);
    /* A checkpoint is due after each interval that is not 0, and when the job is asked to stop. */
    void (*on_checkpoint)(const void *bytes, size_t size);
    nanos checkpoint_interval;
    const char *checkpoint; /* to resume from */
    size_t checkpoint_size;
} solo_keeper;

const report *solo_run_kept(const vtable *table, const job_input *parts, nanos timeout,
                            const solo_keeper *keeper);

/* Asks the running job to stop. It is safe in a signal handler. */
void solo_stop(void);
