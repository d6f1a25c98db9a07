/* A plugin's vtable, checked and brought to this host's layout, whichever minor version of
 * plugin.h the plugin was compiled with. */
#pragma once

#include "settings/settings.h"

#include <puzzled/plugin.h>

enum { VTABLE_MAX_LIST = 256 };

typedef struct vtable {
    puzzled_plugin plugin; /* use the lists below in place of its own */
    puzzled_format formats[VTABLE_MAX_LIST];
    puzzled_option options[VTABLE_MAX_LIST];
    size_t format_count, option_count;
} vtable;

size_t vtable_example_size(const puzzled_plugin *plugin);

/* NULL unless the plugin lists such a format with that flag. */
const puzzled_format *vtable_format(const vtable *self, const char *name, uint32_t flag);

/* The plugin must call itself `name`, or with `renames` is given that name, which must outlive the
 * table. `why` tells the author what to mend. */
bool vtable_adopt(vtable *self, const puzzled_plugin *theirs, const char *name, bool renames,
                  error_text *why);

/* Replaces the options' default values with those of NAME.conf, which must outlive the table. */
bool vtable_set_defaults(vtable *self, const setting_pairs *defaults, error_text *why);

/* Brings back the plugin's own. */
void vtable_reset_defaults(vtable *self);

/* The option's place in the list, or option_count if there is no such option. */
size_t vtable_find_option(const vtable *self, const char *name);

/* Says that there is no such option, and which ones there are. Returns false. */
bool vtable_refuse_option(const vtable *self, const char *name, error_text *why);
