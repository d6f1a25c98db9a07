#include "net/key_folder.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/log.h"
#include "base/watch.h"
#include "keys/key_file.h"

#include <czmq.h>
#include <fnmatch.h>

struct key_folder {
    const char *path;
    watcher *watcher;
    watch *changes;
    string_list files;
    zhash_t *keys;  /* from each file's name to its key, or to "" if it has none */
    zhash_t *names; /* from each key to its name */
    int error;      /* that kept the last reading from being whole, or 0 */
};

/* One reading of the folder. It may be repeated every second, so it logs only what is new. */
typedef struct reading {
    zhash_t *earlier_keys; /* NULL at the first */
    bool was_asked_for, has_news;
    int error;
} reading;

static zhash_t *new_map(void)
{
    zhash_t *map = must(zhash_new());
    zhash_autofree(map);
    return map;
}

static bool matches(const char *pattern, const char *file)
{
    return fnmatch(pattern, file, 0) == 0;
}

/* A key is named for its file, without ".key". Of two files with one key, the first counts. */
static void admit(key_folder *self, const char *key, const char *file)
{
    char name[NAME_MAX + 1];
    size_t suffix = matches("*.key", file) ? strlen(".key") : 0;
    snprintf(name, sizeof name, "%.*s", (int)(strlen(file) - suffix), file);
    utf8_mend(name, strlen(name));
    zhash_insert(self->names, key, name);
}

/* Returns an errno or 0. `key` stays empty unless the file has one. Opening a FIFO would block. */
static int read_key(const char *path, char key[KEY_LENGTH + 1])
{
    struct stat status;
    errno = 0;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        key_file_read(path, "public-key", key))
        return 0;
    key[0] = '\0';
    return errno;
}

static void read_file(key_folder *self, const char *file, reading *now)
{
    char *path = join_path(self->path, file), found[KEY_LENGTH + 1];
    watch_path(self->changes, path);
    char *earlier = now->earlier_keys ? zhash_lookup(now->earlier_keys, file) : NULL, *key = found;
    int error = read_key(path, found);
    bool is_new = !earlier || strcmp(earlier, found) != 0;

    if (error && file_error_may_pass(error)) {
        now->error = error;
        key = earlier;
    } else if (is_new || now->was_asked_for) {
        now->has_news = true;
        if (error)
            log_warning("cannot read %s, so it lets nobody in: %s", path, strerror(error));
        else if (!*found)
            log_warning("%s is not a public key, and lets nobody in", path);
    }
    if (key)
        zhash_insert(self->keys, file, key);
    if (key && *key)
        admit(self, key, file);
    free(path);
}

static void report(const key_folder *self, const reading *now)
{
    if (now->error && !now->earlier_keys)
        return;
    if (now->error && (now->error != self->error || now->was_asked_for))
        log_warning("cannot read the keys in %s: %s; keeping those that it had, and trying again",
                    self->path, strerror(now->error));
    if (now->was_asked_for || now->has_news || (self->error && !now->error) ||
        zhash_size(self->keys) != zhash_size(now->earlier_keys))
        log_info("authorized keys: %zu, from %s", zhash_size(self->names), self->path);
}

static void read_folder(key_folder *self, bool was_asked_for)
{
    reading now = {.earlier_keys = self->keys, .was_asked_for = was_asked_for};
    zhash_destroy(&self->names);
    self->keys = new_map();
    self->names = new_map();

    watch_begin(self->changes);
    watch_path(self->changes, self->path);
    now.error = folder_list(self->path, &self->files) ? 0 : errno;
    for (size_t i = 0; i < self->files.count; i++) {
        const char *file = self->files.items[i];
        if (!matches("*_secret", file) && !matches("*~", file))
            read_file(self, file, &now);
    }
    watch_end(self->changes);

    report(self, &now);
    self->error = now.error;
    if (now.error)
        watch_retry(self->changes);
    zhash_destroy(&now.earlier_keys);
}

static void on_change(void *context)
{
    read_folder(context, false);
}

void key_folder_reload(key_folder *self)
{
    read_folder(self, true);
}

const char *key_folder_find(const key_folder *self, const char *key)
{
    return zhash_lookup(self->names, key);
}

key_folder *key_folder_new(const char *path, loop *events, error_text *why)
{
    DIR *readable = opendir(path);
    if (!readable) {
        error_text_set(why, "cannot read the folder %s: %s", path, strerror(errno));
        return NULL;
    }
    closedir(readable);
    key_folder *self = NEW(key_folder, .path = path, .watcher = watcher_new(events));
    self->changes = watch_new(self->watcher, on_change, self);
    key_folder_reload(self);
    if (!self->error)
        return self;
    /* It has no earlier keys to go by, and a client that is denied does not dial again. */
    error_text_set(why, "cannot read the keys in %s: %s", path, strerror(self->error));
    key_folder_destroy(self);
    return NULL;
}

void key_folder_destroy(key_folder *self)
{
    if (!self)
        return;
    watch_destroy(self->changes);
    watcher_destroy(self->watcher);
    string_list_release(&self->files);
    zhash_destroy(&self->keys);
    zhash_destroy(&self->names);
    free(self);
}
