/* The surroundings that a plugin's settings ask for, in a worker and in puzzled-run alike. */
#pragma once

#include "settings/settings.h"

/* Sets the variables of [environment], the library path for NAME.d/lib, and the stack's size. A
 * process takes these in only when it starts, so for a library plugin that changes any of them this
 * runs the program again with `argv`, and returns from the same call there. */
bool environment_enter(const plugin_settings *settings, const char *data_dir, char **argv,
                       error_text *why);

/* Makes a private folder and its parent, unless they are there. */
bool environment_make_folder(const char *path, error_text *why);
