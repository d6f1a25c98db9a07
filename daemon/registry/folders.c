#include "registry/folders.h"

#include "base/alloc.h"
#include "base/files.h"

#include <errno.h>
#include <fnmatch.h>

#define REMOVAL_GRACE (400 * MILLISECOND)

void folders_init(folders *self, const string_list *paths)
{
    *self = (folders){.paths = paths, .states = must(calloc(paths->count, sizeof *self->states))};
}

static void release_files(folders *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->files[i].path);
    free(self->files);
}

void folders_release(folders *self)
{
    for (size_t rank = 0; rank < self->paths->count; rank++)
        string_list_release(&self->states[rank].names);
    free(self->states);
    release_files(self);
}

static found_file *append(folders *self, found_file file)
{
    self->files = must(reallocarray(self->files, self->count + 1, sizeof *self->files));
    self->files[self->count] = file;
    return &self->files[self->count++];
}

static void add_if_plugin_file(folders *self, size_t rank, const char *file_name)
{
    bool is_library = fnmatch("*.so", file_name, 0) == 0;
    if (!is_library && fnmatch("*.conf", file_name, 0) != 0)
        return;
    found_file *file = append(self, (found_file){
                                        .path = join_path(self->paths->items[rank], file_name),
                                        .kind = is_library ? FILE_LIBRARY : FILE_SETTINGS,
                                        .rank = rank,
                                        .is_new = true,
                                        .missing_since = NEVER,
                                    });
    size_t length = (size_t)(strrchr(file_name, '.') - file_name);
    if (length <= NAME_MAX_LENGTH)
        memcpy(file->name, file_name, length);
    if (!name_is_valid(file->name))
        file->name[0] = '\0';
}

static void read_folder(folders *self, size_t rank, watch *changes, bool is_reload)
{
    const char *path = self->paths->items[rank];
    folder_state *state = &self->states[rank];
    watch_path(changes, path);
    int error = folder_list(path, &state->names) ? 0 : errno;
    if (error && (error != state->error || is_reload))
        log_warning("cannot read the plugin folder %s: %s; keeping its plugins, and trying again",
                    path, strerror(error));
    else if (!error && state->error)
        log_info("the plugin folder %s can be read again", path);
    if (error)
        watch_retry(changes);
    state->error = error;
    state->was_read |= !error;
    self->is_incomplete |= !state->was_read && file_error_may_pass(error);

    for (size_t i = 0; i < state->names.count; i++)
        add_if_plugin_file(self, rank, state->names.items[i]);
}

static int by_rank_and_path(const void *left, const void *right)
{
    const found_file *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : strcmp(a->path, b->path);
}

static void sort(folders *self)
{
    if (self->count > 0)
        qsort(self->files, self->count, sizeof *self->files, by_rank_and_path);
}

/* Returns whether any of the earlier files is missing, and still has time to come back. */
static bool carry_over(folders *self, const folders *earlier, nanos now, nanos grace)
{
    size_t present = self->count;
    for (size_t i = 0; i < earlier->count; i++) {
        found_file old = earlier->files[i];
        found_file *same =
            present ? bsearch(&old, self->files, present, sizeof old, by_rank_and_path) : NULL;
        if (same) {
            same->is_new = false;
            continue;
        }
        old.is_new = false;
        old.missing_since = old.missing_since == NEVER ? now : old.missing_since;
        if (now - old.missing_since < grace)
            append(self, old)->path = must(strdup(old.path));
    }
    return self->count > present;
}

bool folders_scan(folders *self, watch *changes, nanos now, bool is_reload)
{
    folders earlier = *self;
    self->files = NULL;
    self->count = 0;
    self->is_incomplete = false;
    watch_begin(changes);
    for (size_t rank = 0; rank < self->paths->count; rank++)
        read_folder(self, rank, changes, is_reload);
    for (size_t i = 0; i < self->count; i++)
        watch_path(changes, self->files[i].path);
    watch_end(changes);

    sort(self);
    bool is_waiting = carry_over(self, &earlier, now, is_reload ? 0 : REMOVAL_GRACE);
    sort(self);
    release_files(&earlier);
    return is_waiting;
}

const found_file *folders_winner(const folders *self, const char *name, file_kind kind)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->files[i].kind == kind && name_equals(self->files[i].name, name))
            return &self->files[i];
    return NULL;
}

const char *folders_name_advice(const found_file *file)
{
    return file->kind == FILE_LIBRARY
               ? "its name is not allowed; rename it to NAME.so, where NAME is " NAME_RULE
               : "its name is not allowed; rename it to NAME.conf, where NAME is " NAME_RULE;
}
