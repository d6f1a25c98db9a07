#include "sandbox/sandbox.h"

#include "channel/monitor_link.h"
#include "sandbox/confine.h"
#include "sandbox/environment.h"
#include "sandbox/filter.h"
#include "sandbox/secrets.h"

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

/* The listener must not stay here, or the plugin could allow its own calls. */
static bool greet_monitor(worker_hello hello, int listener, error_text *why)
{
    bool was_heard = monitor_link_tell(&hello, sizeof hello, listener, -1);
    if (listener >= 0)
        close(listener);
    errno = EAGAIN;
    return was_heard || refuse(why, "the worker's monitor did not start");
}

static bool limit_files(const channel_plugin *plugin, const char *cache_dir, error_text *why)
{
    string_list secrets = secrets_list(plugin);
    bool is_done = confine_files(cache_dir, &secrets, why);
    string_list_release(&secrets);
    return is_done;
}

bool sandbox_enter(const channel_terms *terms, const channel_plugin *plugin,
                   const plugin_settings *settings, const char **cache_dir, error_text *why)
{
    bool is_program = settings_name_a_program(settings);
    bool has_landlock = terms->confined && confine_can_limit_writing();
    *cache_dir = *plugin->state_dir && (has_landlock || !terms->confined)
                     ? environment_make_cache(plugin->state_dir, plugin->name)
                     : NULL;
    /* Programs expect to write to /dev/null, if nowhere else. */
    filter_scope scope = {.writes_files = has_landlock && (*cache_dir || is_program),
                          .starts_programs = is_program,
                          .has_signal_scope = has_landlock && confine_can_limit_signals()};
    worker_hello hello = {.is_measured = !confine_is_sanitized(),
                          .has_children = is_program || !terms->confined,
                          .writes_files = scope.writes_files};

    volunteer_for_oom_killer();
    /* Under Yama, the monitor could not otherwise read the path of a write that is denied. */
    if (scope.writes_files)
        prctl(PR_SET_PTRACER, terms->daemon_pid);
    bool uses_landlock = has_landlock && (*plugin->state_dir || is_program);
    int listener = -1;
    return confine_memory(terms->limits.memory, why) &&
           (!uses_landlock || limit_files(plugin, *cache_dir, why)) &&
           (!terms->confined || filter_load(scope, &listener, why)) &&
           greet_monitor(hello, listener, why);
}
