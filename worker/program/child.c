#include "child.h"

#include "base/clock.h"
#include "descendants.h"
#include "settings/adapter.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MS = 10,        /* how often should_stop is asked */
    STOP_GRACE_MS = 200, /* from SIGTERM to SIGKILL, within the 250 ms that the host allows */
    START_PATIENCE_MS = 2000,
    PIPE_SIZE = 64 * 1024,
    MAX_LOGGED = 64 * 1024, /* bytes of each job's standard error */
    TAIL_SIZE = 720,
    TAIL_LINES = 10,
};

/* The child's descriptors. */
enum { PUZZLE_FD, OUTPUT_FD, ERRORS_FD, ANSWER_FD, CHILD_FDS };

/* What this process waits for. */
enum { OUTPUT, ERRORS, END, WATCHED };

typedef struct child {
    const puzzled_job *job;
    child_result *result;
    pid_t pid;
    struct pollfd watched[WATCHED];
    size_t errors_size; /* in all; the last of these bytes are in `tail` */
    char tail[TAIL_SIZE + 1];
} child;

/* Starting */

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

/* Returns the child's end. */
static int make_pipe(struct pollfd *ours)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    ours->fd = ends[0];
    return ends[1];
}

static int spawn(pid_t *pid, const child_plan *plan, const int *fds, int fd_count)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int target = 0; target < fd_count; target++)
        posix_spawn_file_actions_adddup2(&actions, fds[target], target);
    posix_spawn_file_actions_addclosefrom_np(&actions, fd_count);
    posix_spawn_file_actions_addchdir_np(&actions, plan->folder);

    /* The worker ignores some signals, and a program would inherit that. */
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    int error =
        posix_spawn(pid, plan->path, &actions, &attributes, plan->arguments, plan->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* While a program is being replaced, its file is missing, or busy, or not yet executable. A
 * shortage of processes passes too. */
static bool may_pass(int error)
{
    return error == ENOENT || error == ETXTBSY || error == EACCES || error == EAGAIN;
}

static int start(child *self, const child_plan *plan)
{
    const puzzled_job *job = self->job;
    int fds[CHILD_FDS] = {-1, -1, -1, -1}, error;
    bool is_ready =
        (fds[PUZZLE_FD] = make_input(job->puzzle, job->puzzle_size)) >= 0 &&
        (fds[OUTPUT_FD] = make_pipe(&self->watched[OUTPUT])) >= 0 &&
        (fds[ERRORS_FD] = make_pipe(&self->watched[ERRORS])) >= 0 &&
        (!plan->gets_answer || (fds[ANSWER_FD] = make_input(job->answer, job->answer_size)) >= 0);
    for (int waited = 0;; waited += TICK_MS) {
        error = is_ready ? spawn(&self->pid, plan, fds, ANSWER_FD + plan->gets_answer) : errno;
        if (!is_ready || !may_pass(error) || waited >= START_PATIENCE_MS ||
            job->host->should_stop(job))
            break;
        poll(NULL, 0, TICK_MS);
    }
    for (int i = 0; i < CHILD_FDS; i++)
        if (fds[i] >= 0)
            close(fds[i]);
    if (!error)
        self->watched[END].fd = (int)syscall(SYS_pidfd_open, self->pid, 0);
    return error;
}

/* Reading */

static void unwatch(struct pollfd *watched)
{
    if (watched->fd >= 0)
        close(watched->fd);
    watched->fd = -1;
}

/* Returns how many bytes came. */
static size_t read_pipe(struct pollfd *pipe, char *room)
{
    ssize_t count =
        pipe->revents & POLLIN ? TEMP_FAILURE_RETRY(read(pipe->fd, room, PIPE_SIZE)) : 0;
    if (count > 0)
        return (size_t)count;
    unwatch(pipe);
    return 0;
}

static void take_output(child *self)
{
    const puzzled_job *job = self->job;
    child_result *result = self->result;
    size_t size = read_pipe(&self->watched[OUTPUT], job->host->reserve(job, PIPE_SIZE));
    if (size > job->max_output - result->output_size) {
        result->wrote_too_much = true;
        return;
    }
    job->host->commit(job, size);
    result->output_size += size;
}

static void take_errors(child *self)
{
    static char bytes[PIPE_SIZE];
    size_t size = read_pipe(&self->watched[ERRORS], bytes);
    if (size > 0 && self->errors_size < MAX_LOGGED)
        (void)!write(STDERR_FILENO, bytes, size);

    char *tail = self->tail;
    size_t held = MIN(self->errors_size, TAIL_SIZE), added = MIN(size, TAIL_SIZE);
    size_t kept = MIN(held, TAIL_SIZE - added);
    memmove(tail, tail + held - kept, kept);
    memcpy(tail + kept, bytes + size - added, added);
    self->errors_size += size;
}

/* Makes the tail one line, as a message is, with " | " between the lines that it had. */
static void join_errors(child *self)
{
    char *rest = self->tail;
    size_t size = MIN(self->errors_size, TAIL_SIZE);
    for (char *nul; (nul = memchr(rest, '\0', size));)
        *nul = '?';
    const char *first_end = self->errors_size > TAIL_SIZE ? strchr(rest, '\n') : NULL;
    if (first_end && first_end[1])
        strsep(&rest, "\n"); /* its start is lost */

    const char *lines[TAIL_LINES];
    size_t count = 0;
    for (char *line; (line = strsep(&rest, "\r\n"));)
        if (*(line += strspn(line, " \t")))
            lines[count++ % TAIL_LINES] = line;
    error_text *joined = &self->result->last_errors;
    for (size_t i = count - MIN(count, TAIL_LINES); i < count; i++)
        error_text_append(joined, "%s%s", *joined->chars ? " | " : "", lines[i % TAIL_LINES]);
}

/* Waits for something to happen, and reads what has come. Returns whether anything happened. */
static bool take_events(child *self, int timeout_ms)
{
    if (poll(self->watched, WATCHED, timeout_ms) <= 0)
        return false;
    if (self->watched[OUTPUT].revents)
        take_output(self);
    if (self->watched[ERRORS].revents)
        take_errors(self);
    return true;
}

/* Watching */

/* This also reaps the orphans that have ended. */
static bool has_ended(child *self)
{
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == self->pid) {
            self->result->wait_status = status;
            return true;
        }
    }
    return false;
}

