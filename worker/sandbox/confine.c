#include "sandbox/confine.h"

#include "sandbox/secrets.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef LANDLOCK_ACCESS_FS_REFER /* from Linux 5.19 */
#define LANDLOCK_ACCESS_FS_REFER (1ULL << 13)
#endif
#ifndef LANDLOCK_SCOPE_SIGNAL /* from Linux 6.12 */
#define LANDLOCK_SCOPE_SIGNAL (1ULL << 1)
#endif

/* landlock_ruleset_attr as of Linux 6.12. An older kernel takes it if what it lacks is zero. */
typedef struct ruleset_attributes {
    uint64_t handled_access_fs, handled_access_net, scoped;
} ruleset_attributes;

enum { LEAST_MEMORY = 4 << 20 }; /* which the worker itself needs, to say what went wrong */

bool confine_is_sanitized(void)
{
    return dlsym(RTLD_DEFAULT, "__asan_init") || getenv("PUZZLED_TEST_SANITIZED");
}

bool confine_memory(uint64_t bytes, error_text *why)
{
    bytes = MAX(bytes, LEAST_MEMORY);
    struct rlimit limit;
    getrlimit(RLIMIT_DATA, &limit);
    if (bytes < limit.rlim_cur && !confine_is_sanitized())
        limit.rlim_cur = limit.rlim_max = bytes;
    return setrlimit(RLIMIT_DATA, &limit) == 0 ||
           refuse(why, "cannot limit the worker's memory: %s", strerror(errno));
}

static long landlock_version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool confine_can_limit_writing(void)
{
    return landlock_version() >= 1;
}

bool confine_can_limit_signals(void)
{
    return landlock_version() >= 6;
}

static bool allow(int ruleset, const char *path, int flags, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {access, open(path, O_PATH | O_CLOEXEC | flags)};
    if (rule.parent_fd < 0)
        return false;
    long result = syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
    return result == 0;
}

/* Not through a link, which may lead to a secret. An entry that cannot take a rule, such as a
 * mount whose server is gone, must not keep every worker from starting. */
static bool allow_reading(void *ruleset, const char *path)
{
    return allow(*(int *)ruleset, path, O_NOFOLLOW, LANDLOCK_ACCESS_FS_READ_FILE) ||
           (errno != ENOMEM && errno != EMFILE && errno != ENFILE);
}

bool confine_files(const char *folder, const string_list *secrets, error_text *why)
{
    uint64_t reading = secrets->count > 0 ? LANDLOCK_ACCESS_FS_READ_FILE : 0;
    uint64_t writing = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |
                       LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_SYM |
                       LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR;
    if (landlock_version() >= 2)
        writing |= LANDLOCK_ACCESS_FS_REFER; /* to move a file between two subfolders */
    uint64_t special = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
                       LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SOCK;

    ruleset_attributes governed = {.handled_access_fs = reading | writing | special,
                                   .scoped =
                                       confine_can_limit_signals() ? LANDLOCK_SCOPE_SIGNAL : 0};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &governed, sizeof governed, 0);
    bool done = ruleset >= 0 && allow(ruleset, "/dev/null", 0, LANDLOCK_ACCESS_FS_WRITE_FILE) &&
                (!folder || allow(ruleset, folder, 0, reading | writing)) &&
                (!reading || secrets_allow_the_rest(secrets, allow_reading, &ruleset)) &&
                prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    if (!done)
        error_text_set(why, "cannot confine the worker with Landlock: %s", strerror(errno));
    if (ruleset >= 0)
        close(ruleset);
    return done;
}
