/* plugins and schema. */
#include "plugins.h"

#include "commands.h"
#include "json.h"
#include "report.h"
#include "rows.h"

#include <stdlib.h>
#include <string.h>

typedef Puzzled__V1__ListPluginsReply listing;
typedef Puzzled__V1__PluginInfo plugin_info;

static void print_heading(const plugin_info *plugin)
{
    console_line(stdout, "%s %s%s%s", plugin->name, plugin->version, *plugin->summary ? ": " : "",
                 plugin->summary);
    console_line(stdout, "  file    %s", plugin->file);
    console_line(stdout, "  sha256  %s", plugin->sha256);
    console_line(stdout, "  ABI     %u.%u%s", plugin->abi_major, plugin->abi_minor,
                 plugin->confined ? "" : ", unconfined");
}

static void print_unused(const Puzzled__V1__UnusedFile *unused)
{
    char *state = enum_name(&puzzled__v1__file_state__descriptor, (int)unused->state);
    console_line(stdout, "%s: %s", state, unused->file);
    console_line(stdout, "  %s", unused->reason);
    free(state);
}

void plugins_print_listing(const listing *all, bool json)
{
    if (json) {
        json_print_message(&all->base);
        return;
    }
    for (size_t i = 0; i < all->n_plugins; i++)
        print_heading(all->plugins[i]);
    for (size_t i = 0; i < all->n_unused_files; i++)
        print_unused(all->unused_files[i]);
    if (all->n_plugins == 0)
        complain(EXIT_OK, "the daemon has no plugins");
}

static void print_formats(const plugin_info *plugin)
{
    if (plugin->n_formats > 0)
        puts("\nFormats (read with --format, write with --to):");
    for (size_t i = 0; i < plugin->n_formats; i++) {
        const Puzzled__V1__FormatInfo *format = plugin->formats[i];
        console_line(stdout, "  %-10s %-4s %-5s  %s%s", format->name,
                     format->readable ? "read" : "", format->writable ? "write" : "", format->help,
                     format->binary ? " (binary)" : "");
    }
}

static void print_options(const plugin_info *plugin)
{
    if (plugin->n_options > 0)
        puts("\nOptions (set with -o KEY=VALUE):");
    for (size_t i = 0; i < plugin->n_options; i++) {
        const Puzzled__V1__OptionInfo *option = plugin->options[i];
        if (*option->default_value)
            console_line(stdout, "  %-10s %s (default: %s)", option->name, option->help,
                         option->default_value);
        else
            console_line(stdout, "  %-10s %s", option->name, option->help);
    }
}

static void print_settings(const Puzzled__V1__PluginSettings *settings)
{
    if (!settings)
        return;
    putchar('\n');
    if (*settings->file)
        console_line(stdout, "Settings (from %s and the daemon's flags):", settings->file);
    else
        puts("Settings (from the daemon's flags):");
    print_text("command", settings->command);
    print_bytes("memory", settings->memory_bytes);
    print_count("workers", settings->workers);
    print_count("warm", settings->warm);
    print_seconds("timeout", settings->timeout_ms);
    print_seconds("max_timeout", settings->max_timeout_ms);
    print_seconds("load_timeout", settings->load_timeout_ms);
    if (settings->stack_bytes > 0)
        print_bytes("stack", settings->stack_bytes);
    print_words("environment", settings->environment_names, settings->n_environment_names);
}

static void print_example(const plugin_info *plugin)
{
    const ProtobufCBinaryData *example = &plugin->example;
    if (example->len == 0)
        return;
    putchar('\n');
    if (*plugin->example_format)
        console_line(stdout, "Example (--format %s):", plugin->example_format);
    else
        puts("Example:");
    console_write(stdout, (const char *)example->data, example->len);
    if (example->data[example->len - 1] != '\n')
        putchar('\n');
}

static exit_status show_manual(const plugin_info *plugin, bool json)
{
    if (json) {
        json_print_message(&plugin->base);
        return EXIT_OK;
    }
    print_heading(plugin);
    printf("  calls   solve%s%s\n", plugin->can_check ? ", check" : "",
           plugin->can_generate ? ", generate" : "");
    print_formats(plugin);
    print_options(plugin);
    print_settings(plugin->settings);
    print_example(plugin);
    return EXIT_OK;
}

static exit_status show_schema(const plugin_info *plugin, bool json)
{
    if (!*plugin->schema)
        return report_failure(PUZZLED_STATUS_UNSUPPORTED, "this plugin has no schema", json);
    if (!json)
        return report_data(plugin->schema, strlen(plugin->schema), false);
    json_t *line = json_outcome(PUZZLED_STATUS_OK, "");
    json_object_set_new(line, "schema", json_text(plugin->schema));
    json_print(line);
    return EXIT_OK;
}

static exit_status report_unknown(const listing *all, const char *name, bool json)
{
    char *message = NULL;
    size_t size;
    FILE *stream = allocated(open_memstream(&message, &size));
    fprintf(stream, "no plugin is named '%s'", name);
    for (size_t i = 0; i < all->n_plugins; i++)
        fprintf(stream, "%s%s", i == 0 ? "; the daemon has " : ", ", all->plugins[i]->name);
    for (size_t i = 0; i < all->n_unused_files; i++)
        if (strcmp(all->unused_files[i]->plugin, name) == 0)
            fprintf(stream, "; %s does not serve: %s", all->unused_files[i]->file,
                    all->unused_files[i]->reason);
    fclose(stream);
    exit_status status = report_failure(PUZZLED_STATUS_UNKNOWN_PLUGIN, allocated(message), json);
    free(message);
    return status;
}

static const plugin_info *find(const listing *all, const char *name)
{
    for (size_t i = 0; i < all->n_plugins; i++)
        if (strcmp(all->plugins[i]->name, name) == 0)
            return all->plugins[i];
    return NULL;
}

exit_status plugins_show_heading(const listing *all, const char *name, bool json)
{
    const plugin_info *plugin = find(all, name);
    if (!plugin)
        return report_unknown(all, name, json);
    if (json)
        json_print_message(&plugin->base);
    else
        print_heading(plugin);
    return EXIT_OK;
}

/* Shows the plugin with this name, or for NULL the whole list. */
static exit_status show(session *daemon, const char *name,
                        exit_status (*show_one)(const plugin_info *plugin, bool json))
{
    exit_status status;
    listing *all = session_ask(daemon, PUZZLED_CLIENT_LIST_PLUGINS,
                               &puzzled__v1__list_plugins_reply__descriptor, &status);
    if (!all)
        return status;
    const plugin_info *plugin = name ? find(all, name) : NULL;
    if (plugin)
        status = show_one(plugin, daemon->json);
    else if (name)
        status = report_unknown(all, name, daemon->json);
    else
        plugins_print_listing(all, daemon->json);
    protobuf_c_message_free_unpacked(&all->base, NULL);
    return status;
}

exit_status command_plugins(session *daemon, const arguments *args)
{
    return show(daemon, args->operands.count ? args->operands.items[0] : NULL, show_manual);
}

exit_status command_schema(session *daemon, const arguments *args)
{
    return show(daemon, args->operands.items[0], show_schema);
}
