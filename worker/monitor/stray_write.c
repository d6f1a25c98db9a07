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

static ssize_t read_memory(const struct seccomp_notif *request, uint64_t address, void *room,
                           size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process */
    struct iovec ours = {room, size}, theirs = {(void *)(uintptr_t)address, size};
    return process_vm_readv((pid_t)request->pid, &ours, 1, &theirs, 1, 0);
}

static bool read_path(const struct seccomp_notif *request, uint64_t address, char path[PATH_MAX])
{
    ssize_t size = read_memory(request, address, path, PATH_MAX);
    return size > 0 && memchr(path, '\0', (size_t)size);
}

enum { WHOLE_PATH_MAX = PATH_MAX + 64 };

/* Makes the other process's path, which may be empty, one that this process can follow. */
static void make_whole(const struct seccomp_notif *request, int start, const char *path,
                       char whole[WHOLE_PATH_MAX])
{
    if (*path == '/')
        snprintf(whole, WHOLE_PATH_MAX, "%s", path);
    else if (start == AT_FDCWD)
        snprintf(whole, WHOLE_PATH_MAX, "/proc/%u/cwd/%s", request->pid, path);
    else
        snprintf(whole, WHOLE_PATH_MAX, "/proc/%u/fd/%d%s%s", request->pid, start, *path ? "/" : "",
                 path);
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
    uint64_t address = request->data.args[has_folder_argument(&request->data)];
    /* /dev/stderr and its like lead to descriptors that the process has already. bash tries
     * /dev/tty whenever it starts. */
    if (!read_path(request, address, path) || strcmp(path, "/dev/null") == 0 ||
        strcmp(path, "/dev/tty") == 0 || fnmatch("/dev/std*", path, 0) == 0 ||
        fnmatch("*/fd/[0-9]*", path, 0) == 0)
        return false;

    char whole[WHOLE_PATH_MAX], real[PATH_MAX];
    int start = has_folder_argument(&request->data) ? (int)request->data.args[0] : AT_FDCWD;
    make_whole(request, start, path, whole);

    /* A folder that is there already, or a parent that is not, fails the call before Landlock. */
    bool exists = realpath(whole, real) != NULL;
    if (exists ? makes_folder(&request->data) : !realpath(dirname(whole), real))
        return false;
    return !is_inside(real, cache_dir);
}

/* Opens what a call names: a path, or with a NULL one the descriptor `start` itself. */
static int open_target(const struct seccomp_notif *request, int start, uint64_t path_address)
{
    char path[PATH_MAX] = "", whole[WHOLE_PATH_MAX];
    if (path_address && !(read_path(request, path_address, path) && *path))
        return -1;
    make_whole(request, start, path, whole);
    return open(whole, O_PATH | O_CLOEXEC);
}

static bool change(const struct seccomp_notif *request, const char *file)
{
    const struct seccomp_data *call = &request->data;
    if (call->nr != SCMP_SYS(utimensat))
        return chmod(file, call->args[call->nr == SCMP_SYS(fchmodat) ? 2 : 1] & ACCESSPERMS) == 0;
    struct timespec times[2];
    uint64_t given = call->args[2];
    return (!given || read_memory(request, given, times, sizeof times) == sizeof times) &&
           utimensat(AT_FDCWD, file, given ? times : NULL, 0) == 0;
}

bool stray_write_do_instead(const struct seccomp_notif *request, const char *cache_dir)
{
    const struct seccomp_data *call = &request->data;
    int first = (int)call->args[0], file = -1;
    if (call->nr == SCMP_SYS(chmod))
        file = open_target(request, AT_FDCWD, call->args[0]);
    else if (call->nr == SCMP_SYS(fchmod))
        file = open_target(request, first, 0);
    else if (call->nr == SCMP_SYS(fchmodat) || (call->nr == SCMP_SYS(utimensat) && !call->args[3]))
        file = open_target(request, first, call->args[1]);
    if (file < 0)
        return false;

    /* Through a descriptor of our own, which the other process cannot swap after the check. */
    char link[32], real[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    bool is_done =
        realpath(link, real) && is_inside(dirname(real), cache_dir) && change(request, link);
    close(file);
    return is_done;
}
