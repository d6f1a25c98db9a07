/* The store as an owner of jobs: it puts claimed jobs into the job table, and keeps their results
 * until a round has recorded them. */
#pragma once

#include "jobs/job_table.h"
#include "store/lanes.h"
#include "wire/unpack.h"

typedef struct runner {
    const config *config;
    job_table *jobs;
    lanes lanes;
    unpacker memory;

    TAILQ_HEAD(, held_job) held;
    table by_row;
    outcomes outcomes;
    size_t bytes; /* of both */
} runner;

void runner_init(runner *self, const config *settings, job_table *jobs, const registry *plugins);
/* It must hold no job. Returns how many results were never recorded. */
size_t runner_release(runner *self);

/* These put the outcomes so far, the claims that are due, and a report on each job into a round. */
void runner_add_outcomes(runner *self, store_round *round);
void runner_add_claims(runner *self, store_round *round);
void runner_add_reports(runner *self, store_round *round);

/* Acts on a round that has come back. */
void runner_take(runner *self, store_round *round);

/* Gives back the jobs that were claimed by this time and have not started. */
void runner_give_back(runner *self, nanos claimed_by);

/* The job with this ticket, if it is held here; otherwise NULL. */
job *runner_find(const runner *self, const ticket *of);
