#include "one_shot.h"

#include "job_log.h"
#include "launch.h"
#include "transcript.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The most by which a solver that is told {seconds} stops before its job's time is over. */
#define MOST_MARGIN 6.0

typedef struct one_shot {
    launch launch;
    const puzzled_job *job;
    transcript said;
    bool answers_in_file, has_answer_file;
} one_shot;

/* Running */

/* Input is a file and not a pipe. So a program may leave it unread, seek in it or map it, and
 * nothing has to feed it. */
static int make_input(const char *bytes, size_t size)
{
    int fd = memfd_create(ADAPTER_INPUT_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    for (size_t done = 0; fd >= 0 && done < size;) {
        ssize_t count = pwrite(fd, bytes + done, size - done, (off_t)done);
        if (count < 0) {
            close(fd);
            return -1;
        }
        done += (size_t)count;
    }
    if (fd >= 0)
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK);
    return fd;
}

static stream_id output_stream(const one_shot *self)
{
    return self->answers_in_file ? STREAM_CHATTER : STREAM_ANSWERS;
}

static void take(child *process, int which, const char *bytes, size_t size)
{
    one_shot *self = OWNER(process, one_shot, launch.process);
    transcript_take(&self->said, which == CHILD_ERRORS ? STREAM_ERRORS : output_stream(self), bytes,
                    size);
}

static int start(one_shot *self, char *const *arguments)
{
    const puzzled_job *job = self->job;
    bool is_check = command_is_for(self->launch.command, "check");
    child_plan plan = {.arguments = arguments, .answer_fd = -1};
    bool is_ready =
        (plan.input_fd = make_input(job->puzzle, job->puzzle_size)) >= 0 &&
        (!is_check || (plan.answer_fd = make_input(job->answer, job->answer_size)) >= 0);
    int error = is_ready ? launch_start(&self->launch, plan, job) : errno;
    close(plan.input_fd);
    if (plan.answer_fd >= 0)
        close(plan.answer_fd);
    return error;
}

/* As for a pipe, the output ends when all who have it have closed it. */
static bool is_over(const child *process)
{
    return process->has_exited &&
           (process->watched[CHILD_OUTPUT].fd < 0 || WIFSIGNALED(process->wait_status));
}

static void watch(one_shot *self)
{
    child *process = &self->launch.process;
    bool saves = self->launch.command->uses[SLOT_CHECKPOINT];
    while (!is_over(process) && !self->said.is_too_large && child_follow(process, self->job))
        if (saves && !process->was_stopped)
            job_folder_save_checkpoint(&self->launch.folder, self->job, false);
    child_end(process);
    if (saves && (process->was_stopped || child_outside_signal(process)))
        job_folder_save_checkpoint(&self->launch.folder, self->job, true);
}

static void read_answer_file(one_shot *self)
{
    static char bytes[64 * 1024];
    struct stat status;
    int fd = job_folder_open(self->launch.folder.answer, &status);
    self->has_answer_file = fd >= 0;
    if (fd < 0)
        return;
    for (ssize_t size; !self->said.is_too_large && (size = read(fd, bytes, sizeof bytes)) > 0;)
        transcript_take(&self->said, STREAM_ANSWERS, bytes, (size_t)size);
    close(fd);
}

/* The line that was being written when the program was cut off may say what it would not have. */
static void finish_reading(one_shot *self)
{
    const child *process = &self->launch.process;
    if (process->was_cut_short || !WIFEXITED(process->wait_status)) {
        if (self->answers_in_file && self->said.has_marks)
            read_answer_file(self);
        return;
    }
    transcript_end_stream(&self->said, STREAM_ERRORS);
    transcript_end_stream(&self->said, STREAM_CHATTER);
    if (self->answers_in_file)
        read_answer_file(self);
    transcript_end_stream(&self->said, STREAM_ANSWERS);
}

/* Judging */

/* Gives the line with the verdict, or else the log's last lines. For a fault in the input, those
 * that stand around that line tend to name the place. */
static puzzled_outcome explain(const one_shot *self, puzzled_outcome outcome)
{
    error_text words;
    job_log_tail(&words);
    const error_text *line = &self->said.verdict_line;
    if (*line->chars && (outcome != PUZZLED_INVALID_INPUT || !strstr(words.chars, line->chars)))
        words = *line;
    job_folder_shorten_paths(&self->launch.folder, words.chars);
    return *words.chars ? self->job->host->fail(self->job, outcome, "%s", words.chars) : outcome;
}

static puzzled_outcome explain_no_answer(const one_shot *self)
{
    error_text tail;
    job_log_tail(&tail);
    job_folder_shorten_paths(&self->launch.folder, tail.chars);
    return self->job->host->fail(self->job, PUZZLED_FAILED, "%.100s ended without an answer%s%s",
                                 self->launch.command->words[0], *tail.chars ? ": " : "",
                                 tail.chars);
}

static puzzled_outcome by_exit_status(const one_shot *self)
{
    const child *process = &self->launch.process;
    return WIFEXITED(process->wait_status) && !process->was_cut_short
               ? self->launch.command->outcomes[WEXITSTATUS(process->wait_status)]
               : PUZZLED_FAILED;
}

/* Whether what is left of the output is all of an answer. */
static bool has_last_answer(const one_shot *self)
{
    const transcript *said = &self->said;
    const child *process = &self->launch.process;
    return transcript_has_draft(said) && said->verdict == PUZZLED_OK &&
           WIFEXITED(process->wait_status) && !process->was_cut_short &&
           (by_exit_status(self) == PUZZLED_OK || said->says_optimal || said->says_stopped) &&
           (!self->answers_in_file || self->has_answer_file);
}

