#include "sandbox/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef PR_SET_VMA /* from Linux 5.17 */
#define PR_SET_VMA 0x53564d41
#endif

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV /* from Linux 5.19 */
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

/* With which glibc asks for a terminal from 2.42. Its own struct cannot stand beside glibc's. */
#define TCGETS2_COMMAND _IOR('T', 0x2A, char[44])

/* A call, and up to two conditions on its arguments. */
typedef struct rule {
    int call;
    struct scmp_arg_cmp conditions[2];
} rule;

/* clang-format off */
#define ANY(call) {SCMP_SYS(call)}
#define WHEN(call, ...) {SCMP_SYS(call), {__VA_ARGS__}}
#define BITS(argument, mask, value) {argument, SCMP_CMP_MASKED_EQ, mask, value}
#define IS(argument, value) BITS(argument, UINT32_MAX, value)
#define FCNTL(command) WHEN(fcntl, IS(1, command))
#define IOCTL(command) WHEN(ioctl, IS(1, command))
#define PRCTL(option) WHEN(prctl, IS(0, option))

#define WRITING (O_ACCMODE | O_CREAT | O_TRUNC)
#define SOCKET_TYPE 0xf
#define SIGN_BIT (1U << 31)
#define MAX_PID (1U << 22)
#define ESCAPING (CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID |     \
                  CLONE_NEWUSER | CLONE_NEWUTS | CLONE_PARENT)

static const rule for_all[] = {
    /* memory */
    ANY(brk), ANY(mmap), ANY(mmap2), ANY(munmap), ANY(mremap), ANY(mprotect), ANY(madvise),
    ANY(mincore), ANY(msync), ANY(membarrier), ANY(memfd_create), ANY(get_mempolicy), ANY(mbind),
    ANY(pkey_alloc), ANY(pkey_free), ANY(pkey_mprotect),
    /* descriptors that the process already has */
    ANY(read), ANY(readv), ANY(pread64), ANY(preadv), ANY(preadv2), ANY(readahead), ANY(fadvise64),
    ANY(write), ANY(writev), ANY(pwrite64), ANY(pwritev), ANY(pwritev2), ANY(ftruncate),
    ANY(fallocate), ANY(fsync), ANY(fdatasync), ANY(sendfile), ANY(splice), ANY(copy_file_range),
    ANY(lseek), ANY(_llseek), ANY(close), ANY(close_range), ANY(dup), ANY(dup2), ANY(dup3),
    /* Not F_SETOWN, with which a descriptor can signal any process. */
    FCNTL(F_GETFD), FCNTL(F_SETFD), FCNTL(F_GETFL), FCNTL(F_SETFL), FCNTL(F_DUPFD),
    FCNTL(F_DUPFD_CLOEXEC), FCNTL(F_GETPIPE_SZ), FCNTL(F_SETPIPE_SZ), FCNTL(F_GET_SEALS),
    FCNTL(F_ADD_SEALS), IOCTL(FIOCLEX), IOCTL(FIONCLEX), IOCTL(FIONBIO), IOCTL(FIONREAD),
    IOCTL(TCGETS), IOCTL(TCGETS2_COMMAND),
    IOCTL(TIOCGWINSZ), IOCTL(TIOCGPGRP), IOCTL(FICLONE),
    /* event loops; a pair of stream sockets cannot reach any other socket */
    ANY(pipe), ANY(pipe2), ANY(eventfd), ANY(eventfd2), ANY(signalfd4), ANY(poll), ANY(ppoll),
    ANY(select), ANY(pselect6), ANY(epoll_create), ANY(epoll_create1), ANY(epoll_ctl),
    ANY(epoll_wait), ANY(epoll_pwait), ANY(epoll_pwait2),
    WHEN(socketpair, IS(0, AF_UNIX), BITS(1, SOCKET_TYPE, SOCK_STREAM)),
    WHEN(socketpair, IS(0, AF_UNIX), BITS(1, SOCKET_TYPE, SOCK_SEQPACKET)),
    ANY(sendto), ANY(sendmsg), ANY(recvfrom), ANY(recvmsg), ANY(shutdown), ANY(getsockname),
    ANY(getpeername), ANY(getsockopt),
    /* looking at files */
    WHEN(open, BITS(1, O_PATH, O_PATH)), WHEN(openat, BITS(2, O_PATH, O_PATH)),
    ANY(stat), ANY(stat64), ANY(lstat), ANY(lstat64), ANY(fstat), ANY(fstat64), ANY(newfstatat),
    ANY(fstatat64), ANY(statx), ANY(statfs), ANY(fstatfs), ANY(access), ANY(faccessat),
    ANY(faccessat2), ANY(readlink), ANY(readlinkat), ANY(getdents64), ANY(getxattr), ANY(lgetxattr),
    ANY(fgetxattr), ANY(listxattr), ANY(llistxattr), ANY(flistxattr),
    ANY(getcwd), ANY(chdir), ANY(fchdir), ANY(umask),
    /* file locks */
    ANY(flock), FCNTL(F_GETLK), FCNTL(F_SETLK), FCNTL(F_SETLKW), FCNTL(F_OFD_GETLK),
    FCNTL(F_OFD_SETLK), FCNTL(F_OFD_SETLKW),
    /* threads */
    WHEN(clone, BITS(0, CLONE_THREAD | ESCAPING, CLONE_THREAD)), ANY(futex), ANY(futex_time64),
    ANY(set_robust_list), ANY(rseq), ANY(set_tid_address), ANY(arch_prctl), ANY(sched_yield),
    ANY(sched_getaffinity), ANY(sched_getparam), ANY(sched_getscheduler),
    ANY(sched_get_priority_max), ANY(sched_get_priority_min), ANY(getcpu), ANY(exit),
    ANY(exit_group), PRCTL(PR_SET_NAME), PRCTL(PR_GET_NAME), PRCTL(PR_SET_VMA),
    /* the process's own signals */
    ANY(rt_sigaction), ANY(rt_sigprocmask), ANY(rt_sigreturn), ANY(sigreturn), ANY(rt_sigpending),
    ANY(rt_sigsuspend), ANY(rt_sigtimedwait), ANY(sigaltstack), ANY(restart_syscall), ANY(pause),
    /* clocks and timers */
    ANY(clock_gettime), ANY(clock_gettime64), ANY(clock_getres), ANY(clock_nanosleep),
    ANY(clock_nanosleep_time64), ANY(nanosleep), ANY(gettimeofday), ANY(time), ANY(times),
    ANY(alarm), ANY(getitimer), ANY(setitimer), ANY(timer_create), ANY(timer_settime),
    ANY(timer_gettime), ANY(timer_getoverrun), ANY(timer_delete), ANY(timerfd_create),
    ANY(timerfd_settime), ANY(timerfd_gettime),
    /* chance, and facts about the process */
    ANY(getrandom), ANY(getrusage), ANY(getrlimit), ANY(ugetrlimit), ANY(getpriority), ANY(sysinfo),
    ANY(uname), ANY(getpid), ANY(getppid), ANY(gettid), ANY(getpgrp), ANY(getpgid), ANY(getsid),
    ANY(getuid), ANY(geteuid), ANY(getresuid), ANY(getgid), ANY(getegid), ANY(getresgid),
    ANY(getgroups), ANY(capget), PRCTL(PR_CAPBSET_READ),
    WHEN(prlimit64, BITS(2, UINT64_MAX, 0)), /* with no new limit */
    /* Go raises its limit on descriptors when it starts. */
    WHEN(prlimit64, IS(0, 0), IS(1, RLIMIT_NOFILE)), WHEN(setrlimit, IS(0, RLIMIT_NOFILE)),
};

