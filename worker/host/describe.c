#include "host/describe.h"

#include "channel/channel.h"
#include "puzzled/v1/puzzled.pb-c.h"

/* protobuf-c has no const strings, but packing only reads them. */
static char *or_empty(const char *string)
{
    return (char *)(string ? string : "");
}

static Puzzled__V1__FormatInfo **describe_formats(const vtable *table)
{
    static Puzzled__V1__FormatInfo infos[VTABLE_MAX_LIST], *list[VTABLE_MAX_LIST];
    for (size_t i = 0; i < table->format_count; i++) {
        const puzzled_format *format = &table->formats[i];
        Puzzled__V1__FormatInfo *info = list[i] = &infos[i];
        puzzled__v1__format_info__init(info);
        info->name = or_empty(format->name);
        info->help = or_empty(format->help);
        info->readable = (format->flags & PUZZLED_FORMAT_READ) != 0;
        info->writable = (format->flags & PUZZLED_FORMAT_WRITE) != 0;
        info->binary = (format->flags & PUZZLED_FORMAT_BINARY) != 0;
    }
    return list;
}

static Puzzled__V1__OptionInfo **describe_options(const vtable *table)
{
    static Puzzled__V1__OptionInfo infos[VTABLE_MAX_LIST], *list[VTABLE_MAX_LIST];
    for (size_t i = 0; i < table->option_count; i++) {
        const puzzled_option *option = &table->options[i];
        Puzzled__V1__OptionInfo *info = list[i] = &infos[i];
        puzzled__v1__option_info__init(info);
        info->name = or_empty(option->name);
        info->help = or_empty(option->help);
        info->default_value = or_empty(option->default_value);
    }
    return list;
}

size_t describe_plugin(const vtable *table, char *packed, error_text *why)
{
    const puzzled_plugin *plugin = &table->plugin;
    Puzzled__V1__PluginInfo info = PUZZLED__V1__PLUGIN_INFO__INIT;
    info.name = or_empty(plugin->name);
    info.version = or_empty(plugin->version);
    info.summary = or_empty(plugin->summary);
    info.abi_major = plugin->abi.major;
    info.abi_minor = plugin->abi.minor;
    info.n_formats = table->format_count;
    info.formats = describe_formats(table);
    info.n_options = table->option_count;
    info.options = describe_options(table);
    info.example = (ProtobufCBinaryData){vtable_example_size(plugin), (uint8_t *)plugin->example};
    info.example_format = or_empty(plugin->example_format);
    info.schema = or_empty(plugin->schema);
    info.can_check = plugin->check != NULL;
    info.can_generate = plugin->generate != NULL;

    if (puzzled__v1__plugin_info__get_packed_size(&info) > CHANNEL_MAX_DESCRIPTION) {
        error_text_set(why, "its texts, example and schema have more than 1 MiB; shorten them");
        return 0;
    }
    return puzzled__v1__plugin_info__pack(&info, (uint8_t *)packed);
}
