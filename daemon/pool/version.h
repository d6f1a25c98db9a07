/* One version of one plugin: a copy of its library that nothing can change, and its settings. Its
 * workers share it. */
#pragma once

#include "base/config.h"
#include "base/name.h"
#include "jobs/wire.h"
#include "settings/settings.h"

enum { SHA256_HEX_SIZE = 65 };

typedef struct version {
    unsigned references;
    int fd;
    bool confined;
    bool tries_example; /* a worker solves the plugin's example before it introduces itself */
    plugin_limits limits;
    plugin_settings *settings;
    char *settings_path; /* NULL if there is no NAME.conf */
    char name[NAME_MAX_LENGTH + 1];
    char *path, *data_dir;          /* `path` is NAME.so, or NAME.conf for a program */
    char *copy_dir;                 /* for a program's copy of `data_dir`, or NULL */
    char sha256[SHA256_HEX_SIZE];   /* of that file */
    char identity[SHA256_HEX_SIZE]; /* a hash of all that it was made from, its data too */
    /* NULL until a worker has loaded it. It says what the plugin says of itself. */
    Puzzled__V1__PluginInfo *info;
} version;

/* These take over the descriptor and the settings. */
version *version_new(const char *name, const char *path, const char *data_dir, int fd);
void version_set_settings(version *self, const char *path, plugin_settings *settings);

/* Names the folder in which its trial is to copy NAME.d. It goes when the version does. */
void version_name_copy(version *self, const char *state_dir);
/* Call it at the start, for those that a killed daemon has left. */
void version_remove_copies(const char *state_dir);

version *version_hold(version *self);
/* NULL is allowed. */
void version_let_go(version *self);

/* Takes the description that a worker sent, unless the version has one already. */
bool version_describe(version *self, const char *packed, size_t size, error_text *why);
