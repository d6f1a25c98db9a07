/* The daemon's files that a confined plugin may not read. Landlock has rules that allow and none
 * that deny, so a secret is kept by allowing everything that lies beside the path to it. */
#pragma once

#include "base/string_list.h"
#include "channel/channel.h"

/* Their paths, free of links. There are none without a state folder. */
string_list secrets_list(const channel_plugin *plugin);

/* Calls `allow` for files and folders that cover all there is now, but for the secrets. Returns
 * false, with errno set, if that fails for a cause that may pass. */
bool secrets_allow_the_rest(const string_list *secrets, bool (*allow)(void *, const char *path),
                            void *context);
