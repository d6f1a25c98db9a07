#include "job_folder.h"

#include "base/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* On a disk, making and removing a folder costs ten times as much as renaming it. So one that its
 * job has left empty is kept, and becomes the next job's under a new name. */
static bool renew(job_folder *self, const char *parent)
{
    static uint64_t serial;
    char path[sizeof self->path];
    const char *usual = getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir;
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%s/job-%" PRIu64 "%s", parent ? parent : usual, ++serial,
                 parent ? "" : "-XXXXXX") >= (int)sizeof path)
        return false;
    if (self->entries && rename(self->path, path) != 0) {
        closedir(self->entries);
        self->entries = NULL;
    }
    memcpy(self->path, path, strlen(path) + 1);
    if (!parent)
        return mkdtemp(self->path) != NULL;
    return self->entries || (mkdir(path, S_IRWXU) == 0 && (self->entries = opendir(path)));
}

static bool is_as_new(DIR *entries)
{
    struct stat status;
    rewinddir(entries);
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (folder_entry_is_real(entry))
            return false;
    return fstat(dirfd(entries), &status) == 0 && status.st_nlink > 0 &&
           (status.st_mode & ACCESSPERMS) == S_IRWXU;
}

bool job_folder_clear(job_folder *self)
{
    if (self->entries && is_as_new(self->entries))
        return true;
    if (self->entries)
        closedir(self->entries);
    self->entries = NULL;
    return folder_remove(self->path);
}

bool job_folder_make(job_folder *self, const char *parent)
{
    if (!renew(self, parent))
        return false;
    snprintf(self->inputs, sizeof self->inputs, "%s/input", self->path);
    snprintf(self->answer, sizeof self->answer, "%s/answer", self->path);
    snprintf(self->checkpoint, sizeof self->checkpoint, "%s/checkpoint", self->path);
    self->saved = (struct stat){0};
    self->saved_at = 0;
    return true;
}

static bool write_file(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return false;
    bool is_written = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && is_written;
}

static bool is_taken(const puzzled_job *job, const char *name)
{
    for (size_t i = 0; i < job->file_count; i++)
        if (strcmp(job->files[i].name, name) == 0)
            return true;
    return false;
}

static bool ends_with(const char *name, const char *ending)
{
    size_t length = strlen(name), size = strlen(ending);
    return length >= size && strcasecmp(name + length - size, ending) == 0;
}

/* It keeps its own name where it can, for the solver's messages, and for files that include it. The
 * name must be plain, since {puzzle} may stand in a script. */
static void name_puzzle(char name[NAME_MAX + 1], const puzzled_job *job,
                        const string_list *suffixes)
{
    const char *given = job->puzzle_name, *ending = NULL;
    for (size_t i = 0; !ending && i < suffixes->count; i++)
        ending = ends_with(given, suffixes->items[i]) ? suffixes->items[i] : NULL;
    size_t plain = 0, stem = strlen(given) - (ending ? strlen(ending) : 0);
    while (isalnum((unsigned char)given[plain]) ||
           (plain > 0 && given[plain] && strchr("_.-", given[plain])))
        plain++;
    bool keeps_stem = stem > 0 && plain >= stem && (ending || suffixes->count == 0);
    if (!ending)
        ending = suffixes->count > 0 ? suffixes->items[0] : "";
    snprintf(name, NAME_MAX + 1, "%.*s%s", keeps_stem ? (int)stem : INT_MAX,
             keeps_stem ? given : "puzzle", ending);
    for (unsigned number = 2; is_taken(job, name); number++)
        snprintf(name, NAME_MAX + 1, "puzzle-%u%s", number, ending);
}

bool job_folder_add_inputs(job_folder *self, const puzzled_job *job, const string_list *suffixes)
{
    char name[NAME_MAX + 1], path[PATH_MAX];
    name_puzzle(name, job, suffixes);
    snprintf(self->puzzle, sizeof self->puzzle, "%s/%s", self->inputs, name);
    bool is_done =
        mkdir(self->inputs, 0700) == 0 && write_file(self->puzzle, job->puzzle, job->puzzle_size);
    for (size_t i = 0; is_done && i < job->file_count; i++) {
        const puzzled_file *file = &job->files[i];
        snprintf(path, sizeof path, "%s/%s", self->inputs, file->name);
        is_done = write_file(path, file->data, file->size);
    }
    return is_done;
}

bool job_folder_add_checkpoint(job_folder *self, const puzzled_job *job)
{
    return job->checkpoint_size == 0 ||
           (write_file(self->checkpoint, job->checkpoint, job->checkpoint_size) &&
            stat(self->checkpoint, &self->saved) == 0);
}

int job_folder_open(const char *path, struct stat *status)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode)))
        return fd;
    close(fd);
    return -1;
}

void job_folder_save_checkpoint(job_folder *self, const puzzled_job *job, bool is_last)
{
    struct stat status;
    bool is_due = job->host->should_save(job) || is_last || clock_now() - self->saved_at >= SECOND;
    if (!is_due || lstat(self->checkpoint, &status) != 0 || file_is_same(&status, &self->saved))
        return;
    int fd = job_folder_open(self->checkpoint, &status);
    if (fd < 0)
        return;
    size_t size = (size_t)status.st_size;
    bool fits = size <= PUZZLED_MAX_CHECKPOINT; /* or else the host only warns */
    char *bytes = malloc(fits ? size + 1 : 1);
    if (bytes && (!fits || read(fd, bytes, size + 1) == (ssize_t)size)) {
        job->host->save(job, bytes, size);
        self->saved = status;
        self->saved_at = clock_now();
    }
    free(bytes);
    close(fd);
}

static void remove_folder_from(char *message, const char *folder)
{
    size_t length = strlen(folder);
    for (char *at = message; (at = strstr(at, folder));) {
        if (at[length] == '/')
            memmove(at, at + length + 1, strlen(at + length));
        else
            at += length;
    }
}

void job_folder_shorten_paths(const job_folder *self, char *message)
{
    remove_folder_from(message, self->inputs);
    remove_folder_from(message, self->path);
}
