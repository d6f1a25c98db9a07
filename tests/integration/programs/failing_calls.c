/* An LD_PRELOAD library that makes chosen calls fail, as they do on a machine that is short of
 * something. $FAILING_CALLS names a file that holds a `plan`. The test, the daemon and the workers
 * all map it, so their calls are counted together and the test can change it at any time. */

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Calls of this kind are counted from 1, and those from `first` to `last` fail. */
static struct plan {
    char kind[16];
    _Atomic int first, last, calls;
} * plan;

__attribute__((constructor)) static void map_plan(void)
{
    long fd = syscall(SYS_openat, AT_FDCWD, getenv("PUZZLED_TEST_FAILING_CALLS"), O_RDWR);
    if (fd < 0)
        return;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): mmap itself is one of ours */
    plan = (void *)syscall(SYS_mmap, NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close((int)fd);
}

static bool fails(const char *kind, int error)
{
    if (!plan || strcmp(plan->kind, kind) != 0)
        return false;
    int number = ++plan->calls;
    if (number < plan->first || number > plan->last)
        return false;
    errno = error;
    return true;
}

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define REPLACE(type, function, parameters)                                                        \
    type failing_##function parameters __asm__(#function);                                         \
    type failing_##function parameters

/* Replaces a function with one that returns `failure` or calls the real one. */
#define WRAP(kind, error, failure, type, function, parameters, arguments)                          \
    REPLACE(type, function, parameters)                                                            \
    {                                                                                              \
        return fails(kind, error) ? (failure) : REAL(function) arguments;                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

typedef int entry_filter(const struct dirent *);
typedef int entry_order(const struct dirent **, const struct dirent **);

/* clang-format off */
WRAP("open", EMFILE, NULL, FILE *, fopen, (const char *path, const char *mode), (path, mode))
WRAP("scandir", EMFILE, NULL, DIR *, opendir, (const char *path), (path))
WRAP("scandir", ENOMEM, -1, int, scandir,
     (const char *path, struct dirent ***list, entry_filter *filter, entry_order *order),
     (path, list, filter, order))
WRAP("socket", EMFILE, -1, int, socket, (int family, int type, int how), (family, type, how))
WRAP("socket", EMFILE, -1, int, socketpair, (int family, int type, int how, int ends[2]),
     (family, type, how, ends))
WRAP("socket", EMFILE, -1, int, pipe2, (int ends[2], int flags), (ends, flags))
WRAP("socket", EMFILE, -1, int, epoll_create1, (int flags), (flags))
WRAP("socket", EMFILE, -1, int, eventfd, (unsigned count, int flags), (count, flags))
WRAP("socket", EMFILE, -1, int, signalfd, (int fd, const sigset_t *set, int flags),
     (fd, set, flags))
WRAP("fork", EAGAIN, -1, pid_t, fork, (void), ())
WRAP("fork", EAGAIN, EAGAIN, int, posix_spawn,
     (pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
      const posix_spawnattr_t *attributes, char *const words[], char *const environment[]),
     (pid, path, actions, attributes, words, environment))
WRAP("fork", EAGAIN, EAGAIN, int, pthread_create,
     (pthread_t *thread, const pthread_attr_t *attributes, void *run(void *), void *argument),
     (thread, attributes, run, argument))
WRAP("memfd", ENOMEM, -1, int, memfd_create, (const char *name, unsigned flags), (name, flags))
WRAP("mmap", ENOMEM, MAP_FAILED, void *, mmap,
     (void *at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset))
WRAP("inotify", EMFILE, -1, int, inotify_init1, (int flags), (flags))
WRAP("inotify", ENOSPC, -1, int, inotify_add_watch, (int fd, const char *path, uint32_t events),
     (fd, path, events))
/* clang-format on */

REPLACE(int, open, (const char *path, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return fails("open", ENFILE) ? -1 : REAL(open)(path, flags, mode);
}

/* NFSv4 answers so whether or not the file has a writer. */
REPLACE(int, fcntl, (int fd, int command, ...))
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return command == F_SETLEASE && fails("lease", EAGAIN) ? -1
                                                           : REAL(fcntl)(fd, command, argument);
}
