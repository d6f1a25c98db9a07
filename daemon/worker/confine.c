#include "worker/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

bool confine_memory(uint64_t bytes, error_text *why)
{
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("500", score);
        fclose(score);
    }
#ifdef PUZZLED_SANITIZE
    bytes = RLIM_INFINITY; /* AddressSanitizer maps terabytes */
#endif
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    if (bytes < limit.rlim_cur)
        limit.rlim_cur = limit.rlim_max = bytes;
    return setrlimit(RLIMIT_AS, &limit) == 0 ||
           refuse(why, "cannot limit the worker's memory: %s", strerror(errno));
}

/* clang-format off */
static const int harmless[] = {
    /* memory */
    SCMP_SYS(brk), SCMP_SYS(mmap), SCMP_SYS(mmap2), SCMP_SYS(munmap), SCMP_SYS(mremap),
    SCMP_SYS(mprotect), SCMP_SYS(madvise), SCMP_SYS(mincore), SCMP_SYS(membarrier),
    /* descriptors that the process already has */
    SCMP_SYS(read), SCMP_SYS(readv), SCMP_SYS(pread64), SCMP_SYS(preadv), SCMP_SYS(write),
    SCMP_SYS(writev), SCMP_SYS(lseek), SCMP_SYS(_llseek), SCMP_SYS(close), SCMP_SYS(close_range),
    SCMP_SYS(dup), SCMP_SYS(dup2), SCMP_SYS(dup3), SCMP_SYS(pipe), SCMP_SYS(pipe2),
    SCMP_SYS(eventfd2), SCMP_SYS(poll), SCMP_SYS(ppoll), SCMP_SYS(select), SCMP_SYS(pselect6),
    SCMP_SYS(fadvise64),
    /* looking at files */
    SCMP_SYS(stat), SCMP_SYS(stat64), SCMP_SYS(lstat), SCMP_SYS(lstat64), SCMP_SYS(fstat),
    SCMP_SYS(fstat64), SCMP_SYS(newfstatat), SCMP_SYS(fstatat64), SCMP_SYS(statx),
    SCMP_SYS(statfs), SCMP_SYS(fstatfs), SCMP_SYS(access), SCMP_SYS(faccessat),
    SCMP_SYS(faccessat2), SCMP_SYS(readlink), SCMP_SYS(readlinkat), SCMP_SYS(getdents64),
    SCMP_SYS(getcwd), SCMP_SYS(chdir),
    /* threads */
    SCMP_SYS(futex), SCMP_SYS(futex_time64), SCMP_SYS(set_robust_list), SCMP_SYS(rseq),
    SCMP_SYS(set_tid_address), SCMP_SYS(sched_yield), SCMP_SYS(sched_getaffinity),
    SCMP_SYS(sched_getparam), SCMP_SYS(sched_getscheduler), SCMP_SYS(sched_get_priority_max),
    SCMP_SYS(sched_get_priority_min), SCMP_SYS(getcpu), SCMP_SYS(exit), SCMP_SYS(exit_group),
    /* the process's own signals */
    SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn), SCMP_SYS(sigreturn),
    SCMP_SYS(rt_sigpending), SCMP_SYS(rt_sigsuspend), SCMP_SYS(rt_sigtimedwait),
    SCMP_SYS(sigaltstack), SCMP_SYS(restart_syscall), SCMP_SYS(pause), SCMP_SYS(alarm),
    SCMP_SYS(getitimer), SCMP_SYS(setitimer),
    /* time, chance and facts about the process */
    SCMP_SYS(clock_gettime), SCMP_SYS(clock_gettime64), SCMP_SYS(clock_getres),
    SCMP_SYS(clock_nanosleep), SCMP_SYS(clock_nanosleep_time64), SCMP_SYS(nanosleep),
    SCMP_SYS(gettimeofday), SCMP_SYS(time), SCMP_SYS(times), SCMP_SYS(getrandom),
    SCMP_SYS(getrusage), SCMP_SYS(getrlimit), SCMP_SYS(ugetrlimit), SCMP_SYS(sysinfo),
    SCMP_SYS(uname), SCMP_SYS(getpid), SCMP_SYS(getppid), SCMP_SYS(gettid), SCMP_SYS(getuid),
    SCMP_SYS(geteuid), SCMP_SYS(getgid), SCMP_SYS(getegid),
};
/* clang-format on */

/* A call that is allowed if one of its arguments, under a mask, has a certain value. */
typedef struct condition {
    int call;
    unsigned argument;
    uint64_t mask, value;
} condition;

#define WRITING (O_ACCMODE | O_CREAT | O_TRUNC)

static int add_rules(scmp_filter_ctx filter)
{
    const uint64_t pid = (uint64_t)getpid();
    const condition conditions[] = {
        {SCMP_SYS(open), 1, WRITING, O_RDONLY},
        {SCMP_SYS(openat), 2, WRITING, O_RDONLY},
        {SCMP_SYS(clone), 0, CLONE_THREAD, CLONE_THREAD},
        {SCMP_SYS(kill), 0, UINT32_MAX, pid},
        {SCMP_SYS(tgkill), 0, UINT32_MAX, pid},
        {SCMP_SYS(prlimit64), 2, UINT64_MAX, 0}, /* with no new limit */
        {SCMP_SYS(prctl), 0, UINT32_MAX, PR_SET_NAME},
        {SCMP_SYS(prctl), 0, UINT32_MAX, PR_GET_NAME},
        {SCMP_SYS(ioctl), 1, UINT32_MAX, TCGETS},
        /* Not F_SETOWN, with which a descriptor can signal any process. */
        {SCMP_SYS(fcntl), 1, UINT32_MAX, F_GETFD},
        {SCMP_SYS(fcntl), 1, UINT32_MAX, F_SETFD},
        {SCMP_SYS(fcntl), 1, UINT32_MAX, F_GETFL},
        {SCMP_SYS(fcntl), 1, UINT32_MAX, F_SETFL},
        {SCMP_SYS(fcntl), 1, UINT32_MAX, F_DUPFD_CLOEXEC},
    };

    /* A filter cannot see clone3's flags. On ENOSYS, glibc makes its threads with clone. */
    int error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
    for (size_t i = 0; !error && i < sizeof harmless / sizeof *harmless; i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, harmless[i], 0);
    for (size_t i = 0; !error && i < sizeof conditions / sizeof *conditions; i++) {
        const condition *rule = &conditions[i];
        error =
            seccomp_rule_add(filter, SCMP_ACT_ALLOW, rule->call, 1,
                             SCMP_CMP(rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value));
    }
    return error;
}

bool confine_system_calls(error_text *why)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int error = filter ? add_rules(filter) : -ENOMEM;
    if (!error)
        error = seccomp_load(filter);
    seccomp_release(filter);
    return !error || refuse(why,
                            "cannot confine the worker with seccomp: %s; if this machine lacks "
                            "it, name the plugin with --unconfined",
                            strerror(-error));
}
