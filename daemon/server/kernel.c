#include "server/kernel.h"

#include "base/log.h"

#include <errno.h>
#include <linux/landlock.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It tries the calls, since vendors port them back to old kernels, and containers deny them on new
 * ones. pidfd_open is the youngest that a library's worker needs. */
bool kernel_check(error_text *why)
{
    int pidfd = (int)syscall(SYS_pidfd_open, getpid(), 0);
    if (pidfd >= 0)
        close(pidfd);
    else if (errno == ENOSYS || errno == EPERM)
        return refuse(why,
                      "pidfd_open: %s; puzzled needs Linux 5.3 or later, and a container "
                      "that allows this call",
                      strerror(errno));
    if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) < 1)
        log_warning("this system has no Landlock (Linux 5.13), so libraries can read all that the "
                    "daemon's user can, and programs are refused unless they are --unconfined");
    return true;
}
