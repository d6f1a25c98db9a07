/* A job, from its admission to its end.
 *
 *     job_table_add ──▶ WAITING ─────run_begin────▶ HANDED
 *                         │  ▲                       │  │
 *                         │  └────queue_put_back─────┘  │
 *                         └────────▶ job_end ◀──────────┘
 *
 * A race takes a waiting job with job_delegate instead, and never puts it back.
 *
 * Every job ends once, through job_end, which tells its owner. job_table.h has that and the
 * other steps of its life, and news.h what it tells on the way. */
#pragma once

#include "base/alloc.h"
#include "base/timers.h"
#include "channel/job_record.h"
#include "jobs/work.h"

#include <sys/queue.h>

typedef struct job job;
typedef struct job_group job_group;

/* Whoever has a job's memory and wants its result: a connection, a batch, a race or the store. No
 * call may end or add jobs, and all but on_end may be NULL. */
typedef struct job_owner {
    /* Only for a job that wants progress, and at most ten times a second. */
    void (*on_progress)(job *running, wire_progress *progress);
    /* The reply has no id. It and the job's `work` live until the call returns. The owner may free
     * the group here once group->unfinished is 0. */
    void (*on_end)(job *ended, wire_reply *reply);

    /* It has a better answer, or more in its log. These come as fast as the plugin makes them. */
    void (*on_answer)(job *running);
    void (*on_log)(job *running);
    /* Without this, a job is never asked to save. To keep the checkpoint, hold it. */
    void (*on_checkpoint)(job *running, blob *checkpoint, const char *plugin_version);
} job_owner;

typedef enum { JOB_WAITING, JOB_HANDED, JOB_DELEGATED, JOB_ENDED } job_state;

/* What has other jobs do a job's work, and then ends it: a race. */
typedef struct delegate {
    timer wake; /* is set when the job is to stop */
    nanos (*run_time)(const struct delegate *self);
    bool (*has_core)(const struct delegate *self);
} delegate;

/* Why a job has been asked to stop. */
typedef enum {
    STOP_NONE,
    STOP_DEADLINE,
    STOP_RUN_TIMEOUT,
    STOP_RULE, /* see stop_rules */
    STOP_CANCEL,
    STOP_KILL,
    STOP_ABANDONED, /* nobody is left to take its result */
    STOP_SHUTDOWN,
    STOP_REASSIGNED, /* it is a stored job, and no longer this daemon's */
    STOP_LOST,       /* another member has won its race, so it gets little time to stop */
} stop_cause;

/* A job that has an answer is stopped when its objective is good enough, or after it has run for
 * some time without a better one. */
typedef struct stop_rules {
    bool has_target;
    double target;
    nanos stalled; /* 0 for never */
} stop_rules;

struct job {
    job_group *group;
    job_record *record;
    TAILQ_ENTRY(job) in_lane; /* while it waits */
    union {
        struct run *run;    /* while it is handed to a worker */
        delegate *delegate; /* while it is delegated */
    };
    job_work *work; /* or NULL */
    job_state state : 8;
    stop_cause stop : 8;

    /* For on_end: its status before its best answer stood in for a result, and whether its worker
     * or its program died of a signal that the daemon did not send. */
    uint8_t own_status;
    bool is_killed_from_outside;

    bool has_had_audition; /* see run.h */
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
    bool is_in_race;              /* the race's own job is listed and killed in its place */

    struct job_table *table;
    struct lane *lane;
    const char *tag;
    nanos arrival, timeout, run_timeout;
    timer deadline;
    stop_rules rules;
    uint32_t threads; /* that its jobs ask for, or 0 for their plugin's default */
    bool is_abandoned, is_suspended;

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

/* Its `work`, which is made if it has none. */
static inline job_work *job_work_of(job *self)
{
    return self->work ? self->work : (self->work = must(calloc(1, sizeof *self->work)));
}

/* Its best answer so far, or NULL. */
static inline const wire_result *job_best(const job *self)
{
    return self->work && self->work->best ? answer_of(self->work->best) : NULL;
}

static inline ProtobufCBinaryData job_log_since(const job *self, uint64_t offset)
{
    return work_log_since(self->work, offset);
}
