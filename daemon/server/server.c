/* Wires the parts together, turns the loop, and takes the daemon through its life. */

#include "server/server.h"

#include "base/alloc.h"
#include "pool/dispatch.h"
#include "pool/race_pool.h"
#include "pool/work_folder.h"
#include "server/cores.h"
#include "server/handler.h"
#include "server/metrics.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

/* So many messages are read in one turn, and then workers, timers and replies have theirs. With
 * many more, a client's whole window would travel as one lump, and all but one process would be
 * waiting. Their size is no reason to stop: what is left unread piles up in libzmq, uncounted. */
enum { TURN_MESSAGES = 128 };

/* Closing a connection while requests are still arriving resets it, and can lose the last replies.
 * So the daemon goes on refusing until its clients have been quiet for a moment. */
#define LAST_QUIET (50 * MILLISECOND)
/* The longest that this, the last replies and the workers' fini may take. */
#define LAST_WAIT (2 * SECOND)

#define TRIM_AFTER (2 * SECOND)

typedef enum {
    STARTING,
    SERVING,
    DRAINING, /* accepted jobs finish, and their replies leave, for up to --grace */
    CUTTING,  /* the grace is over, and the jobs that are left have been told to stop */
    LEAVING,  /* no job is left */
    STOPPED,
} phase;

typedef struct server {
    const config *config;
    phase phase;
    bool is_hurried; /* by a second signal */
    nanos last_request, send_until;

    loop loop;
    source signals;
    timer phase_end, quiet, trim;
    router *router;
    metrics *metrics;
    store *store; /* or NULL */
    job_table jobs;
    connections connections;
    registry plugins;
    handler handler;
} server;

static void set_timer(server *self, timer *which, nanos after)
{
    timers_set(&self->loop.timers, which, self->loop.timers.now + after);
}

static void become_ready(server *self)
{
    self->phase = SERVING;
    log_info("ready: puzzled " PUZZLED_VERSION ", pid %d", getpid());
    metrics_set_trouble(self->metrics, NULL);
    sd_notify(false, "READY=1");
}

static void begin_draining(server *self)
{
    self->phase = DRAINING;
    log_info("stopping; %zu jobs have up to %g s to finish", self->jobs.unfinished,
             in_seconds(self->config->grace));
    metrics_set_trouble(self->metrics, "stopping");
    sd_notify(false, "STOPPING=1");
    handler_close(&self->handler);
    store_close(self->store);
    self->send_until = self->loop.timers.now + self->config->grace;
    set_timer(self, &self->phase_end, self->config->grace);
}

static void begin_leaving(server *self)
{
    self->phase = LEAVING;
    registry_close(&self->plugins);
    self->send_until = MAX(self->send_until, self->loop.timers.now + LAST_WAIT);
    set_timer(self, &self->phase_end, LAST_WAIT);
}

static void on_phase_end(timer *phase_end)
{
    server *self = OWNER(phase_end, server, phase_end);
    if (self->phase == LEAVING) {
        self->phase = STOPPED;
        return;
    }
    self->phase = CUTTING;
    if (self->jobs.unfinished > 0)
        log_warning("the grace is over (--grace); ending %zu jobs", self->jobs.unfinished);
    job_table_stop_all(&self->jobs, STOP_SHUTDOWN);
}

static bool has_finished_leaving(server *self)
{
    nanos quiet_at = self->last_request + LAST_QUIET;
    if (self->loop.timers.now < quiet_at)
        timers_set(&self->loop.timers, &self->quiet, quiet_at);
    return self->loop.timers.now >= quiet_at && self->connections.admission.all.replies == 0 &&
           !registry_has_workers(&self->plugins);
}

/* Returns whether the phase changed. */
static bool advance(server *self)
{
    usage held = self->connections.admission.all;
    if (self->phase == STARTING && registry_has_settled(&self->plugins, 1))
        become_ready(self);
    else if (held.jobs == 0 && self->jobs.unfinished == 0 && store_is_done(self->store) &&
             (self->phase == CUTTING || (self->phase == DRAINING && held.replies == 0)))
        begin_leaving(self);
    else if (self->phase == LEAVING && has_finished_leaving(self))
        self->phase = STOPPED;
    else
        return false;
    return true;
}

static void on_signal(source *signals)
{
    server *self = OWNER(signals, server, signals);
    struct signalfd_siginfo received;
    while (read(signals->fd, &received, sizeof received) == sizeof received) {
        if (received.ssi_signo == SIGHUP) {
            log_info("SIGHUP: reading the plugin folders again");
            registry_reload(&self->plugins);
            router_reload_keys(self->router);
        } else if (self->phase < DRAINING) {
            begin_draining(self);
        } else {
            self->is_hurried = true;
        }
    }
}

/* Freed memory is kept while there is work, since a fresh page costs ten times a warm one. */
static void on_trim(timer *trim)
{
    server *self = OWNER(trim, server, trim);
    if (self->loop.timers.now - self->last_request < TRIM_AFTER || self->jobs.unfinished > 0)
        set_timer(self, trim, TRIM_AFTER);
    else
        malloc_trim(0);
}

