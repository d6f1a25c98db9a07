/* What a job has to show for itself before it ends, and what earlier runs of it have left. A quick
 * job never has any. */
#pragma once

#include "base/clock.h"
#include "base/name.h"
#include "jobs/answer.h"

enum { JOB_LOG_SIZE = 64 * 1024 };

typedef struct job_work {
    blob *best;            /* see answer.h; or NULL */
    uint64_t answer_count; /* of those that were better than all before */

    /* The best of this run, which may have begun afresh and still be short of `best`. */
    bool has_run_objective;
    double run_objective;
    nanos improved_at; /* the job's running time at its last better answer */

    char *log; /* the last `log_size` bytes, of `log_end` in all */
    size_t log_size;
    uint64_t log_end;

    blob *checkpoint; /* to start from; or NULL */
    char checkpoint_version[NAME_MAX_LENGTH + 1];

    nanos earlier_run_time, earlier_cpu_time;
    nanos cpu_time;       /* of this run, as last seen */
    uint64_t peak_memory; /* of all runs */
} job_work;

/* NULL is allowed. */
void work_destroy(job_work *self);

void work_add_log(job_work *self, const void *bytes, size_t size);

/* What the log has after its first `offset` bytes, but only the last JOB_LOG_SIZE. NULL is allowed.
 */
ProtobufCBinaryData work_log_since(const job_work *self, uint64_t offset);
