#include "pool/work_folder.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

#define PREFIX "puzzled-work-"

/* A daemon holds a lock on its folder for as long as it lives. That tells other daemons, and
 * systemd-tmpfiles, to leave it alone. */
static char *own_path;
static int own_lock = -1;

/* Returns the descriptor that holds the lock, or -1. */
static int lock(const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 &&
                   status.st_uid == geteuid() && status.st_nlink > 0))
        return fd;
    close(fd);
    errno = EAGAIN;
    return -1;
}

static void remove_abandoned(const char *parent)
{
    DIR *entries = opendir(parent);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0 ||
            strlen(entry->d_name) != strlen(PREFIX "XXXXXX"))
            continue;
        char *path = join_path(parent, entry->d_name);
        int fd = lock(path);
        if (fd >= 0) {
            folder_remove(path);
            close(fd);
        }
        free(path);
    }
    closedir(entries);
}

/* Another daemon may take the new folder for abandoned before it is locked. */
static bool make_in(const char *parent)
{
    for (int tries = 0; tries < 3 && !own_path; tries++) {
        char *path = join_path(parent, PREFIX "XXXXXX");
        bool is_made = mkdtemp(path) != NULL;
        if (is_made && (own_lock = lock(path)) >= 0) {
            own_path = path;
            break;
        }
        int error = errno;
        if (is_made)
            rmdir(path);
        free(path);
        errno = error;
    }
    return own_path != NULL;
}

const char *work_folder(const config *settings, error_text *why)
{
    if (own_path)
        return own_path;
    const char *parent = settings->state_dir ? settings->state_dir : getenv("TMPDIR");
    if (!parent || !*parent)
        parent = P_tmpdir;
    char real[PATH_MAX];
    if (realpath(parent, real) && make_in(real)) {
        remove_abandoned(real);
        return own_path;
    }
    int error = errno;
    error_text_set(why, "cannot make a work folder in %s: %s%s", parent, strerror(error),
                   settings->state_dir ? "" : "; give the daemon another TMPDIR, or --state");
    errno = error;
    return NULL;
}

void work_folder_remove(void)
{
    if (!own_path)
        return;
    folder_remove(own_path);
    close(own_lock);
    free(own_path);
    own_path = NULL;
}
