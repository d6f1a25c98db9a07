/* A run is one worker's hold on some cores: for a chunk of quick jobs, or for one long job, which
 * may be paused. These functions keep the books. scheduler.h decides which to call.
 *
 * A run that begins with more jobs paused than its lane_pause_bound is an audition. A quick job is
 * done by the end of that. A long one goes back to its lane, and has no second audition. */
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
    bool is_paused, is_audition;
    unsigned width;        /* the cores that it holds, while it is not paused */
    double load;           /* the cores that its time is charged for */
    nanos since;           /* when it last began, paused or resumed */
    nanos charged_until;   /* while it is not paused */
    nanos job_time;        /* up to that moment */
    TAILQ_ENTRY(run) link; /* among the scheduler's running ones, or its lane's paused ones */
} run;

/* Takes cores, and fills `jobs` with as many as a worker would run in about half a millisecond: at
 * least one, from this lane. Only the first may take them past `max_bytes`. Returns their count. */
uint32_t run_begin(run *self, lane *from, job **jobs, uint32_t most, size_t max_bytes);

/* Says which of its jobs is the one that is left running. That job's time counts from now. */
void run_follow(run *self, job *running);

/* Says how many cores that job has lately kept busy. If they are more than it asked for, it holds
 * and pays for those. */
void run_note_load(run *self, double load);

#define AUDITION_TIME (200 * MILLISECOND)

/* Once an audition's time is up: true if its job must go back, which is then noted in the job. If
 * there is room for it by now, it goes on as any other. */
bool run_fails_audition(run *self);

void run_pause(run *self);
void run_resume(run *self);

/* Gives up its cores. Nothing happens between runs. */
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

/* Each job that starts may have to be paused later. So a lane starts none for good while more than
 * this many are paused. The second half of the bound is kept for newcomers: neither low jobs nor
 * one account's many lanes can fill it. */
size_t lane_pause_bound(const lane *self);

/* The cores that a lane's next run would hold. It must have a job or a paused run. */
unsigned lane_width(const lane *self);

static inline bool job_has_started(const job *self)
{
    return self->state == JOB_HANDED && self->run->job == self;
}

/* The time for which it has run, earlier runs included, and the last progress that its plugin
 * reported, if any. */
nanos job_run_time(const job *self);
bool job_progress(const job *self, wire_progress *progress);
