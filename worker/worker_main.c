/* puzzled-worker NAME: loads one version of one plugin, and runs chunks of its jobs until the
 * daemon hangs up. See channel/channel.h. */

#include "channel/monitor_link.h"
#include "host/crash_handler.h"
#include "host/describe.h"
#include "host/example.h"
#include "host/loader.h"
#include "host/report_builder.h"
#include "host/serve.h"
#include "sandbox/environment.h"
#include "sandbox/needs.h"
#include "sandbox/sandbox.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static channel shared;
static channel_plugin plugin;
static loader_request request = {.shared = &shared, .adapter.shared = &shared};
static vtable table;
static host_outlet outlet;

/* Not exit: a plugin's destructors and leftover threads could hang or crash it. */
_Noreturn static void leave(void)
{
    fflush(stdout);
    _exit(0);
}

_Noreturn static void complete_and_leave(void)
{
    channel_complete(&shared, outlet.job);
    leave();
}

/* Starting */

/* Advice about a file must name the original, which its author can mend. */
static void name_originals(error_text *text, const char *rest)
{
    const char *copy = plugin.copy_dir;
    text->chars[0] = '\0';
    for (const char *found; *copy && (found = strstr(rest, copy)); rest = found + strlen(copy))
        error_text_append(text, "%.*s%s", (int)(found - rest), rest, plugin.data_dir);
    error_text_append(text, "%s", rest);
}

_Noreturn static void turn_down(const error_text *why)
{
    static report_builder first;
    report_builder_begin(&first, shared.reports);
    name_originals(&first.message, why->chars);
    denial_board_explain(channel_denials(&shared), plugin.name, &first.message);
    report_builder_finish(&first, PUZZLED_FAILED);
    complete_and_leave();
}

/* A worker that is woken would otherwise push the daemon aside, and hold up all the others. */
static void give_way(void)
{
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

static bool apply_settings(char **argv, error_text *why)
{
    request.settings = settings_parse(plugin.settings_text, strlen(plugin.settings_text),
                                      &shared.terms.limits, why);
    request.data_dir = *plugin.copy_dir ? plugin.copy_dir : plugin.data_dir;
    channel_set_stage(&shared, STAGE_PREPARING);
    if (!request.settings || !environment_enter(request.settings, request.data_dir, argv, why))
        return false;
    channel_set_stage(&shared, STAGE_SETUP);
    close(CHANNEL_MEMORY_FD);
    for (int fd = CHANNEL_DOORBELL_FD; fd < CHANNEL_FD_END; fd++)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return true;
}

static bool confine(error_text *why)
{
    sandbox_folders folders = {.data = request.data_dir};
    if (sandbox_enter(&shared.terms, &plugin, request.settings, &folders, why)) {
        request.cache_dir = folders.cache;
        request.adapter.home_dir = folders.home;
        return true;
    }
    if (errno != EAGAIN && errno != ENOMEM && errno != EMFILE && errno != ENFILE)
        channel_set_stage(&shared, STAGE_PREPARING);
    return false;
}

static bool load(error_text *why)
{
    /* Not /proc/self, which a debugger would take for its own. */
    static char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), CHANNEL_PLUGIN_FD);
    request.path = path;
    request.name = plugin.name;
    return loader_load(&table, &request, why);
}

_Noreturn static void abandon_example(void)
{
    error_text why;
    example_refuse(&outlet, &why);
    turn_down(&why);
}

/* test-plugin takes these steps itself, and can then say more about a failure. */
static bool try_example(error_text *why)
{
    if (!shared.terms.is_trial || getenv("PUZZLED_TEST_PLUGIN"))
        return true;
    channel_set_stage(&shared, STAGE_EXAMPLE);
    outlet.abandon = abandon_example;
    return example_try(&table, &outlet, shared.terms.limits.load_timeout / 2, why);
}

static bool introduce(error_text *why)
{
    static report_builder first;
    report_builder_begin(&first, shared.reports);
    first.facts.data_size = describe_plugin(&table, report_builder_end(&first), why);
    if (first.facts.data_size == 0)
        return false;
    report_builder_finish(&first, PUZZLED_OK);
    channel_complete(&shared, outlet.job);
    return true;
}

int main(int argc, char **argv)
{
    error_text why;
    if (!channel_attach(&shared, argc > 1 ? CHANNEL_MEMORY_FD : -1, &why))
        errx(2, "%s", why.chars);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != shared.terms.daemon_pid)
        leave(); /* it died before the line above */
    channel_read_plugin(&shared, &plugin);
    outlet = (host_outlet){.record = shared.reports,
                           .max_answer = shared.terms.max_answer,
                           .signals = channel_signals(&shared),
                           .progress = &shared.control->progress};
    if (!apply_settings(argv, &why))
        turn_down(&why);

    signal(SIGPIPE, SIG_IGN);
    crash_handler_install(&shared);
    give_way();
    setlinebuf(stdout);
    if (!confine(&why) || !load(&why) || !try_example(&why) || !introduce(&why))
        turn_down(&why);

    serve_chunks(&shared, &table, &request.adapter, needs_have_changed);
    if (table.plugin.fini)
        table.plugin.fini();
    leave();
}
