/* What clients are told about the plugins. */
#pragma once

#include "registry/registry.h"

/* The listing borrows from the registry, so use it before the loop turns. */
Puzzled__V1__ListPluginsReply *listing_new(const registry *plugins);
void listing_destroy(Puzzled__V1__ListPluginsReply *self);

/* Says why no plugin of this name takes jobs, and which ones do. The status is BUSY if a shortage
 * may be the cause, so that clients try again, and otherwise UNKNOWN_PLUGIN. */
wire_status listing_explain_absence(const registry *plugins, const char *name, error_text *why);
