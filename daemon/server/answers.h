/* The daemon's answers to the calls that are about itself. Each is queued before it returns,
 * unless the store has a part in it. */
#pragma once

#include "server/stats.h"

/* Queues a reply to a request that did not become a job. */
void answer(const caller *to, wire_reply *reply);

void answer_ping(const caller *to, const config *settings, const store *stored);
void answer_cancel(const caller *to, const Puzzled__V1__CancelRequest *asked);
void answer_stats(const caller *to, const stats_sources *sources);
void answer_listing(const caller *to, const registry *plugins, bool is_reload);

/* These return OK, or the status with which to refuse the request. `stored` may be NULL. */
wire_status answer_list_jobs(const caller *to, const job_table *jobs, store *stored,
                             const Puzzled__V1__ListJobsRequest *asked, error_text *why);
wire_status answer_kill(const caller *to, const config *settings, job_table *jobs, store *stored,
                        Puzzled__V1__KillRequest *asked, error_text *why);

/* The only identity whose tickets this caller may use, or NULL if it may use any that it has. */
const char *only_identity_for_tickets(const caller *who, const config *settings);
