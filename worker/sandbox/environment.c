#include "sandbox/environment.h"

#include "base/alloc.h"
#include "base/amount.h"

#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESTARTED "PUZZLED_RESTARTED"

enum { THREAD_STACK = 8 << 20 };

static bool set_stack(uint64_t bytes, error_text *why)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = bytes;
    return setrlimit(RLIMIT_STACK, &limit) == 0 ||
           refuse(why, "its stack of %s is more than the %s that the system allows (ulimit -Hs)",
                  format_bytes(bytes).chars, format_bytes(limit.rlim_max).chars);
}

/* glibc would give every thread a stack as large as the first one's, and each counts as memory. */
static void keep_thread_stacks_small(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

/* Returns whether there is a NAME.d/lib. */
static bool add_libraries(const char *data_dir)
{
    char *folder = join_path(data_dir, "lib"), *path = NULL;
    const char *others = getenv("LD_LIBRARY_PATH");
    bool exists = access(folder, F_OK) == 0;
    if (others && *others && asprintf(&path, "%s:%s", folder, others) < 0)
        must(NULL);
    if (exists)
        setenv("LD_LIBRARY_PATH", path ? path : folder, true);
    free(path);
    free(folder);
    return exists;
}

static bool restart(char **argv, error_text *why)
{
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "vgpreload"))
        warnx("starting again in the plugin's environment; valgrind needs --trace-children=yes");
    char *program = realpath("/proc/self/exe", NULL);
    if (program && setenv(RESTARTED, "1", true) == 0)
        execv(program, argv);
    error_text_set(why, "cannot start again in its environment: %s", strerror(errno));
    free(program);
    return false;
}

bool environment_enter(const plugin_settings *settings, const char *data_dir, char **argv,
                       error_text *why)
{
    uint64_t stack = settings->limits.stack;
    if (getenv(RESTARTED)) {
        unsetenv(RESTARTED);
        if (stack > 0)
            keep_thread_stacks_small();
        return true;
    }

    const setting_pairs *variables = &settings->environment;
    for (size_t i = 0; i < variables->count; i++)
        if (setenv(variables->items[i].name, variables->items[i].value, true) != 0)
            return refuse(why, "cannot set %s: %s", variables->items[i].name, strerror(errno));
    bool has_libraries = add_libraries(data_dir);
    if (stack > 0 && !set_stack(stack, why))
        return false;
    bool has_changed = variables->count > 0 || has_libraries || stack > 0;
    return !has_changed || settings_name_a_program(settings) || restart(argv, why);
}

bool environment_make_folder(const char *path, error_text *why)
{
    char *parent = must(strdup(path));
    mkdir(dirname(parent), 0700);
    free(parent);
    return mkdir(path, 0700) == 0 || errno == EEXIST ||
           refuse(why, "cannot make %s: %s", path, strerror(errno));
}
