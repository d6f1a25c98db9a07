/* new-plugin: a folder with a working plugin, made from plugins/sdk/template. */
#include "commands.h"
#include "json.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLACEHOLDER "@NAME@"

enum { MAX_NAME = 63 };

extern const char template_source[], template_cmake_lists[];

static bool is_plugin_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    return length > 0 && length <= MAX_NAME && name[length] == '\0';
}

static bool write_template(const char *path, const char *text, const char *name)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return false;
    for (const char *gap; (gap = strstr(text, PLACEHOLDER)); text = gap + strlen(PLACEHOLDER))
        fprintf(file, "%.*s%s", (int)(gap - text), text, name);
    fputs(text, file);
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

static void announce(const char *name, const char *source, const char *cmake_lists, bool json)
{
    if (json) {
        json_t *line = json_outcome(PUZZLED_STATUS_OK, "");
        json_object_set_new(line, "files", allocated(json_pack("[s, s]", source, cmake_lists)));
        json_print(line);
        return;
    }
    fprintf(stderr,
            "wrote %s and %s. To build it and try it:\n"
            "  cd %s && cmake -B build && cmake --build build\n"
            "  puzzlectl test-plugin build/%s.so\n",
            source, cmake_lists, name, name);
}

exit_status command_new_plugin(const arguments *args)
{
    const char *name = args->operands.items[0];
    if (!is_plugin_name(name))
        return complain(EXIT_USAGE,
                        "'%s' cannot name a plugin; use 1 to %d lower-case letters, digits, '-' "
                        "and '_'",
                        name, MAX_NAME);
    if (mkdir(name, 0777) != 0)
        return errno == EEXIST
                   ? complain(EXIT_USAGE, "%s already exists; remove it, or choose another name",
                              name)
                   : complain(EXIT_USAGE, "cannot create %s: %s", name, strerror(errno));

    char source[MAX_NAME + MAX_NAME + sizeof "/.c"];
    char cmake_lists[MAX_NAME + sizeof "/CMakeLists.txt"];
    snprintf(source, sizeof source, "%s/%s.c", name, name);
    snprintf(cmake_lists, sizeof cmake_lists, "%s/CMakeLists.txt", name);
    if (write_template(source, template_source, name) &&
        write_template(cmake_lists, template_cmake_lists, name)) {
        announce(name, source, cmake_lists, args->given & FLAG_JSON);
        return EXIT_OK;
    }
    complain(EXIT_TROUBLE, "cannot write into %s: %s", name, strerror(errno));
    unlink(source);
    unlink(cmake_lists);
    rmdir(name);
    return EXIT_TROUBLE;
}
