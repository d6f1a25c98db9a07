/* What a new worker gets of the daemon's environment and of its folders, and what is kept from it.
 */
#pragma once

#include "pool/version.h"

/* Returns one block to free, as for execve. Its entries are the daemon's own. */
char **surroundings_environment(const plugin_settings *plugin);

typedef struct surroundings {
    char *home_dir;      /* the worker's own folder, which it makes; or NULL */
    char *cache_dir;     /* the same for its plugin */
    char *private_paths; /* one on each line */
} surroundings;

/* False, with errno set, if the plugin cannot do without a work folder and there is none. */
bool surroundings_init(surroundings *self, const config *settings, const version *plugin,
                       error_text *why);
/* Call it once the worker's processes are gone. It removes the worker's own folder. */
void surroundings_release(surroundings *self);
