/* One job's process, from its start until nothing that it started is left.
 *
 * It stays in the worker's process group. So it is paused with the worker, and killed with it. */
#pragma once

#include "base/error_text.h"

#include <puzzled/plugin.h>

/* Where a check's process finds the answer. */
#define CHILD_ANSWER_PATH "/dev/fd/3"

typedef struct child_plan {
    const char *path, *folder;
    char *const *arguments, *const *environment;
    bool gets_answer;
} child_plan;

typedef struct child_result {
    int wait_status;
    bool was_stopped; /* it was sent SIGTERM, at the deadline or after a cancel */
    bool wrote_too_much;
    size_t output_size;
    error_text last_errors; /* the last lines of its standard error */
} child_result;

/* Runs the process with the job's puzzle as its input, and appends its output to the job's.
 * Returns 0, or an errno value if it could not be started. */
int child_run(const child_plan *plan, const puzzled_job *job, child_result *result);
