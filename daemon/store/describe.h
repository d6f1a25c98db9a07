/* A stored job as it is listed. */
#pragma once

#include "store/runner.h"

/* It borrows from the row, or from the job if this daemon holds it. */
typedef struct job_description {
    Puzzled__V1__JobInfo info;
    wire_progress progress;
    ticket_text ticket;
    lane_parts lane;
    error_text words; /* the note of a job that runs, or the reason of one that waits */
} job_description;

Puzzled__V1__JobInfo *describe_row(const job_row *row, const runner *running, const char *store_id,
                                   job_description *into);

/* Sets the count and the value of its answers to those that the store has. */
void describe_answer(const job_row *row, Puzzled__V1__JobInfo *info);
