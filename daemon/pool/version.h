/* One version of one plugin: its settings, and copies of its library and its data that no edit can
 * reach. Its workers share it. */
#pragma once

#include "base/config.h"
#include "base/name.h"
#include "jobs/wire.h"
#include "settings/settings.h"

enum { SHA256_HEX_SIZE = 65 };

typedef struct version {
    unsigned references;
    int fd; /* the library, or the adapter for a program; -1 for a race */
    bool confined;
    plugin_limits limits;
    plugin_settings *settings;
    char *settings_path; /* NULL if there is no NAME.conf */
    char name[NAME_MAX_LENGTH + 1];
    char *path;     /* NAME.so, or else the NAME.conf that says what to serve */
    char *data_dir; /* the original NAME.d */
    char *copy_dir; /* its copy, or NULL if there was none to make */
    char *room;     /* the folder that holds that copy, and goes when the version does */

    char sha256[SHA256_HEX_SIZE];   /* for clients: of a library's file, and otherwise `content` */
    char content[SHA256_HEX_SIZE];  /* of the settings and both copies */
    char identity[SHA256_HEX_SIZE]; /* also of where they came from, and of what is only linked */
    /* NULL until a worker has loaded it. It says what the plugin says of itself. */
    Puzzled__V1__PluginInfo *info;
} version;

version *version_new(const config *settings, const char *name, const char *path,
                     const char *data_dir);
/* Takes over the settings. */
void version_set_settings(version *self, const char *path, plugin_settings *settings);

/* Makes `room` in the work folder, and names `copy_dir`. Returns false with errno set. */
bool version_make_room(version *self, const char *work_folder);

version *version_hold(version *self);
/* NULL is allowed. */
void version_let_go(version *self);

/* Takes the description that a worker sent, unless the version has one already. */
bool version_describe(version *self, const char *packed, size_t size, error_text *why);
