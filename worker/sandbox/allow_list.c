#include "sandbox/allow_list.h"

#include <sys/mman.h>
#include <unistd.h>

bool allow_list_add(string_list *paths, const char *path)
{
    char *real = realpath(path, NULL);
    if (!real)
        return false;
    if (string_list_has(paths, real))
        free(real);
    else
        string_list_add(paths, real);
    return true;
}

void allow_list_release(allow_list *self)
{
    string_list_release(&self->readable);
    string_list_release(&self->writable);
    string_list_release(&self->excluded);
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

/* The length of the innermost of `folders` that has the path, or 0. */
static size_t innermost(const string_list *folders, const char *path)
{
    size_t longest = 0;
    for (size_t i = 0; i < folders->count; i++)
        if (path_is_within(path, folders->items[i]) && strlen(folders->items[i]) > longest)
            longest = strlen(folders->items[i]);
    return longest;
}

bool allow_list_can_read(const allow_list *self, const char *path, bool is_folder)
{
    size_t allowed = innermost(&self->readable, path);
    return (allowed > 0 && (is_folder || allowed >= innermost(&self->excluded, path))) ||
           allow_list_can_write(self, path);
}

bool allow_list_can_write(const allow_list *self, const char *path)
{
    return innermost(&self->writable, path) > 0;
}

/* Each path is a C string, and an empty one ends each of the three lists. */

static bool write_paths(int fd, const string_list *paths)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i <= paths->count; i++) {
        const char *path = i < paths->count ? paths->items[i] : "";
        is_done = write(fd, path, strlen(path) + 1) == (ssize_t)strlen(path) + 1;
    }
    return is_done;
}

static bool read_paths(FILE *file, string_list *paths)
{
    for (;;) {
        char *path = NULL;
        size_t room = 0;
        ssize_t size = getdelim(&path, &room, '\0', file);
        if (size <= 1) {
            free(path);
            return size == 1;
        }
        string_list_add(paths, path);
    }
}

int allow_list_export(const allow_list *self)
{
    int fd = memfd_create("puzzled-allow-list", MFD_CLOEXEC);
    if (fd < 0 || (write_paths(fd, &self->readable) && write_paths(fd, &self->writable) &&
                   write_paths(fd, &self->excluded) && lseek(fd, 0, SEEK_SET) == 0))
        return fd;
    close(fd);
    return -1;
}

bool allow_list_import(allow_list *self, int fd)
{
    FILE *file = fdopen(fd, "r");
    if (!file)
        return false;
    bool is_whole = read_paths(file, &self->readable) && read_paths(file, &self->writable) &&
                    read_paths(file, &self->excluded);
    fclose(file);
    return is_whole;
}
