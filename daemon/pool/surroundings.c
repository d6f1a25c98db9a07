#include "pool/surroundings.h"

#include "base/files.h"
#include "keys/key_file.h"
#include "pool/work_folder.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

/* The search paths, the locale and the time zone, and how `puzzlectl test-plugin` sets up a
 * sanitizer. */
#define PASSED_ON                                                                                  \
    "@(PATH|LD_LIBRARY_PATH|PYTHONPATH|CLASSPATH|NODE_PATH|PERL5LIB|RUBYLIB|LOCPATH|"              \
    "LANG|LANGUAGE|LC_+([A-Z])|TZ|TZDIR|LD_PRELOAD|ASAN_OPTIONS|UBSAN_OPTIONS|PUZZLED_TEST_*)"

static bool is_passed_on(const char *entry, const string_list *inherited)
{
    char *name = must(strndup(entry, strcspn(entry, "=")));
    bool is_passed =
        string_list_has(inherited, name) || fnmatch(PASSED_ON, name, FNM_EXTMATCH) == 0;
    free(name);
    return is_passed;
}

char **surroundings_environment(const plugin_settings *plugin)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **entries = must(calloc(count + 1, sizeof *entries)), **next = entries;
    for (size_t i = 0; i < count; i++)
        if (is_passed_on(environ[i], &plugin->inherit))
            *next++ = environ[i];
    return entries;
}

static char *list_private_paths(const config *settings, const char *work_dir)
{
    char key_file[PATH_MAX], *text = NULL;
    const char *paths[] = {work_dir, settings->state_dir, settings->authorized_keys,
                           settings->key_file ? key_file_secret_path(settings->key_file, key_file)
                                              : NULL};
    size_t size;
    FILE *lines = must(open_memstream(&text, &size));
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        if (paths[i])
            fprintf(lines, "%s\n", paths[i]);
    for (size_t i = 0; i < settings->plugin_folders.count; i++)
        fprintf(lines, "%s\n", settings->plugin_folders.items[i]);
    return must(fclose(lines) == 0 ? text : NULL);
}

bool surroundings_init(surroundings *self, const config *settings, const version *plugin,
                       error_text *why)
{
    static uint64_t serial;
    static bool has_warned;
    *self = (surroundings){0};
    const char *work_dir = work_folder(settings, why);
    if (!work_dir && settings_name_a_program(plugin->settings))
        return false;
    if (!work_dir && !has_warned) {
        log_warning("libraries serve without a folder to write in: %s", why->chars);
        has_warned = true;
    }
    const char *lasting_dir = settings->state_dir ? settings->state_dir : work_dir;
    if ((work_dir && asprintf(&self->home_dir, "%s/workers/%" PRIu64, work_dir, ++serial) < 0) ||
        (lasting_dir && asprintf(&self->cache_dir, "%s/cache/%s", lasting_dir, plugin->name) < 0))
        must(NULL);
    self->private_paths = list_private_paths(settings, work_dir);
    return true;
}

void surroundings_release(surroundings *self)
{
    if (self->home_dir)
        folder_remove(self->home_dir);
    free(self->home_dir);
    free(self->cache_dir);
    free(self->private_paths);
    *self = (surroundings){0};
}
