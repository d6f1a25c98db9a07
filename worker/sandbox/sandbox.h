/* Puts a worker into its sandbox, and under its monitor. */
#pragma once

#include "channel/channel.h"
#include "settings/settings.h"

/* `*cache_dir` becomes the folder that the plugin may write in, or NULL. After a failure, errno
 * tells a passing shortage from a lasting fault. */
bool sandbox_enter(const channel_terms *terms, const channel_plugin *plugin,
                   const plugin_settings *settings, const char **cache_dir, error_text *why);
