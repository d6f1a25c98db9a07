/* One version of one plugin: a copy of its file that nothing can change. Its workers share it. */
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
    plugin_settings *settings; /* NULL if there is no NAME.conf */
    char *settings_path;       /* likewise */
    char name[NAME_MAX_LENGTH + 1];
    char sha256[SHA256_HEX_SIZE];
    char *path, *data_dir;
    /* NULL until a worker has loaded it. It says what the plugin says of itself. */
    Puzzled__V1__PluginInfo *info;
} version;

/* Takes over the descriptor. `path` ends with ".so". */
version *version_new(const char *name, const char *path, int fd, const char *sha256, bool confined);
version *version_hold(version *self);
/* NULL is allowed. */
void version_let_go(version *self);

/* Takes the description that a worker sent, unless the version has one already. */
bool version_describe(version *self, const char *packed, size_t size, error_text *why);
