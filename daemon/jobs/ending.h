/* How a job ends, and what its client hears until then. Every final reply goes through job_end. */
#pragma once

#include "base/error_text.h"
#include "jobs/job.h"

/* Ends a waiting job at once. One in a worker's chunk is left for the worker's keeper to end. The
 * status is TIMEOUT, CANCELLED or SHUTTING_DOWN. */
void job_stop(job *self, wire_status status);

/* Sends the final reply, whose id it fills in, and frees the job. */
void job_end(job *self, wire_reply *reply);
void job_fail(job *self, wire_status status, const char *format, ...) PRINTF_LIKE(3);

/* Ends a job with its stop_status. `how` completes the message, as in "before it started". */
void job_end_stopped(job *self, const char *how);

/* Sends an IN_PROGRESS reply, unless the client is behind with its reading. */
void job_tell_progress(job *self, double fraction, const char *note);
