/* A job, from its admission to its end.
 *
 *     job_table_add ──▶ WAITING ─────run_begin────▶ HANDED
 *                         │  ▲                       │  │
 *                         │  └────queue_put_back─────┘  │
 *                         └────────▶ job_end ◀──────────┘
 *
 * Every job ends once, through job_end, which tells its owner. */
#pragma once

#include "base/error_text.h"
#include "base/timers.h"
#include "channel/job_record.h"
#include "jobs/wire.h"

#include <sys/queue.h>

typedef struct job job;
typedef struct job_group job_group;

/* Whoever has a job's memory and wants its result: a connection, a batch or the store. Neither call
 * may end or add jobs. The reply has no id, and lives until the call returns. */
typedef struct job_owner {
    /* Only for a job that wants progress, and at most ten times a second. It may be NULL. */
    void (*on_progress)(job *running, wire_progress *progress);
    /* The owner may free the group here once group->unfinished is 0. */
    void (*on_end)(job *ended, wire_reply *reply);
} job_owner;

typedef enum { JOB_WAITING, JOB_HANDED, JOB_ENDED } job_state;

/* Why a job has been asked to stop. */
typedef enum {
    STOP_NONE,
    STOP_DEADLINE,
    STOP_RUN_TIMEOUT,
    STOP_CANCEL,
    STOP_KILL,
    STOP_ABANDONED, /* nobody is left to take its result */
    STOP_SHUTDOWN,
    STOP_REASSIGNED, /* it is a stored job, and no longer this daemon's */
} stop_cause;

struct job {
    job_group *group;
    job_record *record;
    TAILQ_ENTRY(job) in_lane; /* while it waits */
    struct run *run;          /* while it is handed to a worker */
    job_state state;
    stop_cause stop;
};

/* The jobs of one request: a lone job, or the items of a batch. They have all but their inputs in
 * common, so an item costs little. It is embedded in whatever owns it. */
struct job_group {
    /* The owner sets these, and keeps the strings alive. */
    const job_owner *owner;
    struct account *account;      /* whose share of the cores it uses */
    const char *client;           /* whose it is, for the log, the listing and kill */
    const char *identity;         /* of those who may list and kill it, or NULL for admins alone */
    const char *ticket;           /* of a stored job, or NULL */
    nanos time_stored;            /* before its arrival here */
    bool run_timeout_is_deadline; /* to its client, who asked for it as that */

    struct job_table *table;
    struct lane *lane;
    const char *tag;
    nanos arrival, timeout, run_timeout;
    timer deadline;
    bool is_abandoned;

    job *jobs;
    uint32_t count, unfinished;
    uint64_t first_number;
    TAILQ_ENTRY(job_group) in_table;
    LIST_ENTRY(job_group) in_account;
};

/* Its place in its group. */
static inline uint32_t job_index(const job *self)
{
    return (uint32_t)(self - self->group->jobs);
}

/* Unique in the daemon. */
static inline uint64_t job_number(const job *self)
{
    return self->group->first_number + job_index(self);
}

/* Ends a waiting job at once, which may free its group. A handed job is left to its worker, and may
 * still give an answer. The first cause counts. Returns false if it had one already, or has ended.
 */
bool job_stop(job *self, stop_cause cause);
void job_group_stop(job_group *self, stop_cause cause);

/* Counts and logs the job, and gives the reply to its owner. */
void job_end(job *self, wire_reply *reply);
void job_fail(job *self, wire_status status, const char *format, ...) PRINTF_LIKE(3);

/* The part of job_end that takes a job out of the table. Its owner may do that to a waiting job. */
void job_withdraw(job *self);

/* Ends a stopped job without an answer. `how` completes the message, as in "before it started". */
void job_end_stopped(job *self, const char *how);

/* For an answer that was stopped early. */
wire_stop_reason job_stop_reason(const job *self);

/* The time for which it has run, and the last progress that its plugin reported, if any. */
nanos job_run_time(const job *self);
bool job_progress(const job *self, wire_progress *progress);
