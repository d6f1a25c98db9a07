#include "monitor/file_call.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_open(const struct seccomp_data *call)
{
    return call->nr == SCMP_SYS(open) || call->nr == SCMP_SYS(openat);
}

static bool has_folder_argument(const struct seccomp_data *call)
{
    return call->nr == SCMP_SYS(openat) || call->nr == SCMP_SYS(mkdirat);
}

static bool makes_folder(const struct seccomp_data *call)
{
    return call->nr == SCMP_SYS(mkdir) || call->nr == SCMP_SYS(mkdirat);
}

static uint64_t open_flags(const struct seccomp_data *call)
{
    return is_open(call) ? call->args[1 + has_folder_argument(call)] : 0;
}

file_call_kind file_call_kind_of(const struct seccomp_data *call)
{
    if (!is_open(call))
        return makes_folder(call)             ? FILE_CALL_WRITE
               : call->nr == SCMP_SYS(execve) ? FILE_CALL_READ
                                              : FILE_CALL_NONE;
    uint64_t flags = open_flags(call), access = flags & O_ACCMODE;
    if (access == O_WRONLY || access == O_RDWR)
        return FILE_CALL_WRITE;
    /* Before Linux 6.2, Landlock lets O_RDONLY | O_TRUNC empty any file. */
    return flags & O_TRUNC ? FILE_CALL_NONE : flags & O_CREAT ? FILE_CALL_WRITE : FILE_CALL_READ;
}

static ssize_t read_memory(const struct seccomp_notif *request, uint64_t address, void *room,
                           size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process */
    struct iovec ours = {room, size}, theirs = {(void *)(uintptr_t)address, size};
    return process_vm_readv((pid_t)request->pid, &ours, 1, &theirs, 1, 0);
}

/* Most paths are short, and a page that is read in vain may have to be faulted in. */
static bool read_path(const struct seccomp_notif *request, uint64_t address, char path[PATH_MAX])
{
    for (size_t wanted = 128; wanted <= PATH_MAX; wanted *= 32) {
        ssize_t size = read_memory(request, address, path, wanted);
        if (size > 0 && memchr(path, '\0', (size_t)size))
            return true;
    }
    return false;
}

/* Opens one of the other process's descriptors, or for AT_FDCWD its working folder. */
static int open_theirs(const struct seccomp_notif *request, int fd)
{
    char link[48];
    if (fd == AT_FDCWD)
        snprintf(link, sizeof link, "/proc/%u/cwd", request->pid);
    else
        snprintf(link, sizeof link, "/proc/%u/fd/%d", request->pid, fd);
    return open(link, O_PATH | O_CLOEXEC);
}

/* Follows the other process's path, but not through /dev/stdin and its like, which would lead to
 * this process's own descriptors. */
static int follow(const struct seccomp_notif *request, int start, const char *path)
{
    int folder = *path == '/' ? AT_FDCWD : open_theirs(request, start);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS};
    int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof how), error = errno;
    if (folder >= 0)
        close(folder);
    errno = error;
    return fd;
}

enum { LINK_SIZE = 32 };

static bool name_of(int fd, char link[LINK_SIZE], char path[PATH_MAX])
{
    snprintf(link, LINK_SIZE, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return *path == '/';
}

/* Each start of a program opens up to thirty of these, and none is worth a closer look. */
static bool is_runtimes(const char *path)
{
    bool is_library = (path_is_within(path, "/lib") || path_is_within(path, "/usr/lib")) &&
                      !strstr(path, "/..") && !strstr(path, "puzzled");
    return is_library || strcmp(path, "/etc/ld.so.cache") == 0;
}

bool file_call_find(const struct seccomp_notif *request, char path[PATH_MAX], bool *is_folder)
{
    const struct seccomp_data *call = &request->data;
    char given[PATH_MAX], link[LINK_SIZE];
    if (!read_path(request, call->args[has_folder_argument(call)], given) ||
        (file_call_kind_of(call) == FILE_CALL_READ && is_runtimes(given)))
        return false;

    int start = has_folder_argument(call) ? (int)call->args[0] : AT_FDCWD;
    int fd = follow(request, start, given);
    bool is_new = fd < 0 && errno == ENOENT && (makes_folder(call) || open_flags(call) & O_CREAT);
    char name[NAME_MAX + 1] = "";
    if (is_new) {
        snprintf(name, sizeof name, "%.255s", basename(given));
        fd = follow(request, start, dirname(given));
    }
    if (fd < 0)
        return false;
    struct stat status;
    bool is_found =
        (is_new || !makes_folder(call)) && name_of(fd, link, path) && fstat(fd, &status) == 0;
    close(fd);
    *is_folder = is_found && S_ISDIR(status.st_mode);
    size_t length = is_found && path[1] ? strlen(path) : 0;
    if (is_found && is_new)
        snprintf(path + length, PATH_MAX - length, "/%s", name);
    return is_found;
}

/* Opens what a call names: a path, or with a NULL one the descriptor `start` itself. */
static int open_target(const struct seccomp_notif *request, int start, uint64_t path_address)
{
    char path[PATH_MAX];
    if (!path_address)
        return open_theirs(request, start);
    return read_path(request, path_address, path) ? follow(request, start, path) : -1;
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

bool file_call_do_instead(const struct seccomp_notif *request, const allow_list *files)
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
    char link[LINK_SIZE], path[PATH_MAX];
    bool is_done = name_of(file, link, path) && allow_list_can_write(files, dirname(path)) &&
                   change(request, link);
    close(file);
    return is_done;
}
