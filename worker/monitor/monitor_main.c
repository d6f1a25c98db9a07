/* puzzled-monitor NAME: does for one worker what the worker cannot do from inside its sandbox, and
 * what would hold up the daemon. It names denied system calls, measures the worker's memory,
 * reports a crash, and ends the worker's process group if the daemon dies.
 *
 * The daemon starts it into that group, so the two are paused and killed together. It runs no
 * plugin code, and what it prints goes to the log as the worker's. */

#include "base/amount.h"
#include "base/process_use.h"
#include "monitor/crash_report.h"
#include "monitor/denials.h"
#include "monitor/memory_use.h"

#include <err.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A plugin that stops at malloc's NULL has used its whole limit, and a usual stack besides. */
#define MEMORY_SLACK (UINT64_C(8) << 20)

/* The next look comes before the worker can have filled its room at this speed, within bounds. A
 * look that was costly puts the next one off, so that looking takes at most 2% of a core. */
#define BYTES_PER_NANOSECOND 4
#define SOONEST_LOOK (5 * MILLISECOND)
#define LATEST_LOOK SECOND
#define LATEST_LOOK_AT_JOB (100 * MILLISECOND) /* for its costs */
#define REST_PER_WORK 50

typedef struct monitor {
    pid_t worker;
    channel shared;
    channel_plugin plugin;
    worker_hello hello;
    denials denials;

    clockid_t worker_clock;
    nanos worker_time; /* on that clock, at the last look */
    uint64_t memory_used;
    /* Where the span began over which the load is measured. */
    cpu_use cpu;
    nanos unpaused_time;
    nanos next_look; /* NEVER while the worker is at rest */
    timer_t stirring;
    int timer_signals;
} monitor;

_Noreturn static void end_group(void)
{
    kill(0, SIGKILL);
    _exit(1);
}

static nanos time_on(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* Also between two jobs, or the next one could end before the next look. */
static bool worker_is_in_use(monitor *self)
{
    nanos before = self->worker_time;
    self->worker_time = time_on(self->worker_clock);
    return self->worker_time != before || !channel_is_finished(&self->shared);
}

/* A worker at rest needs no looks. It wakes this process for its next chunk, and a timer on its
 * clock does so if a thread of the plugin's runs before that. */
static bool doze(monitor *self)
{
    const struct itimerspec any_time = {.it_value.tv_nsec = 1};
    return channel_doze(&self->shared) && timer_settime(self->stirring, 0, &any_time, NULL) == 0;
}

/* Returns a descriptor that becomes readable when that timer fires, or -1. */
static int make_timer(monitor *self)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    return timer_create(self->worker_clock, NULL, &self->stirring) == 0 ? signalfd(-1, &alarm, 0)
                                                                        : -1;
}

static int count_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
}

/* See cost_sample. */
static void measure(monitor *self, uint64_t most)
{
    cost_sample *sample = &self->shared.control->costs;
    nanos now = clock_now();
    group_use used = memory_use_measure(self->worker, self->hello.has_children, most);
    cpu_use cpu = used.cpu;
    uint64_t peak = process_peak_memory(self->worker);
    self->memory_used = used.memory;
    peak = MAX(peak, used.resident);
    if (peak > sample->memory)
        sample->memory = peak;
    sample->cpu_time = cpu.running;

    nanos span = now - channel_signals(&self->shared)->paused - self->unpaused_time;
    if (span >= LATEST_LOOK_AT_JOB / 2) {
        nanos wanted = cpu.running - self->cpu.running + MAX(0, cpu.waiting - self->cpu.waiting);
        sample->load = MIN((double)wanted / (double)span, count_cpus());
        self->cpu = cpu;
        self->unpaused_time += span;
    }
    sample->at = now;
}

