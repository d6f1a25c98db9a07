/* recipe: ready settings for known solvers, which are files below the installation's prefix. */
#include "base/files.h"
#include "commands.h"
#include "input.h"
#include "json.h"
#include "settings/settings.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>

#define ENDING ".conf"

static exit_status print_recipe(const char *folder, const char *file, bool is_whole, bool json)
{
    char *path = join_path(folder, file);
    input text = {0};
    int error = input_read(&text, path, SETTINGS_MAX_SIZE);
    error_text why;
    error_text_set(&why, "%s", strerror(error));
    plugin_settings *settings =
        error ? NULL : settings_parse(text.data, text.size, &PLUGIN_DEFAULT_LIMITS, &why);
    exit_status status = settings ? EXIT_OK : complain(EXIT_TROUBLE, "%s: %s", path, why.chars);
    char *name = allocated(strndup(file, strlen(file) - strlen(ENDING)));
    const char *summary = settings && settings->program.summary ? settings->program.summary : "";
    if (settings && json) {
        json_t *line = json_outcome(PUZZLED_STATUS_OK, "");
        json_object_set_new(line, "name", json_text(name));
        json_object_set_new(line, "summary", json_text(summary));
        json_object_set_new(line, "settings", json_text(settings->text));
        json_print(line);
    } else if (settings && is_whole) {
        fputs(settings->text, stdout);
    } else if (settings) {
        printf("%-14s %s\n", name, summary);
    }
    settings_destroy(settings);
    free(name);
    free(text.data);
    free(path);
    return status;
}

/* Whether the file is that recipe, or with NULL any. */
static bool is_recipe(const char *file, const char *name)
{
    const char *ending = strrchr(file, '.');
    return ending && strcmp(ending, ENDING) == 0 &&
           (!name || (file + strlen(name) == ending && strncmp(file, name, strlen(name)) == 0));
}

exit_status command_recipe(const arguments *args)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return complain(EXIT_TROUBLE, "cannot find the recipes: /proc/self/exe: %s",
                        strerror(errno));
    char *folder = join_path(dirname(dirname(program)), "share/puzzled/recipes");
    const char *name = args->operands.count > 0 ? args->operands.items[0] : NULL;
    string_list files = {0};
    folder_list(folder, &files);

    exit_status status = EXIT_OK;
    size_t found = 0;
    for (size_t i = 0; status == EXIT_OK && i < files.count; i++) {
        if (is_recipe(files.items[i], name)) {
            status = print_recipe(folder, files.items[i], name != NULL, args->given & FLAG_JSON);
            found++;
        }
    }
    if (files.count == 0)
        status =
            complain(EXIT_TROUBLE, "there are no recipes in %s; install puzzled again", folder);
    else if (found == 0)
        status = complain(EXIT_USAGE, "there is no recipe '%s'; `puzzlectl recipe` lists them",
                          name ? name : "");
    string_list_release(&files);
    free(folder);
    return status;
}
