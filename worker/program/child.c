#include "child.h"

#include "descendants.h"
#include "job_log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MS = 10, /* how often should_stop is asked */
    START_PATIENCE_MS = 2000,
    PIPE_SIZE = 64 * 1024,
};

/* Starting */

/* Returns the child's end. */
static int make_pipe(struct pollfd *ours)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    ours->fd = ends[0];
    return ends[1];
}

/* It runs in this process's memory, which waits, and returns only an errno. */
static int become(const child_plan *plan, const int *fds, int fd_count, pid_t daemon)
{
    for (int target = 0; target < fd_count; target++)
        if (fds[target] == target ? fcntl(target, F_SETFD, 0) != 0 : dup2(fds[target], target) < 0)
            return errno;
    close_range((unsigned)fd_count, ~0U, 0);
    signal(SIGPIPE, SIG_DFL);
    /* Under Yama, the monitor could not otherwise read the path of a call. */
    prctl(PR_SET_PTRACER, daemon);
    /* Not execve, which waits for the monitor's look at a path that is known to be allowed. */
    if (chdir(plan->folder) == 0)
        execveat(AT_FDCWD, plan->path, plan->arguments, plan->environment, 0);
    return errno;
}

/* posix_spawn cannot do all of the above, and makes eighty system calls more. */
static int spawn(pid_t *pid, const child_plan *plan, const int *fds, int fd_count)
{
    static volatile int error;
    pid_t daemon = getppid();
    error = 0;
    /* NOLINTBEGIN(clang-analyzer-*fork): the child only makes system calls, as posix_spawn's does
     */
    pid_t started = vfork();
    if (started == 0) {
        error = become(plan, fds, fd_count, daemon);
        _exit(EXIT_FAILURE);
    }
    /* NOLINTEND(clang-analyzer-*fork) */
    if (started < 0)
        return errno;
    if (error)
        waitpid(started, NULL, 0);
    *pid = started;
    return error;
}

/* While a program is being replaced, its file is missing, or busy, or not yet executable. A
 * shortage of processes passes too. */
static bool may_pass(int error)
{
    return error == ENOENT || error == ETXTBSY || error == EACCES || error == EAGAIN;
}

static void unwatch(struct pollfd *watched)
{
    if (watched->fd >= 0)
        close(watched->fd);
    watched->fd = -1;
}

int child_start(child *self, const child_plan *plan, const puzzled_job *job)
{
    *self = (child){.take = self->take,
                    .settings = self->settings,
                    .watched = {{-1, POLLIN}, {-1, POLLIN}, {-1, POLLIN}, {-1, POLLOUT}},
                    .wait_status = W_EXITCODE(0, SIGKILL),
                    .grace_left = self->settings->limits.stop_grace};
    int fds[] = {plan->input_fd, -1, -1, plan->answer_fd}, error;
    bool is_ready = (fds[STDOUT_FILENO] = make_pipe(&self->watched[CHILD_OUTPUT])) >= 0 &&
                    (fds[STDERR_FILENO] = make_pipe(&self->watched[CHILD_ERRORS])) >= 0;
    for (int waited = 0;; waited += TICK_MS) {
        error = is_ready ? spawn(&self->pid, plan, fds, plan->answer_fd < 0 ? 3 : 4) : errno;
        if (!is_ready || !may_pass(error) || waited >= START_PATIENCE_MS || !job ||
            job->host->should_stop(job))
            break;
        poll(NULL, 0, TICK_MS);
    }
    close(fds[STDOUT_FILENO]);
    close(fds[STDERR_FILENO]);
    if (error)
        child_end(self);
    else
        self->watched[CHILD_END].fd = (int)syscall(SYS_pidfd_open, self->pid, 0);
    return error;
}

/* Watching */

static void read_pipe(child *self, int which)
{
    static char bytes[PIPE_SIZE];
    struct pollfd *pipe = &self->watched[which];
    ssize_t count =
        pipe->revents & POLLIN ? TEMP_FAILURE_RETRY(read(pipe->fd, bytes, sizeof bytes)) : 0;
    if (count > 0)
        self->take(self, which, bytes, (size_t)count);
    else
        unwatch(pipe);
}

