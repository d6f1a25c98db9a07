/* What the two ways of running a command share: a process in a folder of its own, and the words for
 * its failures. */
#pragma once

#include "child.h"
#include "command.h"

typedef struct launch {
    const command *command;
    job_folder folder;
    child process;
} launch;

/* Starts the command in a folder that has been made. `plan` needs only the arguments and the
 * descriptors. Returns 0, or an errno. */
int launch_start(launch *self, child_plan plan, const puzzled_job *job);
puzzled_outcome launch_explain_no_start(const launch *self, const puzzled_job *job, int error);

/* For a process that has ended in failure. If a signal from outside did that, the worker dies of
 * the same one, since the daemon then knows that the job is not to blame. */
puzzled_outcome launch_explain_failure(const launch *self, const puzzled_job *job);
puzzled_outcome launch_explain_too_large(const puzzled_job *job);

/* What cannot be removed would be the next job's to read, so the worker then asks to be replaced.
 */
void launch_clear_folder(launch *self);