/* A solver that met the limit of {seconds} has timed out, a moment before its job does. */
static bool await_deadline(const one_shot *self)
{
    const puzzled_job *job = self->job;
    const bool *uses = self->launch.command->uses;
    if (!(uses[SLOT_SECONDS] || uses[SLOT_MILLISECONDS]) || job->host->time_left(job) > MOST_MARGIN)
        return false;
    while (job->host->time_left(job) > 0)
        poll(NULL, 0, 10);
    return true;
}

/* A search that did not run to its end has proven nothing, whatever it says. */
static puzzled_outcome judge_stopped(one_shot *self)
{
    const puzzled_job *job = self->job;
    transcript *said = &self->said;
    bool has_last = has_last_answer(self) && said->draft_size > 0 &&
                    command_is_for(self->launch.command, "solve");
    if (has_last)
        transcript_keep_draft(said);
    if (said->is_too_large)
        return PUZZLED_TOO_LARGE;
    if (self->launch.process.was_stopped)
        return has_last ? PUZZLED_OK : PUZZLED_STOPPED;
    if (has_last)
        job->host->publish(job);
    if (!has_last && said->published == 0 && await_deadline(self))
        return PUZZLED_STOPPED;
    return job->host->fail(job, PUZZLED_GAVE_UP, "%.100s stopped at its own limit",
                           self->launch.command->words[0]);
}

static puzzled_outcome judge(one_shot *self)
{
    transcript *said = &self->said;
    if (said->is_too_large)
        return PUZZLED_TOO_LARGE;
    if (said->verdict == PUZZLED_INVALID_INPUT)
        return explain(self, said->verdict);
    if (self->launch.process.was_stopped || said->says_stopped)
        return judge_stopped(self);

    puzzled_outcome outcome = said->verdict != PUZZLED_OK ? said->verdict
                              : said->says_optimal        ? PUZZLED_OK
                                                          : by_exit_status(self);
    /* With an answer behind it, that says only that there is no further one. */
    if (outcome == PUZZLED_UNSOLVABLE && said->published > 0)
        return PUZZLED_OK;
    if (outcome == PUZZLED_UNSOLVABLE || outcome == PUZZLED_WRONG_ANSWER) {
        said->has_overflowed = false;
        if (!said->has_marks)
            transcript_keep_draft(said);
    }
    if (outcome != PUZZLED_OK)
        return outcome == PUZZLED_FAILED ? launch_explain_failure(&self->launch, self->job)
                                         : explain(self, outcome);
    if (said->says_optimal && isfinite(said->bound) && isfinite(said->objective))
        said->bound = said->objective;
    if (has_last_answer(self))
        transcript_keep_draft(said);
    else if (said->published == 0 || transcript_has_draft(said))
        return WIFEXITED(self->launch.process.wait_status)
                   ? explain_no_answer(self)
                   : launch_explain_failure(&self->launch, self->job);
    self->job->host->set_optimal(self->job, said->says_optimal && !said->is_too_large);
    return PUZZLED_OK;
}

static puzzled_outcome conclude(one_shot *self)
{
    const puzzled_job *job = self->job;
    finish_reading(self);
    puzzled_outcome outcome = judge(self);
    if (self->said.is_too_large)
        return launch_explain_too_large(job);
    if (outcome == PUZZLED_UNSOLVABLE)
        job->host->set_objective(job, NAN, NAN, PUZZLED_SENSE_UNKNOWN);
    if (self->said.draft_size > 0 || self->said.published > 0)
        transcript_drop_draft(&self->said);
    job_log_flush();
    return outcome;
}

static puzzled_outcome run_in_folder(one_shot *self)
{
    const command *from = self->launch.command;
    const puzzled_job *job = self->job;
    job_folder *folder = &self->launch.folder;
    const program_settings *settings = &from->program->settings->program;
    bool has_inputs = from->uses[SLOT_PUZZLE] || from->uses[SLOT_FILES];
    if (job->file_count > 0 && !has_inputs)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "%s takes no further files, since its command has no {files}",
                               from->program->name);
    if ((has_inputs && !job_folder_add_inputs(folder, job, &settings->suffix)) ||
        (from->uses[SLOT_CHECKPOINT] && !job_folder_add_checkpoint(folder, job)))
        return job->host->fail(job, PUZZLED_FAILED, "cannot write the job's files in %s: %s",
                               folder->path, strerror(errno));

    error_text why;
    string_list arguments = {0};
    bool is_sound = command_expand(from, job, folder, &arguments, &why);
    job_log_begin();
    transcript_begin(&self->said, job, command_is_for(from, "solve") ? settings : NULL);
    int error = is_sound ? start(self, arguments.items) : 0;
    string_list_release(&arguments);
    if (!is_sound)
        return job->host->fail(job, PUZZLED_INVALID_INPUT, "%s", why.chars);
    if (error)
        return launch_explain_no_start(&self->launch, job, error);
    watch(self);
    ((const adapter_host *)job->host)->set_child_costs(job, 0, self->launch.process.peak_memory);
    return conclude(self);
}

puzzled_outcome one_shot_run(const command *from, const puzzled_job *job)
{
    static one_shot self = {.launch.process.take = take};
    self.launch.command = from;
    self.job = job;
    self.answers_in_file = from->uses[SLOT_ANSWER] && !command_is_for(from, "check");
    self.has_answer_file = false;
    if (!job_folder_make(&self.launch.folder, from->program->worker->home_dir))
        return job->host->fail(job, PUZZLED_FAILED, "cannot make the job's folder: %s",
                               strerror(errno));
    puzzled_outcome outcome = run_in_folder(&self);
    launch_clear_folder(&self.launch);
    return outcome;
}