/* Linux counts this process's own peak, which a large job raises for good, as that of its child.
 * A lower peak is left to the monitor's samples. */
static uint64_t peak_memory_in(const struct rusage *used)
{
    struct rusage own;
    bool is_own = getrusage(RUSAGE_SELF, &own) == 0 && used->ru_maxrss <= own.ru_maxrss;
    return is_own ? 0 : (uint64_t)used->ru_maxrss * 1024;
}

/* This also takes the orphans that have ended. */
static void reap(child *self)
{
    int status;
    struct rusage used;
    for (pid_t ended; !self->has_exited && (ended = wait4(-1, &status, WNOHANG, &used)) > 0;) {
        if (ended != self->pid)
            continue;
        self->has_exited = true;
        self->wait_status = status;
        self->peak_memory = peak_memory_in(&used);
        unwatch(&self->watched[CHILD_END]);
    }
}

static bool take_events(child *self, int timeout_ms)
{
    struct pollfd *watched = self->watched;
    int count = poll(watched, CHILD_WATCHED, timeout_ms);
    if (count < 0)
        return false;
    /* An error that was printed before an answer must be seen before it. */
    for (int which = CHILD_ERRORS; which >= CHILD_OUTPUT; which--)
        if (watched[which].revents)
            read_pipe(self, which);
    job_log_flush();
    if (watched[CHILD_END].revents || watched[CHILD_END].fd < 0 || (count == 0 && timeout_ms > 0))
        reap(self);
    return watched[CHILD_OUTPUT].revents || watched[CHILD_ERRORS].revents;
}

bool child_look(child *self)
{
    return take_events(self, 0);
}

/* It has no clock of its own but the grace, so a pause cannot look like a hang. */
bool child_follow(child *self, const puzzled_job *job)
{
    if (!self->was_stopped && job->host->should_stop(job)) {
        int stop_signal = self->settings->program.stop_signal;
        /* To all of them, since the solver may be the child of a script. */
        descendants_signal(getpid(), stop_signal ? stop_signal : SIGTERM);
        self->was_stopped = true;
        self->was_cut_short = self->has_exited;
    }
    nanos before = self->was_stopped ? clock_now() : 0;
    take_events(self, TICK_MS);
    if (self->was_stopped)
        self->grace_left -= MIN(clock_now() - before, 5 * MILLISECOND * TICK_MS); /* or a pause */
    return self->grace_left > 0;
}

void child_end(child *self)
{
    self->was_cut_short |= !self->has_exited || self->watched[CHILD_OUTPUT].fd >= 0;
    descendants_end();
    self->pid = 0;
    self->watched[CHILD_INPUT].fd = -1;
    unwatch(&self->watched[CHILD_END]);
    while ((self->watched[CHILD_OUTPUT].fd >= 0 || self->watched[CHILD_ERRORS].fd >= 0) &&
           child_look(self))
        continue;
    unwatch(&self->watched[CHILD_OUTPUT]);
    unwatch(&self->watched[CHILD_ERRORS]);
}

void child_describe_end(const child *self, error_text *words)
{
    int number = WTERMSIG(self->wait_status);
    if (WIFEXITED(self->wait_status))
        error_text_set(words, "exited with status %d", WEXITSTATUS(self->wait_status));
    else if (sigabbrev_np(number))
        error_text_set(words, "was killed by SIG%s", sigabbrev_np(number));
    else
        error_text_set(words, "was killed by signal %d", number);
    if (number == SIGSEGV)
        error_text_append(words, " (a bug, or too little stack in NAME.conf)");
    error_text tail;
    job_log_tail(&tail);
    if (*tail.chars)
        error_text_append(words, ": %s", tail.chars);
}

/* A shell exits with 128 more than the signal that ended its last command. */
int child_outside_signal(const child *self)
{
    int status = self->wait_status;
    int number = WIFEXITED(status) ? WEXITSTATUS(status) - 128 : WTERMSIG(status);
    bool is_outside =
        number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
    return is_outside && self->has_exited && !self->was_stopped ? number : 0;
}
