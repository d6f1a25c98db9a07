/* The jobs that a connection has asked for in one request, and whose results go back to it. */
#pragma once

#include "connections/connection.h"

typedef struct submission {
    job_group group;
    caller caller;
    size_t weight; /* what it counts for in the client's usage */
    table_link by_id;
} submission;

/* Stops the jobs of the unfinished requests that came with this envelope and id: all of them, or
 * those at these places. Returns whether there were any. */
bool submissions_cancel(const caller *same, const uint32_t *items, size_t item_count);

/* For the owners, which are lone_job.h and batch.h. The submission comes first in `head_size` bytes
 * of zeros. submission_new returns NULL, with a status, if the client may not add these jobs. */
submission *submission_new(job_table *into, const caller *from, const job_spec *spec,
                           const job_owner *owner, size_t head_size, wire_status *refusal,
                           error_text *why);
void submission_reply(const submission *self, wire_reply *reply, wire_bytes more);
/* These two send an IN_PROGRESS reply, unless the client is behind. */
void submission_tell(const submission *self, wire_reply *reply);
void submission_tell_progress(const submission *self, wire_progress *progress);
void submission_destroy(submission *self);
