#include "sandbox/confine.h"

#include "base/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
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

bool confine_can_limit_files(void)
{
    return landlock_version() >= 1;
}

bool confine_can_limit_signals(void)
{
    return landlock_version() >= 6;
}

bool confine_capabilities(error_text *why)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct held[2] = {{0}};
    syscall(SYS_capget, &header, held);
    uint32_t kept = held[0].effective & (1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH);
    const struct __user_cap_data_struct fewer[2] = {{.effective = kept, .permitted = kept}};
    return held[0].permitted == 0 || syscall(SYS_capset, &header, fewer) == 0 ||
           refuse(why, "cannot give up the worker's capabilities: %s", strerror(errno));
}

#define READ_FILE LANDLOCK_ACCESS_FS_READ_FILE
#define READ_DIR LANDLOCK_ACCESS_FS_READ_DIR

/* Never through a link. An entry that cannot take a rule, such as a mount whose server is gone,
 * must not keep every worker from starting, so this fails only in a shortage. */
static bool allow(int ruleset, const char *path, uint64_t access)
{
    struct stat status;
    int fd = open(path, O_PATH | O_CLOEXEC | O_NOFOLLOW);
    if (fd >= 0 && fstat(fd, &status) == 0 && !S_ISDIR(status.st_mode))
        access &= READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE;
    struct landlock_path_beneath_attr rule = {access, fd};
    bool is_done = (fd >= 0 && syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH,
                                       &rule, 0) == 0) ||
                   (errno != ENOMEM && errno != EMFILE && errno != ENFILE);
    if (fd >= 0)
        close(fd);
    return is_done;
}

static bool has_any_inside(const string_list *paths, const char *folder)
{
    for (size_t i = 0; i < paths->count; i++)
        if (path_is_within(paths->items[i], folder) && strcmp(paths->items[i], folder) != 0)
            return true;
    return false;
}

/* Landlock has no rule that denies. So a folder with something excluded in it is allowed entry by
 * entry. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as an excluded path */
static bool allow_reading(int ruleset, const char *path, const string_list *excluded)
{
    if (!has_any_inside(excluded, path))
        return allow(ruleset, path, READ_FILE | READ_DIR);
    struct dirent **entries;
    int count = scandir(path, &entries, folder_entry_is_real, NULL);
    if (count < 0)
        return !file_error_may_pass(errno);
    bool is_done = allow(ruleset, path, READ_DIR);
    for (int i = 0; i < count; i++) {
        char *inner = join_path(path[1] ? path : "", entries[i]->d_name);
        if (is_done && entries[i]->d_type != DT_LNK && !string_list_has(excluded, inner))
            is_done = allow_reading(ruleset, inner, excluded);
        free(inner);
        free(entries[i]);
    }
    free(entries);
    return is_done;
}

bool confine_files(const allow_list *files, error_text *why)
{
    uint64_t writing = READ_FILE | READ_DIR | LANDLOCK_ACCESS_FS_WRITE_FILE |
                       LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_DIR |
                       LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                       LANDLOCK_ACCESS_FS_REMOVE_DIR;
    if (landlock_version() >= 2)
        writing |= LANDLOCK_ACCESS_FS_REFER; /* to move a file between two subfolders */
    uint64_t special = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
                       LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SOCK;

    ruleset_attributes governed = {.handled_access_fs = writing | special,
                                   .scoped =
                                       confine_can_limit_signals() ? LANDLOCK_SCOPE_SIGNAL : 0};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &governed, sizeof governed, 0);
    bool is_done = ruleset >= 0;
    for (size_t i = 0; is_done && i < files->readable.count; i++)
        is_done = allow_reading(ruleset, files->readable.items[i], &files->excluded);
    for (size_t i = 0; is_done && i < files->writable.count; i++)
        is_done = allow(ruleset, files->writable.items[i], writing);
    is_done = is_done && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    if (!is_done)
        error_text_set(why, "cannot confine the worker with Landlock: %s", strerror(errno));
    if (ruleset >= 0)
        close(ruleset);
    return is_done;
}
