/* What a plugin needs to read: the system's software, the installations that its programs belong
 * to, and what its settings name. docs/sandbox.md describes this for authors. */
#pragma once

#include "channel/channel.h"
#include "sandbox/allow_list.h"
#include "settings/settings.h"

/* Call it in the plugin's environment. `data_dir` is its NAME.d, or the copy that it runs in. */
bool needs_list(allow_list *list, const channel_plugin *plugin, const plugin_settings *settings,
                const char *data_dir, error_text *why);

/* Landlock allows a file, and not its name. This tells whether one that the settings name has been
 * replaced since needs_list, so that only a new worker can read it. */
bool needs_have_changed(void);