/* Returns when the process has ended, or must be killed. It has no clock of its own but the grace
 * after SIGTERM, so a pause cannot look like a hang. */
static void watch(child *self)
{
    const puzzled_job *job = self->job;
    nanos grace = STOP_GRACE_MS * MILLISECOND;
    while (!self->result->wrote_too_much && grace > 0) {
        nanos before = clock_now();
        take_events(self, TICK_MS);
        if (has_ended(self))
            return;
        if (self->result->was_stopped) {
            grace -= MIN(clock_now() - before, 2 * MILLISECOND * TICK_MS); /* more is a pause */
        } else if (job->host->should_stop(job)) {
            /* To all of them, since the solver may be the child of a script. */
            descendants_signal(getpid(), SIGTERM);
            self->result->was_stopped = true;
        }
    }
}

int child_run(const child_plan *plan, const puzzled_job *job, child_result *result)
{
    *result = (child_result){.wait_status = W_EXITCODE(0, SIGKILL)};
    child self = {job, result, .watched = {{-1, POLLIN}, {-1, POLLIN}, {-1, POLLIN}}};
    int error = start(&self, plan);
    if (!error) {
        watch(&self);
        descendants_end();
        unwatch(&self.watched[END]);
        while (!result->wrote_too_much && take_events(&self, 0))
            continue;
        join_errors(&self);
    }
    for (int i = 0; i < WATCHED; i++)
        unwatch(&self.watched[i]);
    return error;
}
