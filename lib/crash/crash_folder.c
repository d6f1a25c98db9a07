#include "crash/crash_folder.h"

#include "base/alloc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file is TIME.NAME.crash, as in 20260102T030405.678901Z.sudoku.crash, so that names sort by age.
 * It is written under this name, which the lock on the folder keeps to one writer. */
#define UNFINISHED ".unfinished"

/* More than the text fields and all the framing can take. */
enum { OVERHEAD = 256 * 1024 };

static int is_crash_file(const struct dirent *entry)
{
    return fnmatch("[0-9]*Z.*.crash", entry->d_name, 0) == 0;
}

/* Keeps the newest files that leave room for one more of this plugin's, with `bytes`. */
static bool make_room(int folder, const char *name, uint64_t bytes)
{
    struct dirent **entries;
    int count = scandirat(folder, ".", &entries, is_crash_file, alphasort);
    if (count < 0)
        return false;
    char same_plugin[NAME_MAX];
    snprintf(same_plugin, sizeof same_plugin, "*Z.%s.crash", name);
    unsigned files = 1, own_files = 1;
    while (count-- > 0) {
        const char *file = entries[count]->d_name;
        struct stat facts = {0};
        fstatat(folder, file, &facts, AT_SYMLINK_NOFOLLOW);
        bool is_own = fnmatch(same_plugin, file, 0) == 0;
        if (files == CRASH_FOLDER_MAX_FILES ||
            (is_own && own_files == CRASH_FOLDER_MAX_PER_PLUGIN) ||
            bytes + (uint64_t)facts.st_size > CRASH_FOLDER_MAX_BYTES) {
            unlinkat(folder, file, 0);
        } else {
            files++;
            own_files += is_own;
            bytes += (uint64_t)facts.st_size;
        }
        free(entries[count]);
    }
    free(entries);
    return true;
}

static bool write_unfinished(int folder, const crash_file *crash)
{
    unlinkat(folder, UNFINISHED, 0);
    int fd = openat(folder, UNFINISHED, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    FILE *out = must(fdopen(fd, "w"));
    crash_file_write(crash, out);
    bool is_whole = !ferror(out);
    return fclose(out) == 0 && is_whole;
}

static void name_new_file(char file[NAME_MAX], const char *name)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(file, NAME_MAX, "%Y%m%dT%H%M%S", gmtime(&now.tv_sec));
    snprintf(file + length, NAME_MAX - length, ".%06ldZ.%s.crash", now.tv_nsec / 1000, name);
}

char *crash_folder_save(const char *state_dir, const char *name, const crash_file *crash,
                        error_text *why)
{
    uint64_t bytes = OVERHEAD + crash->job.puzzle_size + crash->job.answer_size;
    if (bytes > CRASH_FOLDER_MAX_BYTES) {
        error_text_set(why, "crash files may have %d MiB in all", CRASH_FOLDER_MAX_BYTES >> 20);
        return NULL;
    }
    char *path = join_path(state_dir, "crashes"), *saved = NULL, file[NAME_MAX];
    mkdir(path, 0700);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && flock(folder, LOCK_EX) == 0 && make_room(folder, name, bytes) &&
        write_unfinished(folder, crash)) {
        name_new_file(file, name);
        if (renameat(folder, UNFINISHED, folder, file) == 0)
            saved = join_path(path, file);
    }
    if (!saved)
        error_text_set(why, "cannot write in %s: %s", path, strerror(errno));
    if (folder >= 0) {
        unlinkat(folder, UNFINISHED, 0);
        close(folder);
    }
    free(path);
    return saved;
}
