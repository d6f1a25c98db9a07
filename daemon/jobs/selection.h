/* The jobs that an operator asks about: to list them, or to kill them. */
#pragma once

#include "jobs/job_table.h"

/* A job must meet each condition that is set. Everything in it is borrowed. */
typedef struct selection {
    const char *only_identity; /* NULL for an admin */
    const char *tag, *client;  /* "" for any */

    /* If either list has entries, a job must be in one of them. Both are sorted. */
    const uint64_t *numbers;
    char *const *tickets;
    size_t number_count, ticket_count;
} selection;

/* The second sorts the request's lists. */
selection selection_of_list(const Puzzled__V1__ListJobsRequest *asked, const char *only_identity);
selection selection_of_kill(Puzzled__V1__KillRequest *asked, const char *only_identity);

/* Running jobs first, then paused ones, then waiting ones, and of each the oldest first. The reply
 * borrows from the jobs, so use it before the loop turns. Release it with free. */
Puzzled__V1__ListJobsReply *selection_list(const selection *self, const job_table *from,
                                           size_t limit);

/* Returns how many jobs matched. */
uint64_t selection_kill(const selection *self, job_table *from);

/* One unfinished job as it is listed. `info` borrows from it, and may point to `progress`. */
void job_describe(const job *which, Puzzled__V1__JobInfo *info, wire_progress *progress);
