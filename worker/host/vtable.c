#include "host/vtable.h"

#include "base/name.h"
#include "channel/channel.h"

#include <string.h>

#define END_OF(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

static bool check_size(const char *type, uint32_t size, size_t least, error_text *why)
{
    return size >= least ||
           refuse(why,
                  "its %s is too short, with %u bytes where ABI %d has %zu; set .abi = "
                  "PUZZLED_ABI and rebuild it with puzzled/plugin.h",
                  type, size, PUZZLED_ABI_MAJOR, least);
}

static bool check_abi(const puzzled_abi *abi, error_text *why)
{
    if (abi->major == 0)
        return refuse(why,
                      "its ABI version is 0; start the puzzled_plugin with .abi = PUZZLED_ABI");
    if (abi->major != PUZZLED_ABI_MAJOR)
        return refuse(why,
                      "it was built for ABI %u.%u, and this host speaks ABI %d.%d; rebuild it with "
                      "this host's puzzled/plugin.h",
                      abi->major, abi->minor, PUZZLED_ABI_MAJOR, PUZZLED_ABI_MINOR);
    /* These are the last fields of ABI 1.0, and stay the measure when later ones follow. */
    return check_size("puzzled_plugin", abi->plugin_size, END_OF(puzzled_plugin, fini), why) &&
           check_size("puzzled_format", abi->format_size, END_OF(puzzled_format, help), why) &&
           check_size("puzzled_option", abi->option_size, END_OF(puzzled_option, help), why);
}

/* Fields that the plugin lacks become zero, and those that the host lacks are left behind. */
static void copy_struct(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
    memset(ours, 0, our_size);
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
}

/* Formats and options both start with their name. */
static const char *name_at(const void *list, size_t index, size_t size)
{
    return *(const char *const *)((const char *)list + index * size);
}

/* Returns the list's length, or one more than fits. */
static size_t copy_list(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
    size_t count = 0;
    for (; theirs && name_at(theirs, count, their_size); count++) {
        if (count == VTABLE_MAX_LIST)
            return count + 1;
        copy_struct((char *)ours + count * our_size, our_size,
                    (const char *)theirs + count * their_size, their_size);
    }
    return count;
}

static bool check_names(const void *list, size_t count, size_t size, const char *kind,
                        error_text *why)
{
    if (count > VTABLE_MAX_LIST)
        return refuse(why, "it lists more than %d %ss; end the list with {NULL}", VTABLE_MAX_LIST,
                      kind);
    for (size_t i = 0; i < count; i++) {
        const char *name = name_at(list, i, size);
        if (!name_is_valid(name))
            return refuse(why, "it has a %s named \"%.100s\"; use " NAME_RULE, kind, name);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(name, name_at(list, earlier, size)) == 0)
                return refuse(why, "it lists the %s \"%s\" twice; remove one", kind, name);
    }
    return true;
}

static bool check_fields(const vtable *self, const char *name, error_text *why)
{
    const puzzled_plugin *plugin = &self->plugin;
    if (!plugin->name)
        return refuse(why, "it has no name; set .name = \"%s\"", name);
    if (strcmp(plugin->name, name) != 0)
        return refuse(why,
                      "it calls itself \"%.100s\", but its file is %s.so; set .name = \"%s\" or "
                      "rename the file",
                      plugin->name, name, name);
    if (!plugin->version || !*plugin->version || strlen(plugin->version) > NAME_MAX_LENGTH)
        return refuse(why, "it needs a version of 1 to %d bytes; set .version, say to \"1.0\"",
                      NAME_MAX_LENGTH);
    if (!plugin->solve)
        return refuse(why, "it has no solve function; set .solve");
    if (vtable_example_size(plugin) > CHANNEL_MAX_DESCRIPTION)
        return refuse(why, "its texts, example and schema have more than 1 MiB; shorten them");
    return check_names(self->formats, self->format_count, sizeof *self->formats, "format", why) &&
           check_names(self->options, self->option_count, sizeof *self->options, "option", why);
}

size_t vtable_example_size(const puzzled_plugin *plugin)
{
    if (!plugin->example)
        return 0;
    return plugin->example_size ? plugin->example_size : strlen(plugin->example);
}

const puzzled_format *vtable_format(const vtable *self, const char *name, uint32_t flag)
{
    for (size_t i = 0; i < self->format_count; i++)
        if (self->formats[i].flags & flag && name_equals(self->formats[i].name, name))
            return &self->formats[i];
    return NULL;
}

void vtable_reset_defaults(vtable *self)
{
    self->option_count = copy_list(self->options, sizeof *self->options, self->plugin.options,
                                   self->plugin.abi.option_size);
}

bool vtable_adopt(vtable *self, const puzzled_plugin *theirs, const char *name, bool renames,
                  error_text *why)
{
    if (!theirs)
        return refuse(why, "puzzled_plugin_entry returned NULL; return a static puzzled_plugin");
    if (!check_abi(&theirs->abi, why))
        return false;

    const puzzled_abi *abi = &theirs->abi;
    copy_struct(&self->plugin, sizeof self->plugin, theirs, abi->plugin_size);
    if (renames)
        self->plugin.name = name;
    self->format_count =
        copy_list(self->formats, sizeof *self->formats, theirs->formats, abi->format_size);
    vtable_reset_defaults(self);
    return check_fields(self, name, why);
}

size_t vtable_find_option(const vtable *self, const char *name)
{
    size_t i = 0;
    while (i < self->option_count && !name_equals(self->options[i].name, name))
        i++;
    return i;
}

bool vtable_refuse_option(const vtable *self, const char *name, error_text *why)
{
    error_text_set(why, "%s has no option \"%.100s\"; it has %s", self->plugin.name, name,
                   self->option_count ? "" : "none");
    for (size_t i = 0; i < self->option_count; i++)
        error_text_append(why, "%s%s", i ? ", " : "", self->options[i].name);
    return false;
}

bool vtable_set_defaults(vtable *self, const setting_pairs *defaults, error_text *why)
{
    for (size_t i = 0; i < defaults->count; i++) {
        const setting_pair *given = &defaults->items[i];
        size_t found = vtable_find_option(self, given->name);
        if (found == self->option_count) {
            error_text choices;
            vtable_refuse_option(self, given->name, &choices);
            return refuse(why, "%s.conf, line %u: %s", self->plugin.name, given->line,
                          choices.chars);
        }
        self->options[found].default_value = given->value;
    }
    return true;
}
