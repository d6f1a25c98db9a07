/* Loads a plugin's library into this process. */
#pragma once

#include "channel/channel.h"
#include "host/vtable.h"
#include "settings/adapter.h"

/* What this points to must outlive the plugin. */
typedef struct loader_request {
    const char *path; /* of the library, with a slash in it */
    const char *name, *data_dir;
    const char *cache_dir; /* or NULL */
    const plugin_settings *settings;
    channel *shared; /* follows the stages, in case the plugin's code does not return; or NULL */
    adapter_link adapter;
} loader_request;

/* Opens the library, and runs the plugin's init. */
bool loader_load(vtable *table, loader_request *request, error_text *why);