static void look_at_memory(monitor *self)
{
    uint64_t limit = self->shared.terms.limits.memory;
    uint64_t most = self->hello.is_measured ? limit + MEMORY_SLACK : UINT64_MAX;
    nanos began = time_on(CLOCK_THREAD_CPUTIME_ID);
    bool is_in_use = worker_is_in_use(self), has_run = is_in_use || self->hello.is_resident;
    if (has_run)
        measure(self, most);
    if (self->memory_used > most) {
        fprintf(stderr, "it has written %s of memory, and may use %s\n",
                format_bytes(self->memory_used).chars, format_bytes(limit).chars);
        channel_note_starved(&self->shared);
        end_group();
    }
    nanos to_fill = (nanos)((most - self->memory_used) / BYTES_PER_NANOSECOND);
    if (is_in_use)
        to_fill = MIN(to_fill, LATEST_LOOK_AT_JOB);
    nanos rest = (time_on(CLOCK_THREAD_CPUTIME_ID) - began) * REST_PER_WORK;
    self->next_look = clock_now() + MIN(MAX(MAX(to_fill, rest), SOONEST_LOOK), LATEST_LOOK);
    if (!has_run && self->timer_signals >= 0 && doze(self))
        self->next_look = NEVER;
}

/* Returns false once the worker has closed the link. */
static bool listen_to_worker(monitor *self)
{
    crash_note note;
    link_event event = monitor_link_receive(&note, sizeof note, NULL);
    if (event == LINK_MESSAGE) {
        measure(self, UINT64_MAX);
        crash_report(&note, self->worker, &self->shared, &self->plugin);
        monitor_link_answer();
    }
    return event != LINK_CLOSED;
}

static int milliseconds_to_next_look(const monitor *self)
{
    if (self->next_look == NEVER)
        return -1;
    return (int)((MAX(self->next_look - clock_now(), 0) + MILLISECOND - 1) / MILLISECOND);
}

_Noreturn static void watch(monitor *self, int daemon)
{
    enum { DAEMON, LINK, TIMER, SOURCES };
    struct pollfd sources[SOURCES] = {
        {daemon, POLLIN}, {CHANNEL_MONITOR_FD, POLLIN}, {self->timer_signals, POLLIN}};
    for (;;) {
        if (poll(sources, SOURCES, milliseconds_to_next_look(self)) < 0)
            continue;
        if (sources[DAEMON].revents)
            end_group();
        if (sources[LINK].revents && !listen_to_worker(self))
            sources[LINK].fd = -1;
        if (sources[TIMER].revents)
            (void)!read(self->timer_signals, &(struct signalfd_siginfo){0},
                        sizeof(struct signalfd_siginfo));
        if (self->next_look == NEVER)
            self->next_look = clock_now() + SOONEST_LOOK;
        if (milliseconds_to_next_look(self) == 0)
            look_at_memory(self);
    }
}

/* Returns a descriptor that becomes readable when the daemon has died. SIGCONT wakes this process
 * then, if its group is paused, even though every signal is blocked. */
static int follow_daemon(pid_t daemon)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    int pidfd = (int)syscall(SYS_pidfd_open, daemon, 0);
    if (pidfd < 0 || getppid() != daemon)
        err(1, "cannot follow the daemon");
    return pidfd;
}

static void hear_hello(monitor *self, int *fd)
{
    if (monitor_link_receive(&self->hello, sizeof self->hello, fd) != LINK_MESSAGE)
        _exit(1); /* the worker has given up, and says why */
}

int main(void)
{
    static monitor self;
    error_text why;
    if (!channel_attach(&self.shared, CHANNEL_MEMORY_FD, &why))
        errx(2, "%s", why.chars);
    channel_read_plugin(&self.shared, &self.plugin);
    self.worker = getpgrp();
    int daemon = follow_daemon(self.shared.terms.daemon_pid), listener;

    allow_list files = {0};
    hear_hello(&self, &listener);
    if (self.hello.has_landlock) {
        if (!allow_list_import(&files, listener))
            errx(1, "cannot read the worker's allow-list");
        monitor_link_answer();
        hear_hello(&self, &listener);
    }
    self.denials = (denials){.listener = listener,
                             .worker = self.hello,
                             .files = files,
                             .board = channel_denials(&self.shared)};
    if (clock_getcpuclockid(self.worker, &self.worker_clock) != 0 ||
        (listener >= 0 && !denials_start(&self.denials)))
        errx(1, "cannot watch the worker");
    self.timer_signals = make_timer(&self);
    monitor_link_answer();
    watch(&self, daemon);
}
