#include "sandbox/data_copy.h"

#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 16 << 20, MAX_BYTES = 64 << 20, MAX_ENTRIES = 1000 };

/* What the copy may still take. */
typedef struct room {
    off_t bytes;
    int entries;
} room;

static bool copy_bytes(int from, int to, off_t size)
{
    ssize_t count = 1;
    while (size > 0 && (count = sendfile(to, from, NULL, (size_t)size)) > 0)
        size -= count;
    return count >= 0;
}

/* With its times, by which Python knows that a compiled module is up to date. */
static bool copy_file(const char *from, const char *to, const struct stat *status, room *left)
{
    if (status->st_size > MAX_FILE_BYTES || status->st_size > left->bytes)
        return false;
    int original = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (original < 0)
        return false;
    int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    status->st_mode & 0111 ? S_IRWXU : S_IRUSR | S_IWUSR);
    bool is_done = copy >= 0 && copy_bytes(original, copy, status->st_size) &&
                   futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim}) == 0;
    close(original);
    if (copy >= 0)
        close(copy);
    if (is_done)
        left->bytes -= status->st_size;
    else
        unlink(to);
    return is_done;
}

/* A link that climbs might lead out of NAME.d, and works only from where the original is. */
static bool copy_link(const char *from, const char *to)
{
    char target[PATH_MAX] = "";
    return readlink(from, target, sizeof target - 1) > 0 && !strstr(target, "..") &&
           symlink(target, to) == 0;
}

static bool copy_folder(const char *from, const char *to, room *left);

/* A folder's files go before its subfolders, so that a large one of those leaves room for the
 * scripts. Hidden folders, such as .git and .venv, are not worth any. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_ENTRIES */
static bool copy_entry(const char *folder, const char *copy, const char *name,
                       bool is_turn_of_folders, room *left)
{
    char *from = join_path(folder, name), *to = join_path(copy, name);
    struct stat status = {0};
    lstat(from, &status);
    bool is_done = S_ISDIR(status.st_mode) != is_turn_of_folders ||
                   (S_ISDIR(status.st_mode) && *name != '.' && copy_folder(from, to, left)) ||
                   (S_ISREG(status.st_mode) && copy_file(from, to, &status, left)) ||
                   (S_ISLNK(status.st_mode) && copy_link(from, to)) || symlink(from, to) == 0;
    free(from);
    free(to);
    return is_done;
}

/* Leaves nothing behind if it fails. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_ENTRIES */
static bool copy_folder(const char *from, const char *to, room *left)
{
    struct dirent **entries;
    int count = scandir(from, &entries, folder_entry_is_real, alphasort);
    if (count < 0)
        return false;
    errno = E2BIG;
    bool is_done = count <= left->entries && mkdir(to, 0700) == 0;
    left->entries -= is_done ? count : 0;
    for (int i = 0; is_done && i < count; i++)
        is_done = copy_entry(from, to, entries[i]->d_name, false, left);
    for (int i = 0; is_done && i < count; i++)
        is_done = copy_entry(from, to, entries[i]->d_name, true, left);

    int error = errno;
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    if (!is_done)
        folder_remove(to);
    errno = error;
    return is_done;
}

/* So that a path such as ../common/rules.py leads where it does from NAME.d itself. */
static void link_neighbours(const char *data_dir, const char *copy_dir)
{
    char real[PATH_MAX];
    const char *parent = realpath(data_dir, real) ? dirname(real) : "";
    string_list names = {0};
    folder_list(parent, &names);
    for (size_t i = 0; i < names.count && i < MAX_ENTRIES; i++) {
        char *from = join_path(parent, names.items[i]), *to = join_path(copy_dir, names.items[i]);
        (void)!symlink(from, to); /* the copy has its own name already */
        free(from);
        free(to);
    }
    string_list_release(&names);
}

/* Returns NULL, or why there is no copy. */
static const char *make_copy(const char *data_dir, const char *copy_dir, const char *copy)
{
    char copies[PATH_MAX];
    snprintf(copies, sizeof copies, "%s", copy_dir);
    mkdir(dirname(copies), 0700);
    folder_remove(copy_dir); /* an earlier trial may have been killed halfway */
    struct statvfs disk;
    if (mkdir(copy_dir, 0700) != 0 || statvfs(copy_dir, &disk) != 0)
        return strerror(errno);
    if (disk.f_flag & ST_NOEXEC)
        return "the state folder is mounted noexec";
    if (!copy_folder(data_dir, copy, &(room){MAX_BYTES, MAX_ENTRIES}))
        return errno == E2BIG ? "it has too many files at its top" : strerror(errno);
    link_neighbours(data_dir, copy_dir);
    return NULL;
}

const char *data_copy_take(const char *data_dir, const char *copy_dir, bool is_trial)
{
    static char copy[PATH_MAX];
    if (!*copy_dir)
        return data_dir;
    snprintf(copy, sizeof copy, "%s%s", copy_dir, strrchr(data_dir, '/'));
    const char *cause =
        is_trial && access(data_dir, X_OK) == 0 ? make_copy(data_dir, copy_dir, copy) : NULL;
    if (cause)
        fprintf(stderr, "cannot copy %s, so an edit there reaches jobs before its trial: %s\n",
                data_dir, cause);
    return access(copy, F_OK) == 0 ? copy : data_dir;
}

void data_copy_name_originals(error_text *text, const char *data_dir, const char *copy)
{
    const error_text given = *text;
    const char *rest = given.chars;
    text->chars[0] = '\0';
    for (const char *found; (found = strstr(rest, copy)); rest = found + strlen(copy))
        error_text_append(text, "%.*s%s", (int)(found - rest), rest, data_dir);
    error_text_append(text, "%s", rest);
}
