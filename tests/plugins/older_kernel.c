/* For LD_PRELOAD: makes the kernel look like an older one. $LANDLOCK is the version of Landlock
 * that it has, or 0, and with $LISTENER_TAKEN it has no seccomp listener to give. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>

long syscall(long number, ...);

static long fail(int error)
{
    errno = error;
    return -1;
}

long syscall(long number, ...)
{
    long args[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        args[i] = va_arg(list, long);
    va_end(list);

    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    const char *version = getenv("PUZZLED_TEST_LANDLOCK");
    if (number == SYS_landlock_create_ruleset && (int)args[2] == LANDLOCK_CREATE_RULESET_VERSION)
        return version && *version != '0' ? *version - '0' : fail(ENOSYS);
    if (number == SYS_seccomp && (int)args[0] == SECCOMP_SET_MODE_FILTER && args[2] &&
        args[1] & SECCOMP_FILTER_FLAG_NEW_LISTENER && getenv("PUZZLED_TEST_LISTENER_TAKEN"))
        return fail(EBUSY);
    return real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}
