#include "registry/listing.h"

#include "base/alloc.h"
#include "pool/race_pool.h"

typedef Puzzled__V1__ListPluginsReply listing;
typedef Puzzled__V1__PluginInfo plugin_info;
typedef Puzzled__V1__UnusedFile unused_file;

#define FILE_STATE(name) PUZZLED__V1__FILE_STATE__FILE_STATE_##name

/* A path may hold any bytes. */
static char *copy_as_text(const char *string)
{
    char *copy = must(strdup(string));
    utf8_mend(copy, strlen(copy));
    return copy;
}

static uint32_t in_ms(nanos span)
{
    return (uint32_t)((span + MILLISECOND - 1) / MILLISECOND);
}

static Puzzled__V1__PluginSettings *describe_settings(const version *serving)
{
    const plugin_settings *from = serving->settings;
    const setting_pairs *environment = &from->environment;
    Puzzled__V1__PluginSettings *to =
        must(malloc(sizeof *to + environment->count * sizeof(char *)));
    puzzled__v1__plugin_settings__init(to);
    to->file = copy_as_text(serving->settings_path ? serving->settings_path : "");
    to->command = copy_as_text(settings_name_a_program(from) ? from->program.command.line : "");
    to->memory_bytes = from->limits.memory;
    to->stack_bytes = from->limits.stack;
    to->workers = (uint32_t)from->limits.workers;
    to->warm = (uint32_t)from->limits.warm;
    to->timeout_ms = in_ms(from->limits.timeout);
    to->max_timeout_ms = in_ms(from->limits.max_timeout);
    to->load_timeout_ms = in_ms(from->limits.load_timeout);
    to->stop_grace_ms = in_ms(from->limits.stop_grace);
    to->n_environment_names = environment->count;
    to->environment_names = (char **)(to + 1);
    for (size_t i = 0; i < environment->count; i++)
        to->environment_names[i] = environment->items[i].name;
    return to;
}

static void *copy_list(const void *pointers, size_t count)
{
    void *copy = must(calloc(count + 1, sizeof(void *)));
    return count > 0 ? memcpy(copy, pointers, count * sizeof(void *)) : copy;
}

static void add_plugin(listing *self, const registry *plugins, const pool *from)
{
    const version *serving = pool_serving(from);
    plugin_info *info = must(malloc(sizeof *info));
    *info = *serving->info;
    info->file = copy_as_text(serving->path);
    info->sha256 = (char *)serving->sha256;
    info->confined = serving->confined;
    info->settings = describe_settings(serving);
    info->formats = copy_list(info->formats, info->n_formats);
    info->options = copy_list(info->options, info->n_options);
    if (settings_name_a_race(serving->settings))
        race_pool_describe(from, registry_pools(plugins), info);
    self->plugins = must(reallocarray(self->plugins, self->n_plugins + 1, sizeof(plugin_info *)));
    self->plugins[self->n_plugins++] = info;
}

static void add_unused(listing *self, const found_file *found, Puzzled__V1__FileState state,
                       const char *reason)
{
    unused_file *file = must(malloc(sizeof *file));
    puzzled__v1__unused_file__init(file);
    file->file = copy_as_text(found->path);
    file->plugin = (char *)found->name;
    file->state = state;
    file->reason = copy_as_text(reason);
    self->unused_files =
        must(reallocarray(self->unused_files, self->n_unused_files + 1, sizeof(unused_file *)));
    self->unused_files[self->n_unused_files++] = file;
}

static bool is_at(const found_file *file, const char *path)
{
    return path && strcmp(file->path, path) == 0;
}

/* The file that comes before this one, or NULL. */
static const char *shadow_over(const found_file *file, const plugin_files *used)
{
    if (file->kind == FILE_LIBRARY)
        return is_at(file, plugin_files_main(used)) || is_at(file, used->named.path)
                   ? NULL
                   : plugin_files_main(used);
    if (!is_at(file, used->conf.path))
        return used->conf.path;
    return used->is_conf_shadowed ? used->library.path : NULL;
}

