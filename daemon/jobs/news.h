/* What a job tells its owner before it ends, and what its owner tells it of earlier runs. */
#pragma once

#include "jobs/job_table.h"

/* Keeps a copy, unless the job has a better answer. If this one is better, it tells the owner and
 * applies the job's rules to stop. False if there is no memory for it. */
bool job_offer_answer(job *self, const wire_result *result);

/* Nothing happens unless the job wants a log. */
void job_add_log(job *self, const void *bytes, size_t size);

void job_offer_checkpoint(job *self, blob *checkpoint, const char *plugin_version);

/* Stops a job that has met one of its rules, or else returns the running time at which it would. */
nanos job_apply_rules(job *self);

/* What earlier runs of a stored job have left. Any part may be zero. All is borrowed. */
typedef struct job_past {
    const wire_result *best;
    uint64_t answer_count;
    blob *checkpoint; /* only the same version of the plugin gets it */
    const char *checkpoint_version;
    ProtobufCBinaryData log;
    uint64_t log_end;
    nanos run_time, cpu_time; /* the first counts towards its run timeout */
    uint64_t peak_memory;
} job_past;

/* Call it right after job_table_add. The owner is told of none of it. False if there is no memory
 * for the answer. */
bool job_resume(job *self, const job_past *past);
