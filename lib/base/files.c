#include "base/files.h"

#include "base/alloc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <time.h>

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

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *folder)
{
    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}
