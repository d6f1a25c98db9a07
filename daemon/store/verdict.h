/* The result of a stored job that ends while no daemon runs it. */
#pragma once

#include "store/round.h"

/* A job ends once so many of its runs in a row were cut off from outside, since it may be the
 * cause. A new checkpoint starts the count again. */
enum { MAX_LOSSES = 5 };

typedef struct verdict {
    tenure tenure;
    job_costs costs;
    bool is_killed; /* or else lost too often */
    error_text last_loss;
} verdict;

/* It is OK with the job's best answer, if it has one. */
outcome *verdict_outcome(const verdict *self, const saved_work *best);
