/* Runs jobs side by side and reports them in order, in bounded memory and with progress on a
 * terminal. The first Ctrl-C cancels them, and the second ends the program. */
#pragma once

#include "report.h"
#include "session.h"

/* One job, as its source describes it. */
typedef struct job {
    puzzled_client_request request;
    subject about;
    void *memory[3]; /* what the other fields point to, which is freed after the report */
    /* Set if the job cannot be sent: its status, and a message that names the file or line. */
    puzzled_client_status refusal;
    const char *complaint;
} job;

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
} source;

/* Returns the highest exit status of them all. */
exit_status pipeline_run(session *daemon, const source *jobs);
