#include "pool/version.h"

#include "base/alloc.h"
#include "base/files.h"
#include "wire/unpack.h"

#include <unistd.h>

version *version_new(const config *settings, const char *name, const char *path,
                     const char *data_dir)
{
    version *self = NEW(version, .references = 1, .fd = -1,
                        .confined = !string_list_has(&settings->unconfined, name),
                        .path = must(strdup(path)), .data_dir = must(strdup(data_dir)));
    snprintf(self->name, sizeof self->name, "%s", name);
    return self;
}

void version_set_settings(version *self, const char *path, plugin_settings *settings)
{
    self->settings_path = path ? must(strdup(path)) : NULL;
    self->settings = settings;
    self->limits = settings->limits;
}

bool version_make_room(version *self, const char *work_folder)
{
    static unsigned serial;
    char *copies = join_path(work_folder, "copies");
    mkdir(copies, 0700);
    if (asprintf(&self->room, "%s/%u", copies, ++serial) < 0 ||
        asprintf(&self->copy_dir, "%s/%s.d", self->room, self->name) < 0)
        must(NULL);
    free(copies);
    return mkdir(self->room, 0700) == 0;
}

version *version_hold(version *self)
{
    self->references++;
    return self;
}

void version_let_go(version *self)
{
    if (!self || --self->references > 0)
        return;
    puzzled__v1__plugin_info__free_unpacked(self->info, NULL);
    if (self->fd >= 0)
        close(self->fd);
    settings_destroy(self->settings);
    free(self->settings_path);
    free(self->path);
    free(self->data_dir);
    if (self->room)
        folder_remove(self->room);
    free(self->room);
    free(self->copy_dir);
    free(self);
}

static bool check_description(const version *self, const char *packed, size_t size, error_text *why)
{
    unpacker careful = {0};
    unpack_limits room = {.fields = 8192, .memory = size + (1 << 20)};
    ProtobufCMessage *message;
    error_text fault;
    bool sound = unpack(&careful, &puzzled__v1__plugin_info__descriptor, packed, size, room,
                        &message) == UNPACKED ||
                 refuse(&fault, "%s", careful.fault);
    if (sound) {
        const Puzzled__V1__PluginInfo *info = (const Puzzled__V1__PluginInfo *)message;
        if (strcmp(info->name, self->name) != 0 || strlen(info->version) > NAME_MAX_LENGTH)
            sound = refuse(&fault, "its name or version changed while it was loading");
    }
    unpacker_release(&careful);
    return sound ||
           refuse(why, "its description is not sound: %s; mend it and rebuild", fault.chars);
}

bool version_describe(version *self, const char *packed, size_t size, error_text *why)
{
    if (self->info)
        return true;
    /* The worker can still write to the original. */
    char *copy = memcpy(must(malloc(size + 1)), packed, size);
    if (check_description(self, copy, size, why))
        self->info = must(puzzled__v1__plugin_info__unpack(NULL, size, (const uint8_t *)copy));
    free(copy);
    return self->info != NULL;
}
