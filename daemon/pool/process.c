#include "pool/process.h"

#include "channel/channel.h"
#include "pool/surroundings.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_among(int fd, const int fds[CHANNEL_FD_END])
{
    for (int i = 1; i < CHANNEL_FD_END; i++)
        if (fds[i] == fd)
            return true;
    return false;
}

/* Gives the child these descriptors, in this order from 1, and no others. */
static void hand_over(posix_spawn_file_actions_t *actions, const int fds[CHANNEL_FD_END])
{
    /* By way of other numbers, since one's source may be another's target. They are the lowest that
     * will do, since a source may have the highest number that the limit allows. */
    int spares[CHANNEL_FD_END];
    for (int target = 1, next = CHANNEL_FD_END; target < CHANNEL_FD_END; target++) {
        while (is_among(next, fds))
            next++;
        spares[target] = next++;
        posix_spawn_file_actions_adddup2(actions, fds[target], spares[target]);
    }
    for (int target = 1; target < CHANNEL_FD_END; target++)
        posix_spawn_file_actions_adddup2(actions, spares[target], target);
    posix_spawn_file_actions_addclosefrom_np(actions, CHANNEL_FD_END);
    posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
}

/* With a `group` of 0 the child leads a new one. Returns 0, or an errno. */
static int spawn(pid_t *pid, const char *program, const version *plugin, pid_t group,
                 const int fds[CHANNEL_FD_END])
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    hand_over(&actions, fds);

    /* In a group of its own, it gets no Ctrl-C that is meant for the daemon. Not in a session of
     * its own, to which the kernel would give as much CPU as to the daemon's whole session. */
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setpgroup(&attributes, group);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);

    char *arguments[] = {(char *)program, (char *)plugin->name, NULL};
    char **environment = surroundings_environment(plugin->settings);
    int error = posix_spawn(pid, program, &actions, &attributes, arguments, environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* `fds` lacks only the link between the two. Returns 0, or an errno. */
static int spawn_pair(pid_t *worker, const config *settings, const version *plugin,
                      int fds[CHANNEL_FD_END])
{
    int link[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) != 0)
        return errno;
    fds[CHANNEL_MONITOR_FD] = link[0];
    int error = spawn(worker, settings->worker_program, plugin, 0, fds);
    if (!error) {
        /* The monitor must not hold the doorbell open, and gets the link there too. */
        fds[CHANNEL_DOORBELL_FD] = fds[CHANNEL_MONITOR_FD] = link[1];
        pid_t monitor;
        error = spawn(&monitor, settings->monitor_program, plugin, *worker, fds);
        if (error)
            process_reap(*worker);
    }
    close(link[0]);
    close(link[1]);
    return error;
}

bool process_start(process *self, const config *settings, const version *plugin, int channel_fd)
{
    int doorbell[2] = {-1, -1}, output[2] = {-1, -1}, error;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, doorbell) != 0 ||
        pipe2(output, O_CLOEXEC) != 0) {
        error = errno;
    } else {
        int fds[CHANNEL_FD_END] = {
            [STDOUT_FILENO] = output[1],         [STDERR_FILENO] = output[1],
            [CHANNEL_DOORBELL_FD] = doorbell[1], [CHANNEL_MEMORY_FD] = channel_fd,
            [CHANNEL_PLUGIN_FD] = plugin->fd,
        };
        error = spawn_pair(&self->pid, settings, plugin, fds);
    }
    close(doorbell[1]);
    close(output[1]);

    if (!error && (self->pidfd = (int)syscall(SYS_pidfd_open, self->pid, 0)) < 0) {
        error = errno;
        process_reap(self->pid);
    }
    if (error) {
        close(doorbell[0]);
        close(output[0]);
        errno = error;
        return false;
    }
    self->doorbell = doorbell[0];
    self->output = output[0];
    return true;
}

void process_kill(pid_t pid)
{
    kill(-pid, SIGKILL);
}

int process_reap(pid_t pid)
{
    int status = 0;
    process_kill(pid);
    waitpid(pid, &status, 0);
    /* The monitor, and the worker's orphans too if the daemon is a container's first process. */
    while (waitpid(-pid, NULL, 0) > 0)
        continue;
    return status;
}

void process_describe_end(int wait_status, error_text *words)
{
    int number = WTERMSIG(wait_status);
    if (WIFEXITED(wait_status))
        error_text_set(words, "exited with status %d", WEXITSTATUS(wait_status));
    else if (sigabbrev_np(number))
        error_text_set(words, "was killed by SIG%s (%s)", sigabbrev_np(number),
                       sigdescr_np(number));
    else
        error_text_set(words, "was killed by signal %d", number);
}
