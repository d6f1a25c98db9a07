#include "registry/folders.h"

#include "base/alloc.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

/* Not hidden files, such as the ones that rsync and editors leave. */
static int is_library(const struct dirent *entry)
{
    return fnmatch("*.so", entry->d_name, FNM_PERIOD) == 0;
}

static void add(found_files *self, const char *folder, size_t rank, const char *file_name)
{
    self->items = must(reallocarray(self->items, self->count + 1, sizeof *self->items));
    found_file *file = &self->items[self->count++];
    *file = (found_file){.path = join_path(folder, file_name), .rank = rank};
    if (!name_of_plugin_file(file_name, file->name))
        file->name[0] = '\0';
}

static void list_folder(found_files *self, const char *folder, size_t rank)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_library, alphasort);
    if (count < 0) {
        log_write(errno == ENOENT ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARNING,
                  "cannot read the plugin folder %s: %s", folder, strerror(errno));
        return;
    }
    for (int i = 0; i < count; i++) {
        add(self, folder, rank, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

found_files folders_list(const string_list *folders, watch *changes)
{
    found_files found = {0};
    watch_begin(changes);
    for (size_t rank = 0; rank < folders->count; rank++) {
        watch_path(changes, folders->items[rank]);
        list_folder(&found, folders->items[rank], rank);
    }
    for (size_t i = 0; i < found.count; i++)
        watch_path(changes, found.items[i].path);
    watch_end(changes);
    return found;
}

void found_files_release(found_files *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i].path);
    free(self->items);
    *self = (found_files){0};
}

const found_file *found_files_winner(const found_files *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->items[i].name, name) == 0)
            return &self->items[i];
    return NULL;
}
