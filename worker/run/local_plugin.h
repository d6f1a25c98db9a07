/* Loads a plugin from its files as a worker would, but with no sandbox, for puzzled-run. */
#pragma once

#include "host/vtable.h"
#include "settings/settings.h"

/* The paths may be relative. */
typedef struct local_plugin {
    const char *file;          /* NAME.so, or the NAME.conf of a program */
    const char *settings_file; /* NULL: the NAME.conf beside `file`, if there is one */
    const char *state_dir;     /* or NULL */
} local_plugin;

/* Returns the settings, in which a limit that the file leaves out is 0 or out of reach; or NULL.
 * It may run the program again with `argv` (see environment.h), so read no input before it. */
const plugin_settings *local_plugin_prepare(const local_plugin *files, char **argv,
                                            error_text *why);

/* Loads the plugin that has been prepared. */
bool local_plugin_load(vtable *table, error_text *why);

/* Reads a file of up to `most` bytes, or standard input for "-", into a block to free. Returns NULL
 * with errno set. */
char *local_read_file(const char *path, size_t most, size_t *size);