static void receive(server *self)
{
    size_t count = 0;
    for (; count < TURN_MESSAGES; count++) {
        incoming message;
        receipt outcome = router_receive(self->router, &message);
        if (outcome == RECEIVED_NOTHING)
            break;
        if (outcome == RECEIVED)
            handler_take(&self->handler, &message);
    }
    if (count == 0)
        return;
    self->last_request = self->loop.timers.now;
    if (!self->trim.place)
        set_timer(self, &self->trim, TRIM_AFTER);
}

static void turn(server *self)
{
    self->loop.may_poll = scheduler_may_poll(&self->jobs.scheduler);
    loop_wait(&self->loop, !router_has_input(self->router));
    receive(self);
    /* Sending replies can let a client's jobs start again, or show that it has left. */
    do {
        registry_tend(&self->plugins);
        handler_tend(&self->handler);
        dispatch(&self->jobs.scheduler);
    } while (store_tend(self->store) || connections_flush(&self->connections) || advance(self));
}

static sigset_t stop_signals(void)
{
    sigset_t both;
    sigemptyset(&both);
    sigaddset(&both, SIGTERM);
    sigaddset(&both, SIGINT);
    return both;
}

static bool take_signals(server *self, error_text *why)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGIO, SIG_IGN);   /* sent when a writer waits for a snapshot's lease */
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, workers would have no exit status */
    sigset_t handled = stop_signals();
    sigaddset(&handled, SIGHUP);
    sigprocmask(SIG_BLOCK, &handled, NULL);
    return (loop_open(&self->loop) &&
            loop_watch(&self->loop, &self->signals,
                       signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC), on_signal)) ||
           refuse(why, "cannot set up the event loop: %s", strerror(errno));
}

static bool open_store(server *self, error_text *why)
{
    bool wants_store = self->config->state_dir || self->config->store.url;
    return !wants_store || (self->store = store_new(self->config, &self->loop, why));
}

static bool open_sockets(server *self, error_text *why)
{
    const char *metrics_address = self->config->metrics_address;
    if (metrics_address &&
        !(self->metrics = metrics_new(metrics_address, &self->loop, &self->handler.sources, why)))
        return false;
    return (self->router = router_new(self->config, &self->loop, &self->connections, why)) != NULL;
}

static void exit_at_once(int signal_number)
{
    (void)signal_number;
    _exit(EXIT_FAILURE);
}

/* Only libzmq knows which small replies it still holds, and it waits for them outside the loop. */
static void send_last_replies(server *self)
{
    sigset_t second = stop_signals();
    signal(SIGTERM, exit_at_once);
    signal(SIGINT, exit_at_once);
    sigprocmask(SIG_UNBLOCK, &second, NULL);
    router_destroy(self->router, MAX(LAST_QUIET, self->send_until - self->loop.timers.now));
}

static pool *find_serving_pool(const void *plugins, const char *name)
{
    slot *place = registry_find(plugins, name);
    return place && pool_serving(&place->pool) &&
                   race_pool_has_members(&place->pool, registry_pools(plugins))
               ? &place->pool
               : NULL;
}

static void serve(server *self)
{
    const config *settings = self->config;
    job_table_init(&self->jobs, &self->loop.timers,
                   settings->cores ? settings->cores : SCHEDULER_ANY_CORES, settings->max_paused);
    if (!settings->cores)
        self->jobs.scheduler.max_threads = usable_cores();
    connections_init(&self->connections, &self->loop.timers, router_transport(self->router),
                     settings->max_queue, settings->client_stall);
    registry_init(&self->plugins, settings, &self->loop, &self->jobs.scheduler);
    handler_init(&self->handler, settings, &self->jobs, &self->connections, &self->plugins,
                 self->store);
    if (self->store)
        store_start(self->store, &self->jobs, (pool_finder){find_serving_pool, &self->plugins});
    set_timer(self, &self->quiet, 0);

    while (self->phase != STOPPED && !self->is_hurried)
        turn(self);

    if (self->is_hurried) {
        registry_kill_workers(&self->plugins);
        router_destroy(self->router, 0);
        log_warning("a second signal: stopped at once, with %zu jobs unanswered",
                    self->jobs.unfinished);
        work_folder_remove();
        log_drain();
        _exit(EXIT_FAILURE);
    }
    registry_release(&self->plugins);
    work_folder_remove();
    store_destroy(self->store);
    send_last_replies(self);
    handler_release(&self->handler);
    connections_release(&self->connections);
    log_info("stopped");
}

int server_run(const config *settings)
{
    server self = {.config = settings, .phase_end.fire = on_phase_end, .trim.fire = on_trim};
    error_text why;
    bool is_open =
        take_signals(&self, &why) && open_store(&self, &why) && open_sockets(&self, &why);
    if (is_open) {
        serve(&self);
    } else {
        log_error("%s", why.chars);
        store_destroy(self.store);
    }

    metrics_destroy(self.metrics);
    loop_drop(&self.loop, &self.signals);
    loop_close(&self.loop);
    return is_open ? EXIT_SUCCESS : EXIT_FAILURE;
}
