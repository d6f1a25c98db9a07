/* A run is one worker's hold on one core: for a chunk of quick jobs, or for one long job, which may
 * be paused. These functions keep the books. scheduler.h decides which to call. */
#pragma once

#include "channel/progress.h"
#include "jobs/queue.h"

/* It is embedded in a worker, which sets `wake` and leaves the rest zero. */
typedef struct run {
    timer *wake;    /* makes the worker look at its jobs, when one of them is to stop */
    bool may_pause; /* set by the worker once it is down to one long job */
    const progress_note *progress; /* set by the worker: the last of `job`, or NULL */

    lane *lane; /* NULL between runs */
    job *job;   /* the one that is running, as far as is known; or NULL */
    bool is_paused;
    nanos since;           /* when it last began, paused or resumed */
    nanos charged_until;   /* while it is not paused */
    nanos job_time;        /* up to that moment */
    TAILQ_ENTRY(run) link; /* among the scheduler's running ones, or its lane's paused ones */
} run;

/* Takes a core, and fills `jobs` with as many as a worker would run in about half a millisecond: at
 * least one, from this lane. Only the first may take them past `max_bytes`. Returns their count. */
uint32_t run_begin(run *self, lane *from, job **jobs, uint32_t most, size_t max_bytes);

/* Says which of its jobs is the one that is left running. That job's time counts from now. */
void run_follow(run *self, job *running);

void run_pause(run *self);
void run_resume(run *self);

/* Gives up the core. Nothing happens between runs. */
void run_end(run *self);

/* Charges the time so far to its lane. */
void run_charge(run *self);

/* Gives that time back, for a worker that never began its jobs. */
void run_refund(run *self);

nanos run_job_time(const run *self, nanos at);

/* Notes how long a job took, to size its lane's next chunks. */
void run_note_duration(const job *done, nanos duration);

/* The cores that a job is given. */
unsigned job_threads(const job *self);

static inline bool job_has_started(const job *self)
{
    return self->state == JOB_HANDED && self->run->job == self;
}

/* The time for which it has run, earlier runs included, and the last progress that its plugin
 * reported, if any. */
nanos job_run_time(const job *self);
bool job_progress(const job *self, wire_progress *progress);
