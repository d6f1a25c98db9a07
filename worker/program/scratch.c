#include "scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int remove_inner(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind;
    if (place->level > 0)
        remove(path);
    return 0;
}

void scratch_empty(const char *path)
{
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_inner, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* A worker holds a lock on its folder for as long as it lives. Returns the descriptor, or -1. */
static int lock_folder(const char *path, int how)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || flock(fd, how) == 0)
        return fd;
    close(fd);
    return -1;
}

static void remove_abandoned(const char *parent)
{
    DIR *folders = opendir(parent);
    for (const struct dirent *entry; folders && (entry = readdir(folders));) {
        char path[PATH_MAX];
        if (*entry->d_name == '.' ||
            snprintf(path, sizeof path, "%s/%s", parent, entry->d_name) >= PATH_MAX)
            continue;
        int lock = lock_folder(path, LOCK_EX | LOCK_NB);
        if (lock >= 0) {
            scratch_empty(path);
            rmdir(path);
            close(lock);
        }
    }
    if (folders)
        closedir(folders);
}

const char *scratch_open(const char *cache_dir)
{
    static char path[PATH_MAX];
    char parent[PATH_MAX];
    if (snprintf(parent, sizeof parent, "%s/.tmp", cache_dir) >= PATH_MAX ||
        snprintf(path, sizeof path, "%s/XXXXXX", parent) >= PATH_MAX)
        return NULL;
    mkdir(parent, 0700);

    /* One worker at a time, or a new folder could pass for abandoned before it is locked. */
    int turn = lock_folder(parent, LOCK_EX);
    if (turn < 0)
        return NULL;
    remove_abandoned(parent);
    int lock = mkdtemp(path) ? lock_folder(path, LOCK_EX) : -1;
    close(turn);
    return lock >= 0 ? path : NULL;
}
