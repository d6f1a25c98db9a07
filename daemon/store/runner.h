/* The store as an owner of jobs: it puts claimed jobs into the job table, and keeps their work and
 * their results until a round has recorded them. */
#pragma once

#include "jobs/job_table.h"
#include "store/backlog.h"
#include "wire/unpack.h"

typedef struct runner {
    const config *config;
    job_table *jobs;
    backlogs backlogs;
    unpacker memory;
    bool is_closing;

    TAILQ_HEAD(, held_job) held;
    table by_row;
    outcomes outcomes;
    size_t bytes; /* of both */

    pieces pieces; /* what is left to write of the jobs' work, as it last was taken */
    nanos next_saving;
    bool has_new_checkpoint;
} runner;

void runner_init(runner *self, const config *settings, job_table *jobs, pool_finder pools);
/* It must hold no job. Returns how many results were never recorded. */
size_t runner_release(runner *self);

/* These put into a round: the outcomes so far, the work that is due to be saved, the claims that
 * are due, and a report on each job. */
void runner_add_outcomes(runner *self, store_round *round);
void runner_add_pieces(runner *self, store_round *round);
void runner_add_claims(runner *self, store_round *round);
void runner_add_reports(runner *self, store_round *round);

/* Acts on a round that has come back. */
void runner_take(runner *self, store_round *round);

/* Gives back the jobs that were claimed by this time and have not started. */
void runner_give_back(runner *self, nanos claimed_by);

/* Has the jobs that save checkpoints save one and go back. */
void runner_close(runner *self);

/* The longer of the timeouts that a job has named, or 0. */
static inline int64_t named_timeout_ms(const job_spec *spec)
{
    return (spec->timeout > spec->run_timeout ? spec->timeout : spec->run_timeout) / MILLISECOND;
}

/* The job with this ticket, if it is held here; otherwise NULL. */
job *runner_find(const runner *self, const ticket *of);
