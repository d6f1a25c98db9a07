#include "sandbox/sandbox.h"

#include "channel/monitor_link.h"
#include "sandbox/confine.h"
#include "sandbox/environment.h"
#include "sandbox/filter.h"
#include "sandbox/needs.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

/* When the whole machine is short of memory, the kernel should pick this process, not the daemon.
 */
static void volunteer_for_oom_killer(void)
{
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("500", score);
        fclose(score);
    }
}

/* It takes over `fd`. A listener must not stay here, or the plugin could allow its own calls. */
static bool tell_monitor(const worker_hello *hello, int fd, error_text *why)
{
    bool was_heard = monitor_link_tell(hello, sizeof *hello, fd, -1);
    if (fd >= 0)
        close(fd);
    errno = EAGAIN;
    return was_heard || refuse(why, "the worker's monitor did not start");
}

static bool limit_files(const channel_plugin *plugin, const plugin_settings *settings,
                        const sandbox_folders *folders, int *list_fd, error_text *why)
{
    allow_list files = {0};
    const char *writable[] = {"/dev/null", folders->home, folders->cache};
    for (size_t i = 0; i < sizeof writable / sizeof *writable; i++)
        if (writable[i])
            allow_list_add(&files.writable, writable[i]);
    bool is_done = needs_list(&files, plugin, settings, folders->data, why) &&
                   ((*list_fd = allow_list_export(&files)) >= 0 ||
                    refuse(why, "cannot list the worker's files: %s", strerror(errno))) &&
                   confine_files(&files, why);
    allow_list_release(&files);
    return is_done;
}

static bool make_folders(const channel_plugin *plugin, bool is_program, sandbox_folders *folders,
                         error_text *why)
{
    error_text cause;
    if (*plugin->cache_dir && environment_make_folder(plugin->cache_dir, &cause))
        folders->cache = plugin->cache_dir;
    else if (*plugin->cache_dir)
        fprintf(stderr, "it has no cache folder: %s\n", cause.chars);
    if (*plugin->home_dir && environment_make_folder(plugin->home_dir, why))
        folders->home = plugin->home_dir;
    /* A program gets a folder inside this one for each job. */
    if (folders->home && !is_program) {
        setenv("HOME", folders->home, false);
        setenv("TMPDIR", folders->home, false);
    }
    errno = EAGAIN;
    return folders->home || !is_program;
}

static bool confine(const channel_plugin *plugin, const plugin_settings *settings,
                    const sandbox_folders *folders, const worker_hello *hello, error_text *why)
{
    filter_scope scope = {.has_landlock = hello->has_landlock,
                          .starts_programs = hello->has_children,
                          .has_signal_scope = confine_can_limit_signals()};
    int list_fd = -1, listener = -1;
    return (!hello->has_landlock || (limit_files(plugin, settings, folders, &list_fd, why) &&
                                     tell_monitor(hello, list_fd, why))) &&
           confine_capabilities(why) && filter_load(scope, &listener, why) &&
           tell_monitor(hello, listener, why);
}

bool sandbox_enter(const channel_terms *terms, const channel_plugin *plugin,
                   const plugin_settings *settings, sandbox_folders *folders, error_text *why)
{
    bool is_program = settings_name_a_program(settings);
    worker_hello hello = {.is_measured = !confine_is_sanitized(),
                          .has_children = is_program || !terms->confined,
                          .is_resident = settings->program.resident,
                          .has_landlock = terms->confined && confine_can_limit_files()};
    bool can_write = hello.has_landlock || !terms->confined;
    errno = ENOSYS;
    if (is_program && !can_write)
        return refuse(why,
                      "this system has no Landlock (Linux 5.13), so a job could read any file of "
                      "the daemon's user; to serve it all the same, use --unconfined %s",
                      plugin->name);

    volunteer_for_oom_killer();
    /* A program is only measured. If its allocations failed instead, nothing could tell that from
     * any other failure. */
    if ((can_write && !make_folders(plugin, is_program, folders, why)) ||
        (!is_program && !confine_memory(terms->limits.memory, why)))
        return false;
    if (terms->confined) {
        /* Under Yama, the monitor could not otherwise read the path of a call. */
        prctl(PR_SET_PTRACER, terms->daemon_pid);
        return confine(plugin, settings, folders, &hello, why);
    }
    if (is_program)
        filter_keep_group();
    return tell_monitor(&hello, -1, why);
}
