/* new-plugin: a folder with a working plugin, made from sdk/template. */
#include "commands.h"
#include "json.h"
#include "output_dir.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define PLACEHOLDER "@NAME@"

enum { MAX_NAME = 63, MAX_ENTRIES = 5 };

extern const char template_source[], template_cmake_lists[], template_settings[], template_script[],
    template_resident_settings[], template_resident_script[];

/* Every string may hold the placeholder. */
typedef struct template
{
    struct entry {
        const char *path;
        const char *text; /* NULL for a folder */
    } entries[MAX_ENTRIES + 1];
    const char *next_steps;
}
template;

static const template library = {
    {{"@NAME@"},
     {"@NAME@/@NAME@.c", template_source},
     {"@NAME@/CMakeLists.txt", template_cmake_lists}},
    "To build it and try it:\n"
    "  cd @NAME@ && cmake -B build && cmake --build build\n"
    "  puzzlectl test-plugin build/@NAME@.so\n",
};

#define PROGRAM_STEPS                                                                              \
    "To try it, and then to have a daemon serve it:\n"                                             \
    "  puzzlectl test-plugin @NAME@/@NAME@.conf\n"                                                 \
    "  cp -r @NAME@/@NAME@.d @NAME@/@NAME@.conf PLUGIN-FOLDER\n"

static const template program = {
    {{"@NAME@"},
     {"@NAME@/@NAME@.conf", template_settings},
     {"@NAME@/@NAME@.d"},
     {"@NAME@/@NAME@.d/solver.sh", template_script},
     {"@NAME@/@NAME@.d/example.txt", "91\n"}},
    PROGRAM_STEPS,
};

static const template resident = {
    {{"@NAME@"},
     {"@NAME@/@NAME@.conf", template_resident_settings},
     {"@NAME@/@NAME@.d"},
     {"@NAME@/@NAME@.d/solver.py", template_resident_script},
     {"@NAME@/@NAME@.d/example.txt", "91\n"}},
    PROGRAM_STEPS,
};

static bool is_plugin_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    return length > 0 && length <= MAX_NAME && name[length] == '\0';
}

/* The text with the name for each placeholder, for the caller to free. */
static char *fill_in(const char *text, const char *name)
{
    char *filled;
    size_t size;
    FILE *stream = allocated(open_memstream(&filled, &size));
    for (const char *gap; (gap = strstr(text, PLACEHOLDER)); text = gap + strlen(PLACEHOLDER))
        fprintf(stream, "%.*s%s", (int)(gap - text), text, name);
    fputs(text, stream);
    fclose(stream);
    return allocated(filled);
}

static bool create(const char *path, const char *text, const char *name)
{
    if (!text)
        return mkdir(path, 0777) == 0;
    char *filled = fill_in(text, name);
    bool written = write_whole_file(path, "wxe", filled, strlen(filled));
    free(filled);
    return written;
}

static void announce(const template *chosen, char *const *paths, const char *name, bool json)
{
    json_t *files = allocated(json_array());
    for (size_t i = 0; paths[i]; i++) {
        if (!chosen->entries[i].text)
            continue;
        json_array_append_new(files, json_text(paths[i]));
        if (!json)
            fprintf(stderr, "wrote %s\n", paths[i]);
    }
    if (json) {
        json_t *line = json_outcome(PUZZLED_STATUS_OK, "");
        json_object_set(line, "files", files);
        json_print(line);
    } else {
        char *steps = fill_in(chosen->next_steps, name);
        fputs(steps, stderr);
        free(steps);
    }
    json_decref(files);
}

/* Creates all of the paths, or none. */
static exit_status create_all(const template *chosen, char *const *paths, const char *name)
{
    size_t made = 0;
    while (paths[made] && create(paths[made], chosen->entries[made].text, name))
        made++;
    if (!paths[made])
        return EXIT_OK;
    if (errno == EEXIST)
        complain(EXIT_USAGE, "%s already exists; remove it, or choose another name", paths[made]);
    else
        complain(EXIT_USAGE, "cannot create %s: %s", paths[made], strerror(errno));
    exit_status status = made == 0 ? EXIT_USAGE : EXIT_TROUBLE;
    while (made > 0)
        remove(paths[--made]);
    return status;
}

exit_status command_new_plugin(const arguments *args)
{
    const char *name = args->operands.items[0];
    if (!is_plugin_name(name))
        return complain(EXIT_USAGE,
                        "'%s' cannot name a plugin; use 1 to %d lower-case letters, digits, '-' "
                        "and '_'",
                        name, MAX_NAME);

    const template *chosen = args->given & FLAG_RESIDENT  ? &resident
                             : args->given & FLAG_PROGRAM ? &program
                                                          : &library;
    char *paths[MAX_ENTRIES + 1] = {0};
    for (size_t i = 0; chosen->entries[i].path; i++)
        paths[i] = fill_in(chosen->entries[i].path, name);
    exit_status status = create_all(chosen, paths, name);
    if (status == EXIT_OK)
        announce(chosen, paths, name, args->given & FLAG_JSON);
    for (size_t i = 0; paths[i]; i++)
        free(paths[i]);
    return status;
}
