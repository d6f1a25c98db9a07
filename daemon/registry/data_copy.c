#include "registry/data_copy.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 16 << 20, MAX_BYTES = 64 << 20, MAX_ENTRIES = 1000, SLICE_BLOCKS = 8 };

/* An entry's path inside the folder is empty or starts with a slash. */
static const char *under(char path[PATH_MAX], const char *folder, const char *entry)
{
    return snprintf(path, PATH_MAX, "%s%s", folder, entry) < PATH_MAX ? path : "";
}

static void add_line(data_copy *self, const char *entry, const char *kind, const char *content)
{
    char *line;
    if (asprintf(&line, "%zu %s %s %s", strlen(entry), entry, kind, content) < 0)
        must(NULL);
    string_list_add(&self->lines, line);
}

/* Making the folders and links */

static bool make_link(data_copy *self, const char *entry, const char *target)
{
    char path[PATH_MAX];
    size_t length = strlen(self->original);
    bool is_inside = strncmp(target, self->original, length) == 0;
    add_line(self, entry, is_inside ? "original" : "link", is_inside ? target + length : target);
    return symlink(target, under(path, self->to, entry)) == 0;
}

static bool link_to_original(data_copy *self, const char *entry)
{
    char target[PATH_MAX];
    return make_link(self, entry, under(target, self->original, entry));
}

static bool copy_folder(data_copy *self, const char *entry);

/* A folder's files go before its subfolders, so that a large one of those leaves room for the
 * scripts. Hidden folders, such as .git and .venv, are not worth any. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_ENTRIES */
static bool copy_entry(data_copy *self, const char *entry, bool is_turn_of_folders)
{
    char path[PATH_MAX], target[PATH_MAX] = "";
    struct stat status = {0};
    lstat(under(path, self->from, entry), &status);
    if (S_ISDIR(status.st_mode) != is_turn_of_folders)
        return true;
    if (S_ISDIR(status.st_mode) && strrchr(entry, '/')[1] != '.')
        return copy_folder(self, entry);
    if (S_ISREG(status.st_mode) && status.st_size <= MIN(MAX_FILE_BYTES, MAX_BYTES - self->bytes) &&
        access(path, R_OK) == 0) {
        self->bytes += status.st_size;
        string_list_add(&self->files, must(strdup(entry)));
        return true;
    }
    /* A link that climbs might lead out of NAME.d, and works only from where the original is. */
    if (readlink(path, target, sizeof target - 1) > 0 && (*target == '/' || !strstr(target, "..")))
        return make_link(self, entry, target);
    return link_to_original(self, entry);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_ENTRIES */
static bool copy_entries(data_copy *self, const char *folder, struct dirent **names, int count)
{
    char path[PATH_MAX];
    self->entries += count;
    add_line(self, folder, "folder", "");
    bool is_done = mkdir(under(path, self->to, folder), 0700) == 0;
    for (int i = 0; is_done && i < 2 * count; i++) {
        char *entry = join_path(folder, names[i < count ? i : i - count]->d_name);
        is_done = copy_entry(self, entry, i >= count);
        free(entry);
    }
    return is_done;
}

/* By bytes, so that the locale has no say in what is copied. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_ENTRIES */
static bool copy_folder(data_copy *self, const char *entry)
{
    char *path = must(malloc(PATH_MAX));
    struct dirent **names;
    int count = scandir(under(path, self->from, entry), &names, folder_entry_is_real, by_name);
    free(path);
    if (count < 0)
        return !file_error_may_pass(errno) && link_to_original(self, entry);
    bool is_done = count <= MAX_ENTRIES - self->entries ? copy_entries(self, entry, names, count)
                                                        : link_to_original(self, entry);
    for (int i = 0; i < count; i++)
        free(names[i]);
    free(names);
    return is_done;
}

/* Filling the files */

static const char *current_file(const data_copy *self)
{
    return self->files.items[self->files.count - 1];
}

static void close_files(data_copy *self)
{
    if (self->is_filling)
        close(self->in);
    if (self->is_filling && self->out >= 0)
        close(self->out);
    self->is_filling = false;
}

static bool begin_file(data_copy *self)
{
    char path[PATH_MAX];
    self->out = -1;
    self->in = open(under(path, self->from, current_file(self)), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    self->is_filling = self->in >= 0;
    if (!self->is_filling || fstat(self->in, &self->status) != 0)
        return false;
    self->left = MIN(self->status.st_size, MAX_FILE_BYTES);
    crypto_hash_sha256_init(&self->hash);
    self->out =
        open(under(path, self->to, current_file(self)), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
             self->status.st_mode & 0111 ? S_IRWXU : S_IRUSR | S_IWUSR);
    return self->out >= 0;
}

/* With its times, by which Python knows that a compiled module is up to date. */
static void end_file(data_copy *self)
{
    char content[SHA256_HEX_SIZE];
    snapshot_finish_hash(&self->hash, content);
    add_line(self, current_file(self), self->status.st_mode & 0111 ? "program" : "file", content);
    futimens(self->out, (struct timespec[]){self->status.st_atim, self->status.st_mtim});
    close_files(self);
    free(self->files.items[--self->files.count]);
}

static bool copy_block(data_copy *self)
{
    unsigned char block[64 * 1024];
    if (!self->is_filling && !begin_file(self))
        return false;
    ssize_t count = read(self->in, block, (size_t)MIN(self->left, (off_t)sizeof block));
    if (count < 0 || !file_write_all(self->out, block, (size_t)count))
        return false;
    if (self->wants_hash)
        crypto_hash_sha256_update(&self->hash, block, (size_t)count);
    self->left -= count;
    if (count == 0 || self->left == 0)
        end_file(self);
    return true;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void finish(data_copy *self)
{
    qsort(self->lines.items, self->lines.count, sizeof *self->lines.items, by_text);
    crypto_hash_sha256_init(&self->hash);
    for (size_t i = 0; i < self->lines.count; i++)
        snapshot_hash_text(&self->hash, self->lines.items[i]);
    snapshot_finish_hash(&self->hash, self->sha256);
}

/* Most likely the disk is full, or a file has gone since it was listed. */
static read_outcome delay(const data_copy *self, error_text *why)
{
    error_text_set(why, "cannot copy %s: %s", self->from, strerror(errno));
    return READ_DELAYED;
}

read_outcome data_copy_continue(data_copy *self, error_text *why)
{
    for (int i = 0; i < SLICE_BLOCKS && self->files.count > 0; i++)
        if (!copy_block(self))
            return delay(self, why);
    if (self->files.count > 0)
        return READ_UNDER_WAY;
    finish(self);
    return READ_DONE;
}

read_outcome data_copy_begin(data_copy *self, error_text *why)
{
    return copy_folder(self, "") ? data_copy_continue(self, why) : delay(self, why);
}

void data_copy_release(data_copy *self)
{
    close_files(self);
    string_list_release(&self->files);
    string_list_release(&self->lines);
}

void data_copy_link_neighbours(const char *original, const char *parent_of_copy)
{
    char real[PATH_MAX];
    const char *parent = realpath(original, real) ? dirname(real) : "";
    string_list names = {0};
    folder_list(parent, &names);
    for (size_t i = 0; i < names.count && i < MAX_ENTRIES; i++) {
        char *from = join_path(parent, names.items[i]);
        char *to = join_path(parent_of_copy, names.items[i]);
        (void)!symlink(from, to); /* the copy has its own name already */
        free(from);
        free(to);
    }
    string_list_release(&names);
}
