#include "monitor/stray_write.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static bool has_folder_argument(const struct seccomp_data *call)
{
    return call->nr == SCMP_SYS(openat) || call->nr == SCMP_SYS(mkdirat);
}

static bool makes_folder(const struct seccomp_data *call)
{
    return call->nr == SCMP_SYS(mkdir) || call->nr == SCMP_SYS(mkdirat);
}

/* Before Linux 6.2, Landlock lets O_RDONLY | O_TRUNC empty any file. */
bool stray_write_is_possible(const struct seccomp_data *call)
{
    if (call->nr != SCMP_SYS(open) && call->nr != SCMP_SYS(openat))
        return makes_folder(call);
    uint64_t flags = call->args[1 + has_folder_argument(call)], access = flags & O_ACCMODE;
    return access == O_WRONLY || access == O_RDWR || !(flags & O_TRUNC);
}

static bool read_path(const struct seccomp_notif *request, char path[PATH_MAX])
{
    uint64_t address = request->data.args[has_folder_argument(&request->data)];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process */
    struct iovec ours = {path, PATH_MAX}, theirs = {(void *)(uintptr_t)address, PATH_MAX};
    ssize_t size = process_vm_readv((pid_t)request->pid, &ours, 1, &theirs, 1, 0);
    return size > 0 && memchr(path, '\0', (size_t)size);
}

static bool is_inside(const char *path, const char *folder)
{
    char real[PATH_MAX];
    size_t length = folder && realpath(folder, real) ? strlen(real) : 0;
    return length > 0 && strncmp(path, real, length) == 0 && strchr("/", path[length]);
}

bool stray_write_find(const struct seccomp_notif *request, const char *cache_dir,
                      char path[PATH_MAX])
{
    /* /dev/stderr and its like lead to descriptors that the process has already. bash tries
     * /dev/tty whenever it starts. */
    if (!read_path(request, path) || strcmp(path, "/dev/null") == 0 ||
        strcmp(path, "/dev/tty") == 0 || fnmatch("/dev/std*", path, 0) == 0 ||
        fnmatch("*/fd/[0-9]*", path, 0) == 0)
        return false;

    char whole[PATH_MAX + 64], real[PATH_MAX];
    int start = has_folder_argument(&request->data) ? (int)request->data.args[0] : AT_FDCWD;
    if (*path == '/')
        snprintf(whole, sizeof whole, "%s", path);
    else if (start == AT_FDCWD)
        snprintf(whole, sizeof whole, "/proc/%u/cwd/%s", request->pid, path);
    else
        snprintf(whole, sizeof whole, "/proc/%u/fd/%d/%s", request->pid, start, path);

    /* A folder that is there already, or a parent that is not, fails the call before Landlock. */
    bool exists = realpath(whole, real) != NULL;
    if (exists ? makes_folder(&request->data) : !realpath(dirname(whole), real))
        return false;
    return !is_inside(real, cache_dir);
}

bool stray_write_touch(const struct seccomp_notif *request, const char *cache_dir)
{
    const struct seccomp_data *call = &request->data;
    if (call->nr != SCMP_SYS(utimensat) || call->args[1] || call->args[2])
        return false;
    /* Through a descriptor of our own, which the other process cannot swap after the check. */
    char link[64], real[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%u/fd/%d", request->pid, (int)call->args[0]);
    int file = open(link, O_PATH | O_CLOEXEC);
    if (file < 0)
        return false;
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    bool is_done = realpath(link, real) && is_inside(real, cache_dir) &&
                   utimensat(AT_FDCWD, link, NULL, 0) == 0;
    close(file);
    return is_done;
}
