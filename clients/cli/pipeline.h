/* Runs jobs side by side and reports them in order, in bounded memory and with progress on a
 * terminal. The first Ctrl-C cancels them, and the second ends the program.
 *
 * Of several jobs, none times out for having waited behind the others: each one's timeout, or else
 * its plugin's, is sent as a run timeout. */
#pragma once

#include "job.h"
#include "session.h"

typedef enum source_state { SOURCE_READY, SOURCE_WAITING, SOURCE_ENDED } source_state;

typedef struct source {
    /* Fills in a zeroed job, and returns SOURCE_READY. It reads no file past `max_bytes`, and none
     * at all if that is 0, as it is for a job that will not be sent. */
    source_state (*next)(void *state, job *next, size_t max_bytes);
    void *state;
    int fd;         /* what SOURCE_WAITING waits for */
    uint64_t count; /* of its jobs, or 0 if that is not known */
    /* A stream may have millions of jobs. They show no progress of their own, and those that Ctrl-C
     * keeps from starting are not reported. */
    bool is_stream;
    const char *output_dir; /* or NULL for the standard output */
    /* With either of these, one job runs at a time, so that it is plain whose output is whose. */
    bool shows_answers;
    bool shows_log;
    /* If set, it reports each job instead, with NULL for the reply of one that was not sent. */
    exit_status (*report)(void *state, const job *done, const puzzled_client_reply *reply);
} source;

/* Returns the highest exit status of them all. */
exit_status pipeline_run(session *daemon, const source *jobs);
