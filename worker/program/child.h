/* A program's process, from its start until nothing that it started is left. There is one at a
 * time.
 *
 * It stays in the worker's process group. So it is paused with the worker, and killed with it. */
#pragma once

#include "settings/adapter.h"

#include <poll.h>
#include <sys/types.h>

/* Where a check's process finds the answer. */
#define CHILD_ANSWER_PATH "/dev/fd/3"

typedef struct child_plan {
    const char *path, *folder;
    char *const *arguments, *const *environment;
    int input_fd, answer_fd; /* the second may be -1 */
} child_plan;

enum { CHILD_OUTPUT, CHILD_ERRORS, CHILD_END, CHILD_INPUT, CHILD_WATCHED };

typedef struct child {
    /* The owner sets these two. It is given what comes on CHILD_OUTPUT and CHILD_ERRORS. */
    void (*take)(struct child *self, int which, const char *bytes, size_t size);
    const plugin_settings *settings;

    pid_t pid; /* 0 when there is no process */
    /* Each is -1 once it has ended. CHILD_INPUT is the owner's, to wait for as well. */
    struct pollfd watched[CHILD_WATCHED];
    bool has_exited;
    int wait_status;
    uint64_t peak_memory; /* 0 if it is not known */

    bool was_stopped;   /* it was sent its stop signal, at the deadline or after a cancel */
    bool was_cut_short; /* its output may lack something, whatever its exit status says */
    nanos grace_left;
} child;

/* Returns 0, or an errno. With a job, it waits a little for a program that is being replaced. */
int child_start(child *self, const child_plan *plan, const puzzled_job *job);

/* Reads what has come, and does not wait. Returns whether there was anything. */
bool child_look(child *self);

/* Waits a moment for something to happen, and stops the process if the job should stop. Returns
 * false once its grace is over. */
bool child_follow(child *self, const puzzled_job *job);

/* Kills all that is left of it, and reads the rest of what it wrote. */
void child_end(child *self);

/* As in "exited with status 3: its | last | words". */
void child_describe_end(const child *self, error_text *words);

/* The signal from outside that ended it, or the process that a script was waiting for; or 0. */
int child_outside_signal(const child *self);
