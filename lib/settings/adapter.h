/* The private seam between a host and the bundled adapter that serves a program as a plugin. */
#pragma once

#include "settings/settings.h"

#include <puzzled/plugin.h>

/* If the settings name a program, the host calls this before puzzled_plugin_entry, which must then
 * describe a plugin called `name`. The arguments live as long as the process. False refuses the
 * plugin. */
PUZZLED_EXPORT bool puzzled_program_configure(const char *name, const char *data_dir,
                                              const plugin_settings *settings, error_text *why);

/* The name of the memfds that hold a program's input, which does not count as its memory. */
#define ADAPTER_INPUT_NAME "puzzled-input"
