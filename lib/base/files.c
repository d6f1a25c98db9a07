#include "base/files.h"

#include "base/alloc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

static bool means_missing(int error)
{
    return error == ENOENT || error == ENOTDIR;
}

bool file_error_may_pass(int error)
{
    return !means_missing(error) && error != EACCES && error != EPERM && error != ELOOP &&
           error != ENAMETOOLONG && error != ENXIO /* a socket */;
}

bool file_is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* A read lease is denied while there is a writer. But NFSv4 and SMB also deny it with the same
 * error when there is none, so a denial counts only for a file that has just changed. */
bool file_is_being_written(int fd, const struct stat *status, int patience_s)
{
    return fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN &&
           llabs(time(NULL) - status->st_ctim.tv_sec) <= patience_s;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* lstat needs no descriptor, so a file can be removed during a shortage too. */
static void drop_missing(const char *folder, string_list *names)
{
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        char *path = join_path(folder, names->items[i]);
        struct stat status;
        if (lstat(path, &status) != 0 && means_missing(errno))
            free(names->items[i]);
        else
            names->items[kept++] = names->items[i];
        free(path);
    }
    names->count = kept;
}

bool folder_list(const char *folder, string_list *names)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, alphasort), error = errno;
    if (count < 0 && !means_missing(error)) {
        drop_missing(folder, names);
        errno = error;
        return false;
    }
    string_list_release(names);
    for (int i = 0; i < count; i++) {
        string_list_add(names, must(strdup(entries[i]->d_name)));
        free(entries[i]);
    }
    free(entries);
    return true;
}

int folder_entry_is_real(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* A folder that lies deeper than this is moved to the top, and emptied in a later round. So the
 * work takes few descriptors and little stack, however deep the tree. */
enum { MAX_DEPTH = 8 };

typedef struct removal {
    int top;
    bool needs_another_round;
} removal;

static bool remove_entry(removal *self, int parent, const char *name, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH */
static void empty_folder(removal *self, int parent, const char *name, int depth)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *entries = fd >= 0 ? fdopendir(fd) : NULL;
    if (!entries) {
        close(fd);
        return;
    }
    if (depth == 0)
        self->top = fd;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (folder_entry_is_real(entry))
            remove_entry(self, fd, entry->d_name, depth + 1);
    closedir(entries);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH */
static bool remove_entry(removal *self, int parent, const char *name, int depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT;
    if (!S_ISDIR(status.st_mode))
        return unlinkat(parent, name, 0) == 0;
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, 0);
    if (depth < MAX_DEPTH) {
        empty_folder(self, parent, name, depth);
        return unlinkat(parent, name, AT_REMOVEDIR) == 0;
    }
    char unique[32];
    snprintf(unique, sizeof unique, ".deep-%ju", (uintmax_t)status.st_ino);
    self->needs_another_round |= renameat(parent, name, self->top, unique) == 0;
    return false;
}

bool folder_remove(const char *folder)
{
    if (rmdir(folder) == 0)
        return true;
    for (;;) {
        removal round = {0};
        bool is_gone = remove_entry(&round, AT_FDCWD, folder, 0);
        if (is_gone || !round.needs_another_round)
            return is_gone;
    }
}
