#include "launch.h"

#include "environment.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>

static void describe_job(environment *variables, const command *from, const puzzled_job *job)
{
    for (const puzzled_option *each = from->program->options; each->name; each++)
        environment_add_option(variables, each->name, command_option(job, each->name));
    double seconds = job->host->time_left(job);
    if (isfinite(seconds))
        environment_add(variables, "PUZZLED_TIME_LEFT=%.3f", seconds);
    if (command_is_for(from, "check"))
        environment_add(variables, "PUZZLED_ANSWER=" CHILD_ANSWER_PATH);
    if (command_is_for(from, "generate"))
        environment_add(variables, "PUZZLED_SEED=%" PRIu64, job->seed);
}

int launch_start(launch *self, child_plan plan, const puzzled_job *job)
{
    const program *whole = self->command->program;
    environment variables;
    environment_begin(&variables, whole->settings->options.count + 5);
    if (!getenv("HOME"))
        environment_add(&variables, "HOME=%s", self->folder.path);
    if (!getenv("TMPDIR"))
        environment_add(&variables, "TMPDIR=%s", self->folder.path);
    if (whole->cache_dir)
        environment_add(&variables, "PUZZLED_CACHE_DIR=%s", whole->cache_dir);
    if (!self->command->is_resident)
        describe_job(&variables, self->command, job);

    plan.path = self->command->path;
    plan.folder = whole->data_dir ? whole->data_dir : self->folder.path;
    plan.environment = variables.entries;
    self->process.settings = whole->settings;
    int error = variables.lacks_memory ? ENOMEM : child_start(&self->process, &plan, job);
    environment_release(&variables);
    return error;
}

puzzled_outcome launch_explain_no_start(const launch *self, const puzzled_job *job, int error)
{
    if (error == E2BIG)
        return job->host->fail(job, PUZZLED_TOO_LARGE, "the options are too long for a program");
    return job->host->fail(job, error == ENOMEM ? PUZZLED_OUT_OF_MEMORY : PUZZLED_FAILED,
                           "cannot start %s: %s%s", self->command->path, strerror(error),
                           error == ENOEXEC ? "; a script's first line must start with #!" : "");
}

puzzled_outcome launch_explain_failure(const launch *self, const puzzled_job *job)
{
    error_text how, cause;
    child_describe_end(&self->process, &how);
    job_folder_shorten_paths(&self->folder, how.chars);
    const char *name = self->command->words[0];
    channel *shared = self->command->program->worker->shared;
    int outside_signal = child_outside_signal(&self->process);
    if (outside_signal && shared) {
        error_text_set(&cause, ", since %.100s %s", name, how.chars);
        channel_note_cause(shared, &cause);
        raise(outside_signal);
    }
    return job->host->fail(job, PUZZLED_FAILED, "%.100s %s", name, how.chars);
}

puzzled_outcome launch_explain_too_large(const puzzled_job *job)
{
    return job->host->fail(job, PUZZLED_TOO_LARGE,
                           "the answer is larger than the limit of %zu bytes (--max-answer)",
                           job->max_output);
}

void launch_clear_folder(launch *self)
{
    if (!job_folder_clear(&self->folder))
        self->command->program->worker->is_spent = true;
}
