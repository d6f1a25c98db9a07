#include "private_daemon.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCHEME "ipc://"

enum { MAX_TMPDIR = 76 }; /* a socket's whole path may have 107 bytes */

typedef struct plan {
    char program[PATH_MAX];
    const char *folder;
    const char **argv;
    int log_fd;
} plan;

static _Noreturn void become_daemon(const plan *self, pid_t keeper, const sigset_t *signals)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, signals, NULL);
    setenv("TMPDIR", self->folder, true); /* for its work folder, since it will be killed */
    if (getppid() == keeper) {
        execv(self->program, (char *const *)self->argv);
        complain(EXIT_TROUBLE, "cannot run %s: %s", self->program, strerror(errno));
    }
    _exit(EXIT_TROUBLE);
}

static void wake(int signal_number)
{
    (void)signal_number;
}

/* Its workers' orphans are this process's children too. */
static bool outlasts_leash(pid_t daemon, const sigset_t *signals)
{
    while (ppoll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, NULL, signals) < 0)
        for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) > 0;)
            if (ended == daemon)
                return false;
    return true;
}

static _Noreturn void become_keeper(const plan *self, int leash)
{
    /* Out of reach of Ctrl-C, and deaf to all but a child's death. */
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &usual);
    setsid();
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake, .sa_flags = SA_NOCLDSTOP}, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    dup2(self->log_fd, STDERR_FILENO);
    dup2(leash, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);

    pid_t keeper = getpid();
    pid_t daemon = fork();
    if (daemon == 0)
        become_daemon(self, keeper, &usual);
    sigdelset(&all, SIGCHLD);
    if (daemon > 0 && outlasts_leash(daemon, &all)) {
        kill(daemon, SIGKILL);
        waitpid(daemon, NULL, 0);
    }
    folder_remove(self->folder);
    while (wait(NULL) > 0) /* for the workers, which die with the daemon */
        continue;
    folder_remove(self->folder); /* with what they wrote to their caches meanwhile */
    _exit(EXIT_OK);
}

static exit_status make_plan(plan *self)
{
    char *own_path = realpath("/proc/self/exe", NULL);
    if (!own_path)
        return complain(EXIT_TROUBLE, "cannot find puzzled: /proc/self/exe: %s", strerror(errno));
    snprintf(self->program, sizeof self->program, "%s/puzzled", dirname(own_path));
    free(own_path);
    return EXIT_OK;
}

exit_status private_daemon_make_folder(private_daemon *self)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent || strlen(parent) > MAX_TMPDIR)
        parent = P_tmpdir;
    snprintf(self->folder, sizeof self->folder, "%s/puzzlectl-XXXXXX", parent);
    if (mkdtemp(self->folder))
        return EXIT_OK;
    *self->folder = '\0';
    return complain(EXIT_TROUBLE, "cannot make a folder in %s: %s", parent, strerror(errno));
}

static bool start_keeper(private_daemon *self, const plan *launch)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    fflush(NULL);
    self->keeper = fork();
    if (self->keeper == 0) {
        close(ends[1]);
        become_keeper(launch, ends[0]);
    }
    close(ends[0]);
    self->leash = ends[1];
    if (self->keeper < 0)
        close(ends[1]);
    return self->keeper > 0;
}

static pid_t watched_keeper;

/* The library would wait for the daemon to come back, and a private one never does. */
static void exit_without_keeper(int signal_number)
{
    static const char line[] = "puzzlectl: the private daemon has died\n";
    int error = errno;
    (void)signal_number;
    if (waitpid(watched_keeper, NULL, WNOHANG) > 0) {
        (void)!write(STDERR_FILENO, line, sizeof line - 1);
        _exit(EXIT_TROUBLE);
    }
    errno = error;
}

/* A client that came too early would pause for far longer than the daemon takes. */
static exit_status await_socket(private_daemon *self)
{
    while (access(self->endpoint + strlen(SCHEME), F_OK) != 0) {
        if (waitpid(self->keeper, NULL, WNOHANG) != 0) {
            close(self->leash);
            self->keeper = 0;
            return complain(EXIT_TROUBLE, "the private daemon did not start");
        }
        poll(NULL, 0, 1);
    }
    watched_keeper = self->keeper;
    sigaction(SIGCHLD,
              &(struct sigaction){.sa_handler = exit_without_keeper, .sa_flags = SA_RESTART}, NULL);
    raise(SIGCHLD);
    return EXIT_OK;
}

exit_status private_daemon_start(private_daemon *self, words flags, int log_fd)
{
    plan launch = {.folder = self->folder, .log_fd = log_fd};
    if (make_plan(&launch) != EXIT_OK ||
        (!*self->folder && private_daemon_make_folder(self) != EXIT_OK))
        return EXIT_TROUBLE;
    snprintf(self->endpoint, sizeof self->endpoint, SCHEME "%s/socket", self->folder);

    launch.argv = allocated(calloc(flags.count + 4, sizeof(char *)));
    launch.argv[0] = launch.program;
    launch.argv[1] = "--bind";
    launch.argv[2] = self->endpoint;
    for (size_t i = 0; i < flags.count; i++)
        launch.argv[3 + i] = flags.items[i];
    bool started = start_keeper(self, &launch);
    free(launch.argv);
    if (started)
        return await_socket(self);
    complain(EXIT_TROUBLE, "cannot start a private daemon: %s", strerror(errno));
    return EXIT_TROUBLE;
}

void private_daemon_stop(private_daemon *self)
{
    if (self->keeper > 0) {
        signal(SIGCHLD, SIG_DFL);
        close(self->leash);
        waitpid(self->keeper, NULL, 0);
    } else if (*self->folder) {
        folder_remove(self->folder);
    }
    *self = (private_daemon){0};
}
