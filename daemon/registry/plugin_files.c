#include "registry/plugin_files.h"

#include "base/alloc.h"
#include "base/files.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#define READ_AGAIN (200 * MILLISECOND)

enum { COARSEST_FILE_TIME_S = 1, QUICK_RETRIES = 5 };

static void on_retry(timer *retry)
{
    plugin_files *self = OWNER(retry, plugin_files, retry);
    self->step = FILES_DUE;
}

static void on_named_change(void *context);

void plugin_files_init(plugin_files *self, const char *name, const config *settings,
                       watcher *shared, timers *clock, work_item *owner)
{
    *self = (plugin_files){.name = name,
                           .config = settings,
                           .clock = clock,
                           .owner = owner,
                           .named_changes = watch_new(shared, on_named_change, self),
                           .retry.fire = on_retry};
    data_folder_init(&self->data, shared, clock, owner);
}

static void stop_reading(plugin_files *self)
{
    draft_abandon(&self->draft);
    settings_destroy(self->settings);
    self->settings = NULL;
    timers_cancel(self->clock, &self->next_slice);
    timers_cancel(self->clock, &self->retry);
    self->step = FILES_AT_REST;
}

void plugin_files_release(plugin_files *self)
{
    stop_reading(self);
    data_folder_release(&self->data);
    watch_destroy(self->named_changes);
    free(self->library_name);
    free(self->named.path);
    free(self->library.path);
    free(self->conf.path);
}

bool plugin_files_are_being_read(const plugin_files *self)
{
    return self->step != FILES_AT_REST;
}

bool plugin_files_are_at_rest(const plugin_files *self)
{
    return self->step == FILES_AT_REST && !self->retry.place && data_folder_is_at_rest(&self->data);
}

const char *plugin_files_main(const plugin_files *self)
{
    return self->is_conf_main || !self->library.path ? self->conf.path : self->library.path;
}

/* Noticing */

/* Returns whether it has changed. */
static bool follow(followed_file *self, const found_file *file)
{
    followed_file now = {0};
    if (file) {
        now = (followed_file){.path = must(strdup(file->path)), .rank = file->rank};
        stat(file->path, &now.seen);
        now.is_fresh = llabs(time(NULL) - now.seen.st_ctim.tv_sec) <= COARSEST_FILE_TIME_S;
    }
    bool is_same =
        !now.path == !self->path && now.rank == self->rank && file_is_same(&now.seen, &self->seen);
    free(self->path);
    *self = now;
    return !is_same;
}

