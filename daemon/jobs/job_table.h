/* Every unfinished job in the daemon, and the one scheduler that decides when each runs. */
#pragma once

#include "base/log.h"
#include "jobs/scheduler.h"

typedef struct job_table {
    scheduler scheduler;
    TAILQ_HEAD(, job_group) groups; /* oldest first */
    size_t unfinished;
    uint64_t last_number, killed;
    log_throttle failures[LOG_LEVEL_DEBUG];
} job_table;

/* What a group of jobs is made from. Everything in it is borrowed. */
typedef struct job_spec {
    queue *queue;
    job_priority priority;
    nanos timeout, run_timeout; /* the second is 0 for none */
    const char *tag;

    job_input input;
    /* 1 for a lone job. In a batch each list that is not NULL replaces that part of `input`. */
    uint32_t count;
    const ProtobufCBinaryData *puzzles, *answers;
    const uint64_t *seeds;
} job_spec;

void job_table_init(job_table *self, timers *clock, size_t cores, size_t max_paused);

/* The bytes that job_table_add needs for these jobs, beside the group itself. */
size_t job_spec_storage(const job_spec *spec);

/* Starts the jobs' deadline and queues them. The owner has set its fields of the group and left the
 * rest zero. `storage` is aligned like a pointer, and lives as long as the group. */
void job_table_add(job_table *self, job_group *group, const job_spec *spec, void *storage);

/* For job_end, when a group's last job has ended. */
void job_table_remove(job_table *self, job_group *group);

void job_table_stop_all(job_table *self, stop_cause cause);
void account_stop_jobs(account *self, stop_cause cause);
