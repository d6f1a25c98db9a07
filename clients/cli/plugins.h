/* Shows what a daemon has said of its plugins. */
#pragma once

#include "console.h"
#include "puzzled/v1/puzzled.pb-c.h"

#include <stdbool.h>

void plugins_print_listing(const Puzzled__V1__ListPluginsReply *all, bool json);

/* Prints which version of a plugin serves, or reports that none does. */
exit_status plugins_show_heading(const Puzzled__V1__ListPluginsReply *all, const char *name,
                                 bool json);