/* Only what every version of Landlock governs. That leaves out truncating by name, also through
 * O_RDONLY | O_TRUNC, and changing modes, owners and times. */
static const rule for_writing[] = {
    ANY(creat), ANY(rmdir), ANY(unlink), ANY(unlinkat), ANY(rename), ANY(renameat), ANY(renameat2),
    ANY(link), ANY(linkat), ANY(symlink), ANY(symlinkat),
};

/* Where there are both a monitor and Landlock, the calls of these three lists go to the monitor,
 * which lets them pass after a look at the path. So it can name what Landlock denies. */
static const rule for_unmonitored_reading[] = {
    WHEN(open, BITS(1, WRITING, O_RDONLY)), WHEN(openat, BITS(2, WRITING, O_RDONLY)),
};
static const rule for_unmonitored_programs[] = {ANY(execve)};
static const rule for_unmonitored_writing[] = {
    WHEN(open, BITS(1, O_TRUNC, 0)), WHEN(openat, BITS(2, O_TRUNC, 0)),
    WHEN(open, BITS(1, O_ACCMODE, O_WRONLY)), WHEN(openat, BITS(2, O_ACCMODE, O_WRONLY)),
    WHEN(open, BITS(1, O_ACCMODE, O_RDWR)), WHEN(openat, BITS(2, O_ACCMODE, O_RDWR)),
    ANY(mkdir), ANY(mkdirat),
};

static const rule for_programs[] = {
    WHEN(clone, BITS(0, ESCAPING, 0)), ANY(fork), ANY(vfork), ANY(execveat),
    ANY(wait4), ANY(waitid), ANY(pidfd_open), ANY(setrlimit), WHEN(prlimit64, IS(0, 0)),
    PRCTL(PR_SET_CHILD_SUBREAPER), PRCTL(PR_SET_PDEATHSIG), PRCTL(PR_SET_PTRACER),
};

/* These succeed and do nothing, since the daemon pauses, measures and kills a job through the
 * worker's process group. */
static const rule feigned[] = {ANY(setpgid), ANY(setsid)};

/* A filter cannot see what these are asked to do. On ENOSYS, libraries use the older calls. */
static const rule missing[] = {
    ANY(clone3), ANY(openat2), ANY(pidfd_send_signal), ANY(io_uring_setup),
};
/* clang-format on */

