/* Loads a plugin's library into this process. */
#pragma once

#include "channel/channel.h"
#include "worker/vtable.h"

/* Opens `path`, which must contain a slash, and runs the plugin's init. `stage` follows along, in
 * case the plugin's code does not return. `data_dir` must outlive the plugin. */
bool loader_load(vtable *table, const char *path, const char *name, const char *data_dir,
                 _Atomic uint32_t *stage, error_text *why);
