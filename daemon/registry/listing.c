#include "registry/listing.h"

#include "base/alloc.h"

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

static void add_plugin(listing *self, const version *serving)
{
    plugin_info *info = must(malloc(sizeof *info));
    *info = *serving->info;
    info->file = copy_as_text(serving->path);
    info->sha256 = (char *)serving->sha256;
    info->confined = serving->confined;
    self->plugins = must(reallocarray(self->plugins, self->n_plugins + 1, sizeof(plugin_info *)));
    self->plugins[self->n_plugins++] = info;
}

static void add_unused(listing *self, const char *path, Puzzled__V1__FileState state,
                       const char *reason)
{
    unused_file *file = must(malloc(sizeof *file));
    puzzled__v1__unused_file__init(file);
    file->file = copy_as_text(path);
    file->state = state;
    file->reason = copy_as_text(reason);
    self->unused_files =
        must(reallocarray(self->unused_files, self->n_unused_files + 1, sizeof(unused_file *)));
    self->unused_files[self->n_unused_files++] = file;
}

/* A file may go on serving until the one that comes first has loaded. */
static void add_if_shadowed(listing *self, const found_file *file, const slot *place)
{
    const version *serving = pool_serving(&place->pool);
    if (serving && strcmp(serving->path, file->path) == 0)
        return;
    error_text reason;
    error_text_set(&reason, "%s comes first", place->path);
    add_unused(self, file->path, FILE_STATE(SHADOWED), reason.chars);
}

static void add_if_unused(listing *self, const found_file *file, const slot *place)
{
    if (!*file->name) {
        add_unused(self, file->path, FILE_STATE(REFUSED), BAD_FILE_NAME);
    } else if (!place || (place->state == SLOT_EMPTY && !slot_is_busy(place))) {
        return; /* the daemon is stopping */
    } else if (file->rank != place->rank) {
        add_if_shadowed(self, file, place);
    } else if (place->state == SLOT_REFUSED) {
        add_unused(self, file->path, FILE_STATE(REFUSED), place->reason.chars);
    } else if (place->state != SLOT_SERVING) {
        add_unused(self, file->path, FILE_STATE(LOADING),
                   place->state == SLOT_WRITING  ? "it is still being written"
                   : place->state == SLOT_TRYING ? "a worker is trying it"
                                                 : "it is being copied");
    }
}

listing *listing_new(const registry *plugins)
{
    listing *self = must(malloc(sizeof *self));
    puzzled__v1__list_plugins_reply__init(self);
    const slot *each;
    TAILQ_FOREACH (each, &plugins->slots, in_registry)
        if (pool_serving(&each->pool))
            add_plugin(self, pool_serving(&each->pool));
    for (size_t i = 0; i < plugins->files.count; i++) {
        const found_file *file = &plugins->files.items[i];
        add_if_unused(self, file, registry_find(plugins, file->name));
    }
    return self;
}

void listing_destroy(listing *self)
{
    for (size_t i = 0; i < self->n_plugins; i++) {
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

void listing_explain_absence(const registry *plugins, const char *name, error_text *why)
{
    const slot *each = registry_find(plugins, name);
    if (each && each->state == SLOT_REFUSED) {
        error_text_set(why, "%s was refused: %s", name, each->reason.chars);
        return;
    }
    error_text_set(why, "there is no plugin \"%.100s\"; this daemon has ", name);
    size_t listed = 0;
    TAILQ_FOREACH (each, &plugins->slots, in_registry)
        if (pool_takes_jobs(&each->pool))
            error_text_append(why, "%s%s", listed++ ? ", " : "", pool_name(&each->pool));
    if (listed == 0)
        error_text_append(why, "none");
}