static int add_rules(scmp_filter_ctx filter, uint32_t action, const rule *rules, size_t count)
{
    int error = 0;
    for (const rule *each = rules; !error && each < rules + count; each++) {
        unsigned conditions = (each->conditions[0].op != 0) + (each->conditions[1].op != 0);
        error = seccomp_rule_add_array(filter, action, each->call, conditions, each->conditions);
    }
    return error;
}

#define ADD(action, rules) add_rules(filter, action, rules, sizeof(rules) / sizeof *(rules))

/* Allows a signal to any single process, which leaves out 0 and the negative ids of groups. A rule
 * can test an argument only once, so there is one for each bit that a process's id can have. */
static int allow_signals(scmp_filter_ctx filter)
{
    static const rule to_threads[] = {ANY(tgkill), ANY(tkill)};
    int error = ADD(SCMP_ACT_ALLOW, to_threads);
    for (uint32_t bit = 1; !error && bit <= MAX_PID; bit <<= 1) {
        const rule positive[] = {WHEN(kill, BITS(0, SIGN_BIT | bit, bit))};
        error = ADD(SCMP_ACT_ALLOW, positive);
    }
    return error;
}

static int fill(scmp_filter_ctx filter, filter_scope scope, bool is_monitored)
{
    const uint64_t pid = (uint64_t)getpid();
    const rule own_signals[] = {WHEN(kill, IS(0, pid)), WHEN(tgkill, IS(0, pid))};

    int error = ADD(SCMP_ACT_ALLOW, for_all);
    if (!error)
        error = ADD(SCMP_ACT_ERRNO(ENOSYS), missing);
    if (!error && !(scope.has_landlock && is_monitored))
        error = ADD(SCMP_ACT_ALLOW, for_unmonitored_reading);
    if (!error && scope.has_landlock)
        error = ADD(SCMP_ACT_ALLOW, for_writing);
    if (!error && scope.has_landlock && !is_monitored)
        error = ADD(SCMP_ACT_ALLOW, for_unmonitored_writing);
    if (!error && scope.starts_programs)
        error = ADD(SCMP_ACT_ALLOW, for_programs);
    if (!error && scope.starts_programs)
        error = ADD(SCMP_ACT_ERRNO(0), feigned);
    if (!error && scope.starts_programs && !is_monitored)
        error = ADD(SCMP_ACT_ALLOW, for_unmonitored_programs);
    /* Without Landlock's scope, the monitor judges a program's signals. That is second best, since
     * a handler can interrupt the wait for it: in a shell, one kill's SIGCHLD may fail the next
     * with EINTR. */
    if (!error)
        error = scope.starts_programs && (scope.has_signal_scope || !is_monitored)
                    ? allow_signals(filter)
                    : ADD(SCMP_ACT_ALLOW, own_signals);
    return error;
}

/* Gives the filter to the kernel, and returns its listener, 0 without one, or -1.
 *
 * Once the monitor has taken a call, no signal handler may interrupt it: a kill would fail by the
 * SIGCHLD that it causes. libseccomp 2.5 cannot ask for that, and Linux before 5.19 refuses to. */
static int install(scmp_filter_ctx filter, bool is_monitored)
{
    struct sock_filter code[BPF_MAXINSNS];
    int fd = memfd_create("filter", MFD_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t size = seccomp_export_bpf(filter, fd) == 0 ? pread(fd, code, sizeof code, 0) : -1;
    close(fd);
    if (size < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return -1;
    struct sock_fprog program = {(unsigned short)((size_t)size / sizeof *code), code};
    unsigned long flags = is_monitored ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0;
    long result = -1;
    if (is_monitored)
        result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                         flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &program);
    if (result < 0)
        result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    return (int)result;
}

/* Returns 0, or an errno. */
static int load(filter_scope scope, bool is_monitored, int *listener)
{
    scmp_filter_ctx filter = seccomp_init(is_monitored ? SCMP_ACT_NOTIFY : SCMP_ACT_ERRNO(EPERM));
    if (!filter)
        return ENOSYS;
    int error = -fill(filter, scope, is_monitored);
    int result = error ? -1 : install(filter, is_monitored);
    error = !error && result < 0 ? errno : error;
    *listener = is_monitored ? result : -1;
    seccomp_release(filter);
    return error;
}

bool filter_load(filter_scope scope, int *listener, error_text *why)
{
    /* A process can have one listener, and a container's runtime may have taken it. */
    int error = load(scope, true, listener);
    if (error)
        error = load(scope, false, listener);
    errno = error;
    return !error || refuse(why,
                            "cannot confine the worker with seccomp: %s; if this machine lacks "
                            "it, name the plugin with --unconfined",
                            strerror(error));
}

void filter_keep_group(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter)
        return;
    seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    if (ADD(SCMP_ACT_ERRNO(0), feigned) == 0)
        seccomp_load(filter);
    seccomp_release(filter);
}