/* A file may go on serving until the one that comes first has loaded. */
static void add_shadowed(listing *self, const found_file *file, const slot *place,
                         const char *first)
{
    const version *serving = pool_serving(&place->pool);
    if (serving && (is_at(file, serving->path) || is_at(file, serving->settings_path)))
        return;
    error_text reason;
    error_text_set(&reason, "%s comes first", first);
    add_unused(self, file, FILE_STATE(SHADOWED), reason.chars);
}

static void explain_loading(const slot *place, error_text *reason)
{
    const trial *attempt = &place->pool.trial;
    if (place->state == SLOT_WAITING && place->files.delays == 0)
        *reason = place->reason;
    else if (place->state == SLOT_WAITING)
        error_text_set(reason, "it will be tried again: %s", place->reason.chars);
    else if (place->state != SLOT_TRYING)
        error_text_set(reason, "it is being copied");
    else if (attempt->failures > 0)
        error_text_set(reason, "it will be tried again: %s", attempt->failure.chars);
    else
        error_text_set(reason, attempt->is_running ? "a worker is trying it"
                                                   : "it waits for its turn to be tried");
}

static void add_if_unused(listing *self, const found_file *file, const slot *place)
{
    if (!*file->name) {
        add_unused(self, file, FILE_STATE(REFUSED), folders_name_advice(file));
        return;
    }
    if (!place || !slot_subject(place))
        return; /* the daemon is stopping */
    const char *first = shadow_over(file, &place->files);
    if (first) {
        add_shadowed(self, file, place, first);
    } else if (is_at(file, slot_subject(place)) && place->state == SLOT_REFUSED) {
        add_unused(self, file, FILE_STATE(REFUSED), place->reason.chars);
    } else if (is_at(file, slot_subject(place)) && place->state != SLOT_SERVING) {
        error_text reason;
        explain_loading(place, &reason);
        add_unused(self, file, FILE_STATE(LOADING), reason.chars);
    }
}

listing *listing_new(const registry *plugins)
{
    listing *self = must(malloc(sizeof *self));
    puzzled__v1__list_plugins_reply__init(self);
    const slot *each;
    TAILQ_FOREACH (each, &plugins->slots, in_registry)
        if (pool_serving(&each->pool))
            add_plugin(self, plugins, &each->pool);
    for (size_t i = 0; i < plugins->folders.count; i++) {
        const found_file *file = &plugins->folders.files[i];
        if (file->missing_since == NEVER)
            add_if_unused(self, file, registry_find(plugins, file->name));
    }
    return self;
}

void listing_destroy(listing *self)
{
    for (size_t i = 0; i < self->n_plugins; i++) {
        free(self->plugins[i]->settings->file);
        free(self->plugins[i]->settings->command);
        free(self->plugins[i]->settings);
        free(self->plugins[i]->formats);
        free(self->plugins[i]->options);
        free(self->plugins[i]->file);
        free(self->plugins[i]);
    }
    for (size_t i = 0; i < self->n_unused_files; i++) {
        free(self->unused_files[i]->file);
        free(self->unused_files[i]->reason);
        free(self->unused_files[i]);
    }
    free(self->plugins);
    free(self->unused_files);
    free(self);
}

static void list_others(const registry *plugins, const char *name, error_text *why)
{
    error_text_set(why, "there is no plugin \"%.100s\"; this daemon has ", name);
    size_t listed = 0;
    const slot *each;
    TAILQ_FOREACH (each, &plugins->slots, in_registry)
        if (pool_takes_jobs(&each->pool))
            error_text_append(why, "%s%s", listed++ ? ", " : "", pool_name(&each->pool));
    if (listed == 0)
        error_text_append(why, "none");
}

wire_status listing_explain_absence(const registry *plugins, const char *name, error_text *why)
{
    const slot *place = registry_find(plugins, name);
    if (place && place->state == SLOT_REFUSED) {
        error_text_set(why, "%s%s was refused: %s", name, place->is_about_conf ? ".conf" : "",
                       place->reason.chars);
    } else if (place && place->files.delays > 0) {
        error_text_set(why, "%s has not loaded yet: %s", name, place->reason.chars);
        return STATUS(BUSY);
    } else if (plugins->folders.is_incomplete) {
        error_text_set(why, "the daemon has not yet been able to read its plugin folders");
        return STATUS(BUSY);
    } else {
        list_others(plugins, name, why);
    }
    return STATUS(UNKNOWN_PLUGIN);
}
