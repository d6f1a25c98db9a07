/* puzzled-worker NAME DATA_DIR: loads one version of one plugin, and runs chunks of its jobs until
 * the daemon hangs up. See channel/channel.h. */

#include "worker/confine.h"
#include "worker/describe.h"
#include "worker/host.h"
#include "worker/loader.h"
#include "worker/report_builder.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static channel shared;
static vtable table;

/* Not exit: a plugin's destructors and leftover threads could hang or crash it. */
_Noreturn static void leave(void)
{
    fflush(stdout);
    _exit(0);
}

static void publish(void)
{
    atomic_fetch_add_explicit(&shared.control->published, 1, memory_order_release);
}

_Noreturn static void publish_and_leave(void)
{
    publish();
    leave();
}

/* Many programs use malloc's NULL, or abort on it. That is still running out of memory. */
static void note_crash(int signal_number)
{
    shared.control->starved = errno == ENOMEM;
    raise(signal_number);
}

static void handle_signals(void)
{
    signal(SIGPIPE, SIG_IGN);
#ifdef PUZZLED_SANITIZE
    (void)note_crash; /* the sanitizer's own report says more */
#else
    struct sigaction once = {.sa_handler = note_crash, .sa_flags = SA_RESETHAND};
    sigaction(SIGSEGV, &once, NULL);
    sigaction(SIGABRT, &once, NULL);
#endif
}

/* A worker that is woken would otherwise push the daemon aside, and hold up all the others. */
static void give_way(void)
{
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

static bool load(const char *name, const char *data_dir, error_text *why)
{
    const channel_terms *terms = &shared.terms;
    if (!confine_memory(terms->max_memory + shared.size, why) ||
        (terms->confined && !confine_system_calls(why)))
        return false;

    /* Not /proc/self, which a debugger would take for its own. */
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), CHANNEL_PLUGIN_FD);
    return loader_load(&table, path, name, data_dir, &shared.control->stage, why);
}

/* Reports the plugin's description, or why it cannot serve. */
static bool introduce(const char *name, const char *data_dir)
{
    static report_builder first;
    report_builder_begin(&first, shared.reports);
    if (load(name, data_dir, &first.message))
        first.facts.data_size = describe_plugin(&table, report_builder_end(&first), &first.message);
    bool loaded = first.facts.data_size > 0;
    report_builder_finish(&first, loaded ? PUZZLED_OK : PUZZLED_FAILED);
    publish();
    return loaded;
}

static void run_chunk(void)
{
    const char *next = shared.records;
    host_outlet outlet = {
        .record = shared.reports,
        .max_answer = shared.terms.max_answer,
        .stop = &shared.control->stop,
        .paused = &shared.control->paused,
        .progress = &shared.control->progress,
        .abandon = publish_and_leave,
    };
    for (; outlet.record - shared.reports < CHANNEL_CHUNK_BYTES; outlet.job++) {
        if (!channel_claim(&shared, outlet.job))
            return;
        const job_record *job = (const job_record *)next;
        const report_facts *facts = host_run(&table, job, &outlet);
        /* What the plugin still holds would be the next job's undoing. */
        if (facts->outcome == PUZZLED_OUT_OF_MEMORY)
            publish_and_leave();
        publish();
        next += job->size;
        outlet.record += report_size(facts);
    }
}

/* Ends this chunk and waits for the next. False if the daemon has hung up, or if the plugin has
 * closed the doorbell. */
static bool await_chunk(void)
{
    char ring = 0;
    shared.control->finished = true;
    return TEMP_FAILURE_RETRY(write(CHANNEL_DOORBELL_FD, &ring, 1)) == 1 &&
           TEMP_FAILURE_RETRY(read(CHANNEL_DOORBELL_FD, &ring, 1)) == 1;
}

int main(int argc, char **argv)
{
    error_text why;
    if (!channel_attach(&shared, argc == 3 ? CHANNEL_MEMORY_FD : -1, &why))
        errx(2, "%s", why.chars);
    close(CHANNEL_MEMORY_FD);
    fcntl(CHANNEL_DOORBELL_FD, F_SETFD, FD_CLOEXEC);
    fcntl(CHANNEL_PLUGIN_FD, F_SETFD, FD_CLOEXEC);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != shared.terms.daemon_pid)
        leave(); /* it died before the line above */
    handle_signals();
    give_way();
    setlinebuf(stdout);

    if (!introduce(argv[1], argv[2]))
        leave();
    while (await_chunk())
        run_chunk();
    if (table.plugin.fini)
        table.plugin.fini();
    leave();
}
