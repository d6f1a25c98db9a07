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

enum { BATCH_MAX_ITEMS = 4096 };

/* A timeout that stands for none. */
#define NO_DEADLINE (INT64_C(3650) * 86400 * SECOND)

/* What a group of jobs is made from. Everything in it is borrowed. */
typedef struct job_spec {
    queue *queue;
    job_priority priority;
    nanos timeout, run_timeout; /* the second is 0 for none */
    const char *tag;
    stop_rules rules;
    bool want_answers; /* for its owner */

    job_input input;
    /* 1 for a lone job. In a batch each list that is not NULL replaces that part of `input`. */
    uint32_t count;
    const ProtobufCBinaryData *puzzles, *answers;
    const uint64_t *seeds;
    char *const *puzzle_names;
} job_spec;

void job_table_init(job_table *self, timers *clock, size_t cores, size_t max_paused);

/* The bytes that job_table_add needs for these jobs, beside the group itself. */
size_t job_spec_storage(const job_spec *spec);

/* Starts the jobs' deadline and queues them. The owner has set its fields of the group and left the
 * rest zero. `storage` is aligned like a pointer, and lives as long as the group. */
void job_table_add(job_table *self, job_group *group, const job_spec *spec, void *storage);

/* Takes a waiting job out of its lane, for a delegate to end. */
void job_delegate(job *self, delegate *to);

/* Ends a waiting job at once, which may free its group. A handed job is left to its worker, and may
 * still give an answer. The first cause counts. Returns false if it had one already, or has ended.
 */
bool job_stop(job *self, stop_cause cause);
void job_group_stop(job_group *self, stop_cause cause);
void account_stop_jobs(account *self, stop_cause cause);
void job_table_stop_all(job_table *self, stop_cause cause);

/* For a daemon that is stopping. If the job uses checkpoints, it saves one and is then stopped with
 * STOP_SHUTDOWN. Any other job goes on. */
void job_suspend(job *self);

/* Counts and logs the job, completes the reply (see ending.h), and gives it to its owner. */
void job_end(job *self, wire_reply *reply);
void job_fail(job *self, wire_status status, const char *format, ...) PRINTF_LIKE(3);

/* Ends a stopped job that has no result. `how` completes the message, as in "before it started". */
void job_end_stopped(job *self, const char *how);

/* Takes a waiting job out of the table with no reply. Only its owner may. */
void job_withdraw(job *self);
