/* Puts a worker into its sandbox, and under its monitor. */
#pragma once

#include "channel/channel.h"
#include "settings/settings.h"

typedef struct sandbox_folders {
    const char *data;         /* NAME.d, or the copy of it that a program runs in */
    const char *home, *cache; /* what it may write in, or NULL */
} sandbox_folders;

/* It fills in the folders but for `data`. After a failure, errno tells a passing shortage from a
 * lasting fault. */
bool sandbox_enter(const channel_terms *terms, const channel_plugin *plugin,
                   const plugin_settings *settings, sandbox_folders *folders, error_text *why);
