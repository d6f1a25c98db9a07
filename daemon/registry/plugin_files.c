#include "registry/plugin_files.h"

#include "base/alloc.h"
#include "base/files.h"

#define READ_AGAIN (200 * MILLISECOND)
/* Beyond the time that the plugin may take to load: see data_folder.h. */
#define QUICK_SUCCESSION (10 * SECOND)

enum { COARSEST_FILE_TIME_S = 1, QUICK_RETRIES = 5 };

static void on_retry(timer *retry)
{
    plugin_files *self = OWNER(retry, plugin_files, retry);
    self->step = FILES_DUE;
}

void plugin_files_init(plugin_files *self, const char *name, const config *settings,
                       watcher *shared, timers *clock, work_item *owner)
{
    *self =
        (plugin_files){.name = name, .config = settings, .clock = clock, .retry.fire = on_retry};
    data_folder_init(&self->data, shared, clock, owner);
}

static void stop_reading(plugin_files *self)
{
    snapshot_abandon(&self->copy);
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
    return self->is_program || !self->library.path ? self->conf.path : self->library.path;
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

bool plugin_files_update(plugin_files *self, const found_file *library, const found_file *conf,
                         bool is_reload)
{
    bool were_fresh = self->library.is_fresh || self->conf.is_fresh;
    bool has_changed = follow(&self->library, library);
    has_changed |= follow(&self->conf, conf);
    if (!conf)
        self->is_program = self->is_conf_shadowed = self->is_conf_at_fault = false;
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

static bool is_confined(const plugin_files *self)
{
    return !string_list_has(&self->config->unconfined, self->name);
}

static bool choose_code(plugin_files *self, error_text *why)
{
    const followed_file *library = &self->library;
    bool has_command = settings_name_a_program(self->settings);
    self->is_program = has_command && (!library->path || self->conf.rank < library->rank);
    self->is_conf_shadowed = has_command && library->path && library->rank < self->conf.rank;
    if (!has_command && !library->path)
        return refuse(why, "it has no command, and no plugin folder has %s.so; add one of the two",
                      self->name);
    if (has_command && !self->is_program && !self->is_conf_shadowed)
        return refuse(why, "it has a command, and %s.so is beside it; remove one of the two",
                      self->name);
    return true;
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
        data_folder_refresh(
            &self->data, path,
            is_confined(self) ? 0 : self->settings->limits.load_timeout + QUICK_SUCCESSION);
    self->wants_refresh = false;
    free(path);
}

static read_outcome begin_copy(plugin_files *self, error_text *why)
{
    self->fingerprint = self->data.fingerprint;
    if (!self->is_program)
        return snapshot_begin(&self->copy, self->library.path, why);

    error_text cause;
    const char *adapter = self->config->program_adapter;
    read_outcome outcome = snapshot_begin(&self->copy, adapter, &cause);
    if (outcome <= READ_DONE)
        return outcome;
    error_text_set(why, "it needs %s, which is missing or unusable (%s)", adapter, cause.chars);
    return outcome == READ_TOO_EARLY ? READ_DELAYED : outcome;
}

static read_outcome take_step(plugin_files *self, error_text *why)
{
    if (self->step == FILES_COPYING)
        return snapshot_continue(&self->copy, why);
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
    return begin_copy(self, why);
}

static void add_text(crypto_hash_sha256_state *hash, const char *text)
{
    crypto_hash_sha256_update(hash, (const unsigned char *)text, strlen(text) + 1);
}

static version *make_version(plugin_files *self)
{
    const char *conf = self->is_conf_shadowed ? NULL : self->conf.path;
    version *made =
        version_new(self->name, plugin_files_main(self), self->data.path, self->copy.fd);
    version_set_settings(made, conf, self->settings);
    self->settings = NULL;
    made->confined = is_confined(self);
    /* An unconfined program may want to write to the real NAME.d. */
    if (self->is_program && made->confined && self->config->state_dir)
        version_name_copy(made, self->config->state_dir);

    crypto_hash_sha256_state hash;
    crypto_hash_sha256_init(&hash);
    crypto_hash_sha256_update(&hash, (unsigned char *)made->settings->text, made->settings->size);
    crypto_hash_sha256_state of_settings = hash;
    if (self->is_program)
        snapshot_finish_hash(&of_settings, made->sha256);
    else
        memcpy(made->sha256, self->copy.sha256, sizeof made->sha256);

    add_text(&hash, conf ? conf : "");
    add_text(&hash, made->path);
    add_text(&hash, self->copy.sha256);
    crypto_hash_sha256_update(&hash, (unsigned char *)&self->fingerprint, sizeof self->fingerprint);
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
