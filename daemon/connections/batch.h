/* A batch owns many jobs from one request, and gathers their results into one reply. */
#pragma once

#include "connections/submission.h"

typedef struct batch_terms {
    size_t max_answer; /* of all the items in one reply */
    bool want_partial;
} batch_terms;

/* Admits a batch and returns OK, or returns the status with which to refuse it. */
wire_status submit_batch(job_table *into, const caller *from, const job_spec *spec,
                         batch_terms terms, error_text *why);