/* Returns NULL if it is not there. */
static char *look_in(const plugin_files *self, const char *folder)
{
    const char *name = self->library_name;
    char *path = *name == '/' ? must(strdup(name)) : join_path(folder, name);
    watch_path(self->named_changes, path);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* Beside NAME.conf, beside what that links to, or in any plugin folder. Returns NULL if nowhere. */
static char *find_named(const plugin_files *self)
{
    const string_list *places = &self->config->plugin_folders;
    char *path = look_in(self, places->items[self->conf.rank]), real[PATH_MAX];
    if (!path && realpath(self->conf.path, real))
        path = look_in(self, dirname(real));
    for (size_t i = 0; !path && i < places->count; i++)
        path = look_in(self, places->items[i]);
    return path;
}

/* Returns whether it has changed. */
static bool follow_named(plugin_files *self)
{
    watch_begin(self->named_changes);
    found_file file = {.path = self->library_name ? find_named(self) : NULL};
    watch_end(self->named_changes);
    bool has_changed = follow(&self->named, file.path ? &file : NULL);
    free(file.path);
    return has_changed;
}

static void name_library(plugin_files *self, const char *name)
{
    free(self->library_name);
    self->library_name = name ? must(strdup(name)) : NULL;
    follow_named(self);
}

static void on_named_change(void *context)
{
    plugin_files *self = context;
    bool was_fresh = self->named.is_fresh;
    if (follow_named(self) || was_fresh) {
        stop_reading(self);
        self->step = FILES_DUE;
        worklist_add(self->owner);
    }
}

bool plugin_files_update(plugin_files *self, const found_file *library, const found_file *conf,
                         bool is_reload)
{
    bool were_fresh = self->library.is_fresh || self->conf.is_fresh;
    bool has_changed = follow(&self->library, library);
    has_changed |= follow(&self->conf, conf);
    if (!conf) {
        self->is_conf_main = self->is_conf_shadowed = self->is_conf_at_fault = false;
        name_library(self, NULL);
    }
    if (!library && !conf) {
        stop_reading(self);
        data_folder_stop(&self->data);
        self->delays = 0;
    } else if (has_changed || were_fresh || is_reload) {
        stop_reading(self);
        self->step = FILES_DUE;
        self->wants_refresh |= has_changed || is_reload;
    }
    return has_changed;
}

/* Reading */

static bool choose_code(plugin_files *self, error_text *why)
{
    const followed_file *library = &self->library;
    const char *key = settings_source_key(self->settings), *named = self->settings->library;
    self->is_conf_shadowed = key && library->path && library->rank < self->conf.rank;
    bool is_beside = key && !named && library->path && library->rank == self->conf.rank;
    self->is_conf_main = key && !self->is_conf_shadowed && !is_beside;
    name_library(self, self->is_conf_main ? named : NULL);
    if (!key && !library->path)
        return refuse(why, "it has no command, and no plugin folder has %s.so; add one of the two",
                      self->name);
    if (is_beside)
        return refuse(why, "it has a %s, and %s.so is beside it; remove one of the two", key,
                      self->name);
    return !named || !self->library_name || self->named.path ||
           refuse(why, "library: there is no file %s%s", named,
                  *named == '/' ? "" : " beside it, or in another plugin folder");
}

static bool use_defaults(plugin_files *self, error_text *why)
{
    settings_destroy(self->settings);
    self->settings = settings_parse("", 0, &self->config->limits, why);
    return self->settings != NULL;
}

static read_outcome read_settings(plugin_files *self, error_text *why)
{
    self->is_conf_at_fault = self->conf.path != NULL;
    if (self->conf.path) {
        read_outcome outcome =
            snapshot_settings(self->conf.path, &self->config->limits, &self->settings, why);
        if (outcome != READ_DONE)
            return outcome;
        if (!choose_code(self, why))
            return READ_REFUSED;
    }
    if ((!self->conf.path || self->is_conf_shadowed) && !use_defaults(self, why))
        return READ_DELAYED;
    self->is_conf_at_fault = false;
    return READ_UNDER_WAY;
}

static void refresh_data(plugin_files *self)
{
    const char *main_file = plugin_files_main(self);
    char *path;
    if (asprintf(&path, "%.*s.d", (int)(strrchr(main_file, '.') - main_file), main_file) < 0)
        must(NULL);
    if (self->wants_refresh || self->data.error || !self->data.path ||
        strcmp(path, self->data.path) != 0)
        data_folder_refresh(&self->data, path);
    free(path);
}

static read_outcome begin_draft(plugin_files *self, error_text *why)
{
    version *made = version_new(self->config, self->name, plugin_files_main(self), self->data.path);
    version_set_settings(made, self->is_conf_shadowed ? NULL : self->conf.path, self->settings);
    self->settings = NULL;

    /* An unconfined plugin can write to the originals that its copy links to, and would restart
     * itself for ever. So a change to those counts only at a reload. */
    self->fingerprint = self->data.fingerprint;
    if (made->confined || self->wants_refresh)
        self->counted = self->fingerprint;
    self->wants_refresh = false;

    const char *library = self->named.path ? self->named.path : self->library.path;
    return draft_begin(&self->draft, self->config, made, library, made->data_dir, why);
}

static read_outcome take_step(plugin_files *self, error_text *why)
{
    if (self->step == FILES_COPYING)
        return draft_continue(&self->draft, why);
    if (self->step == FILES_DUE) {
        read_outcome outcome = read_settings(self, why);
        if (outcome != READ_UNDER_WAY)
            return outcome;
        refresh_data(self);
        data_folder_tend(&self->data);
        self->step = FILES_WALKING;
    }
    if (self->data.error) {
        error_text_set(why, "cannot read %s: %s", self->data.path, strerror(self->data.error));
        return READ_DELAYED;
    }
    if (self->data.is_refreshing)
        return READ_UNDER_WAY;
    self->step = FILES_COPYING;
    return begin_draft(self, why);
}

static version *make_version(plugin_files *self)
{
    crypto_hash_sha256_state hash;
    crypto_hash_sha256_init(&hash);
    snapshot_hash_text(&hash, self->draft.library.sha256);
    version *made = draft_finish(&self->draft);
    snapshot_hash_text(&hash, made->content);
    snapshot_hash_text(&hash, made->path);
    snapshot_hash_text(&hash, made->settings_path ? made->settings_path : "");
    crypto_hash_sha256_update(&hash, (unsigned char *)&self->counted, sizeof self->counted);
    snapshot_finish_hash(&hash, made->identity);
    return made;
}

read_outcome plugin_files_tend(plugin_files *self, version **made, error_text *why)
{
    data_folder_tend(&self->data);
    if (self->data.path && self->data.fingerprint != self->fingerprint) {
        self->fingerprint = self->data.fingerprint;
        if (self->step != FILES_WALKING) {
            stop_reading(self);
            self->step = FILES_DUE;
        }
    }
    if (self->step == FILES_AT_REST)
        return READ_UNDER_WAY;

    read_outcome outcome = take_step(self, why);
    if (outcome == READ_UNDER_WAY) {
        timers_set(self->clock, &self->next_slice, self->clock->now + 1); /* on the next turn */
        return outcome;
    }
    if (outcome == READ_DONE)
        *made = make_version(self);
    stop_reading(self);
    self->delays = outcome == READ_DELAYED ? self->delays + 1 : 0;
    if (outcome == READ_TOO_EARLY || outcome == READ_DELAYED)
        timers_set(self->clock, &self->retry,
                   self->clock->now + (self->delays > QUICK_RETRIES ? SECOND : READ_AGAIN));
    return outcome;
}
