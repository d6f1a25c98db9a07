#include "run/local_plugin.h"

#include "base/alloc.h"
#include "base/name.h"
#include "host/loader.h"
#include "sandbox/confine.h"
#include "sandbox/environment.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

/* They live as long as the plugin. */
static struct {
    char name[NAME_MAX_LENGTH + 1];
    char library[PATH_MAX], settings[PATH_MAX], data_dir[PATH_MAX], state_dir[PATH_MAX];
} paths;
static loader_request request = {
    .path = paths.library, .name = paths.name, .data_dir = paths.data_dir};

char *local_read_file(const char *path, size_t most, size_t *size)
{
    FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!in)
        return NULL;
    char *content = NULL, block[BUFSIZ];
    FILE *out = must(open_memstream(&content, size));
    size_t total = 0;
    for (size_t count; total <= most && (count = fread(block, 1, sizeof block, in)) > 0;) {
        fwrite(block, 1, count, out);
        total += count;
    }
    int error = ferror(in) ? errno : total > most ? EFBIG : 0;
    if (fclose(out) != 0 || *size != total)
        error = ENOMEM;
    fclose(in);
    if (!error)
        return content;
    free(content);
    errno = error;
    return NULL;
}

/* Links are not followed: NAME.d lies beside a link, not beside its target. */
static bool make_absolute(char path[PATH_MAX], const char *start, size_t length, const char *ending)
{
    char here[PATH_MAX] = "";
    return (*start == '/' || getcwd(here, sizeof here)) &&
           snprintf(path, PATH_MAX, "%s%s%.*s%s", here, *start == '/' ? "" : "/", (int)length,
                    start, ending) < PATH_MAX;
}

static bool find_paths(const local_plugin *files, error_text *why)
{
    const char *file = files->file, *slash = strrchr(file, '/'), *base = slash ? slash + 1 : file;
    const char *ending = base + strcspn(base, "."), *state = files->state_dir;
    size_t stem = (size_t)(ending - file);
    snprintf(paths.name, sizeof paths.name, "%.*s", (int)(ending - base), base);
    if (!name_is_valid(paths.name) || ending - base > NAME_MAX_LENGTH ||
        (strcmp(ending, ".so") != 0 && strcmp(ending, ".conf") != 0))
        return refuse(why, "%s: a plugin's file is NAME.so or NAME.conf, where NAME is " NAME_RULE,
                      file);
    return (make_absolute(paths.library, file, stem, ".so") &&
            make_absolute(paths.settings, file, stem, ".conf") &&
            make_absolute(paths.data_dir, file, stem, ".d") &&
            (!state || make_absolute(paths.state_dir, state, strlen(state), ""))) ||
           refuse(why, "%s: cannot make its path absolute", file);
}

static plugin_settings *read_settings(const char *path, bool may_be_missing, error_text *why)
{
    const plugin_limits none = {.memory = UINT64_MAX,
                                .workers = 1,
                                .max_timeout = NEVER,
                                .checkpoint_interval = PLUGIN_DEFAULT_LIMITS.checkpoint_interval};
    size_t size = 0;
    char *text = local_read_file(path, SETTINGS_MAX_SIZE, &size);
    if (!text && !(may_be_missing && errno == ENOENT)) {
        error_text_set(why, "%s: %s", path, strerror(errno));
        return NULL;
    }
    error_text mistake;
    plugin_settings *settings = settings_parse(text, size, &none, &mistake);
    if (!settings)
        error_text_set(why, "%s: %s", path, mistake.chars);
    free(text);
    return settings;
}

/* `folder` is inside the installation that this program belongs to. */
static bool use_installed(const char *folder, const char *file, error_text *why)
{
    char program[PATH_MAX];
    return (realpath("/proc/self/exe", program) &&
            snprintf(paths.library, PATH_MAX, "%s/%s/%s", dirname(dirname(program)), folder, file) <
                PATH_MAX) ||
           refuse(why, "cannot find this program's own file through /proc");
}

/* As in a daemon, a library that the settings name lies beside them or among the bundled ones. */
static bool choose_library(const plugin_settings *settings, error_text *why)
{
    if (settings_name_a_race(settings))
        return refuse(why, "a race needs a daemon; use puzzlectl --local");
    if (settings_name_a_program(settings))
        return use_installed(PUZZLED_PRIVATE_DIR, "program.so", why);
    const char *file = settings->library;
    if (!file)
        return true;
    int folder_length = *file == '/' ? 0 : (int)(strrchr(paths.settings, '/') + 1 - paths.settings);
    snprintf(paths.library, PATH_MAX, "%.*s%s", folder_length, paths.settings, file);
    return strchr(file, '/') || access(paths.library, F_OK) == 0 ||
           use_installed(PUZZLED_PLUGIN_DIR, file, why);
}

const plugin_settings *local_plugin_prepare(const local_plugin *files, char **argv, error_text *why)
{
    if (!find_paths(files, why))
        return NULL;
    const char *named = fnmatch("*.conf", files->file, 0) == 0 ? files->file : files->settings_file;
    const plugin_settings *settings = read_settings(named ? named : paths.settings, !named, why);
    request.settings = settings;
    if (!settings || !choose_library(settings, why))
        return NULL;

    error_text fault;
    if (environment_enter(settings, paths.data_dir, argv, &fault))
        return settings;
    error_text_set(why, "%s: %s", files->file, fault.chars);
    return NULL;
}

bool local_plugin_load(vtable *table, error_text *why)
{
    if (*paths.state_dir) {
        static char cache[sizeof paths.state_dir + sizeof "/cache/" + sizeof paths.name];
        snprintf(cache, sizeof cache, "%s/cache/%s", paths.state_dir, paths.name);
        if (!environment_make_folder(paths.state_dir, why) || !environment_make_folder(cache, why))
            return false;
        request.cache_dir = cache;
    }
    return confine_memory(request.settings->limits.memory, why) &&
           loader_load(table, &request, why);
}
