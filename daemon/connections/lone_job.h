/* A lone job's owner sends its client the progress, the answers and the log that it has asked for,
 * and then the result. */
#pragma once

#include "connections/submission.h"

/* Admits a job and returns OK, or returns the status with which to refuse it. */
wire_status submit_job(job_table *into, const caller *from, const job_spec *spec, error_text *why);
