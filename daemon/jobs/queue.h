/* Where jobs wait. Each plugin has a queue, and each client an account. A lane is where the two
 * cross: it holds one account's jobs for one plugin at one priority, first come, first served. */
#pragma once

#include "base/worklist.h"
#include "jobs/job.h"
#include "jobs/plugin_stats.h"
#include "jobs/scheduler_state.h"
#include "jobs/share.h"

/* Low jobs compete only with each other, so their time is counted apart. */
enum { SHARE_REGULAR, SHARE_LOW, SHARE_KINDS };

/* Whoever gets one share of the cores. It starts as zero. */
typedef struct account {
    bool is_held; /* set by its owner: none of its jobs may start for now */
    share shares[SHARE_KINDS];
    size_t paused;
    LIST_HEAD(, job_group) groups;
    LIST_HEAD(, crossing) crossings;
} account;

typedef struct queue {
    /* Its pool keeps these up to date. With a max_running of 0, no job starts. */
    size_t max_running, idle_workers;
    uint32_t default_threads;
    bool is_race;     /* then the pool starts its jobs itself, and the scheduler none */
    work_item *owner; /* goes on its list when a job arrives; or NULL */

    struct scheduler *scheduler;
    plugin_stats stats;
    size_t waiting, running, paused;
    nanos pace;                /* as a lane's, over all of them */
    uint64_t lacked_worker_in; /* the scheduler's round */
    LIST_HEAD(, crossing) crossings;
} queue;

/* The three contests that a lane's time counts in. */
enum { AMONG_ACCOUNTS, WITHIN_ACCOUNT, WITHIN_QUEUE, CONTESTS };

typedef struct lane {
    account *account;
    queue *queue;
    job_priority priority;
    share *shares[CONTESTS];
    nanos pace; /* how long its jobs have lately taken; 0 if none has run */

    TAILQ_HEAD(job_list, job) jobs;
    job *last_put_back; /* among them, or NULL */
    size_t length;
    TAILQ_HEAD(, run) paused;

    bool starts_audition; /* from the scheduler's decision to run_begin */
    bool is_waiting;      /* it has jobs or paused runs, and so is on the scheduler's list */
    TAILQ_ENTRY(lane) in_scheduler;
} lane;

void queue_init(queue *self, const char *plugin, struct scheduler *deciding);

/* Neither may have a job or a run left. */
void queue_release(queue *self);
void account_release(account *self);

/* Finds or makes a lane. It lasts as long as both the queue and the account. */
lane *queue_lane(queue *self, account *payer, job_priority priority);

/* A job joins its group's lane: a new one at the back, and one that a worker has not started in its
 * old place. */
void queue_push(job *added);
void queue_put_back(job *unstarted);
void queue_remove(job *waiting);

/* Any waiting job, or NULL. */
job *queue_any(const queue *self);

/* Puts a lane on the scheduler's list or takes it off, after a change to what it holds. */
void lane_update(lane *self);
