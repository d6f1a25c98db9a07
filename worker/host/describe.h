#pragma once

#include "host/vtable.h"

/* Packs the plugin's description as a PluginInfo message into CHANNEL_MAX_DESCRIPTION bytes, and
 * returns its size. Returns 0 if it does not fit. */
size_t describe_plugin(const vtable *table, char *packed, error_text *why);
