#include "pool/keeper.h"

#include "base/alloc.h"
#include "base/amount.h"
#include "pool/process.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a retired worker has to run fini. */
#define EXIT_GRACE (2 * SECOND)
#define LOAD_TIME_STEP (250 * MILLISECOND)

static nanos now(const keeper *self)
{
    return self->loop->timers.now;
}

static void enter(keeper *self, worker_state state, nanos timer_after)
{
    self->state = state;
    timers_set(&self->loop->timers, &self->timer, now(self) + timer_after);
}

/* The caller has said why in `failure`. */
static void kill_process(keeper *self)
{
    process_kill(self->pid);
    doorbell_close(&self->chunk.doorbell);
    enter(self, WORKER_LEAVING, EXIT_GRACE);
}

void keeper_retire(keeper *self)
{
    self->was_retired = true;
    if (self->state == WORKER_STARTING)
        process_kill(self->pid);
    doorbell_close(&self->chunk.doorbell);
    enter(self, WORKER_LEAVING, EXIT_GRACE);
}

static void become_idle(keeper *self)
{
    self->is_long_idle = false;
    if (doorbell_is_open(&self->chunk.doorbell)) {
        enter(self, WORKER_IDLE, self->config->worker_idle);
    } else {
        error_text_set(&self->failure,
                       "the plugin closed or wrote to a descriptor of the worker's");
        kill_process(self);
    }
}

/* `end` is as in "exited with status 3", and `when` is empty or as in " in init". */
static void explain_end(keeper *self, const char *end, const char *when)
{
    error_text *words = &self->failure;
    words->chars[0] = '\0';
    if (channel_is_starved(&self->chunk.channel))
        error_text_set(words,
                       "the plugin ran out of its %s (memory in %s.conf, or --worker-memory), and ",
                       format_bytes(self->version->limits.memory).chars, self->version->name);
    error_text_append(words, "the worker %s%s", end, when);
    channel_append_cause(&self->chunk.channel, words);
    denial_board_explain(channel_denials(&self->chunk.channel), self->version->name, words);
}

/* Starting */

static const char *stage_name(const keeper *self)
{
    switch (channel_stage_of(&self->chunk.channel)) {
    case STAGE_CONSTRUCTORS:
        return "a constructor";
    case STAGE_ENTRY:
        return "puzzled_plugin_entry";
    case STAGE_INIT:
        return "init";
    case STAGE_EXAMPLE:
        return "its own example";
    default:
        return "its set-up";
    }
}

/* Returns whether the plugin has loaded. Otherwise `failure` says why not. */
static bool read_introduction(keeper *self)
{
    report first;
    const channel *shared = &self->chunk.channel;
    if (!report_read(&first, shared->reports, shared->reports_size, CHANNEL_MAX_DESCRIPTION))
        return refuse(&self->failure, "it overwrote the worker's memory while it was loading");
    if (first.facts.outcome == PUZZLED_OK)
        return version_describe(self->version, first.data, first.facts.data_size, &self->failure);
    /* dlopen and init give their cause only in words. */
    if (channel_stage_of(shared) == STAGE_SETUP || strstr(first.message, strerror(ENFILE)))
        self->cause = ENDED_IN_SHORTAGE;
    return refuse(&self->failure, "%s", first.message);
}

static void finish_starting(keeper *self)
{
    if (read_introduction(self))
        become_idle(self);
    else
        kill_process(self);
}

static void give_up_starting(keeper *self)
{
    bool is_in_setup = channel_stage_of(&self->chunk.channel) == STAGE_SETUP;
    self->cause = is_in_setup ? ENDED_IN_SHORTAGE : ENDED_BY_PLUGIN;
    error_text_set(&self->failure,
                   "it was still in %s after %g s; make that quicker, or raise load_timeout in "
                   "%s.conf, or --load-timeout",
                   stage_name(self), in_seconds(self->version->limits.load_timeout),
                   self->version->name);
    kill_process(self);
}

/* load_timeout is counted down in short steps, and not held against the clock. If the whole service
 * is frozen for an hour, or the machine sleeps, that then costs the plugin only one step. */
static void go_on_starting(keeper *self)
{
    nanos step = MIN(self->load_time_left, LOAD_TIME_STEP);
    self->load_time_left -= step;
    if (step > 0)
        enter(self, WORKER_STARTING, step);
    else if (channel_is_finished(&self->chunk.channel))
        finish_starting(self);
    else
        give_up_starting(self);
}

static void explain_failed_start(keeper *self, const char *end)
{
    const channel *shared = &self->chunk.channel;
    if (channel_stage_of(shared) == STAGE_SETUP && !channel_is_starved(shared))
        self->cause = ENDED_IN_SHORTAGE;
    if (channel_completed(shared) > 0 && !read_introduction(self))
        return;
    char when[64];
    snprintf(when, sizeof when, " in %s", stage_name(self));
    explain_end(self, end, when);
    if (self->cause == ENDED_BY_PLUGIN)
        error_text_append(&self->failure, "; debug it with puzzled-run");
}

/* Working */

static void look_at(keeper *self, nanos when)
{
    timers_set(&self->loop->timers, &self->timer, when);
}

void keeper_feed(keeper *self, lane *from)
{
    self->state = WORKER_BUSY;
    self->chunk.plugin_version = self->version->info->version;
    nanos first_look = chunk_begin(&self->chunk, from, now(self));
    doorbell_send(&self->chunk.doorbell, "", 1);
    look_at(self, first_look);
}

void keeper_pause(keeper *self)
{
    kill(-self->pid, SIGSTOP);
    chunk_pause(&self->chunk);
    look_at(self, now(self) + MILLISECOND); /* its job may have ended just before the signal */
}

void keeper_resume(keeper *self)
{
    chunk_resume(&self->chunk, now(self));
    kill(-self->pid, SIGCONT);
    look_at(self, now(self));
}

static void look_at_chunk(keeper *self)
{
    nanos next;
    bool was_paused = self->chunk.run.is_paused;
    chunk_state state = chunk_look(&self->chunk, now(self), &next, &self->failure);
    if (was_paused && !self->chunk.run.is_paused)
        kill(-self->pid, SIGCONT);

    self->was_retired = state == CHUNK_NEEDS_RETIRING;
    if (state == CHUNK_NEEDS_KILL || state == CHUNK_NEEDS_RETIRING)
        kill_process(self);
    else if (state == CHUNK_FINISHED)
        become_idle(self);
    else
        look_at(self, next);
}

static void blame(keeper *self, job *running)
{
    if (running)
        running->is_killed_from_outside = self->cause == ENDED_FROM_OUTSIDE;
    if (running && channel_is_starved(&self->chunk.channel))
        job_fail(running, STATUS(OUT_OF_MEMORY), "%s", self->failure.chars);
    else if (running)
        job_fail(running, STATUS(PLUGIN_FAILED), "%s", self->failure.chars);
    chunk_end(&self->chunk);
}

/* Events */

static void on_timer(timer *fired)
{
    keeper *self = OWNER(fired, keeper, timer);
    worklist_add(self->owner);
    if (self->state == WORKER_STARTING)
        go_on_starting(self);
    else if (self->state == WORKER_IDLE)
        self->is_long_idle = true;
    else if (self->state == WORKER_BUSY)
        look_at_chunk(self);
    else
        process_kill(self->pid);
}

/* A ring only says "look". A doorbell that the plugin has closed or scribbled on is given up, but
 * the worker may finish its chunk, since the job that it runs by now may be another's. */
static void on_doorbell(source *socket)
{
    keeper *self = OWNER(socket, keeper, chunk.doorbell.socket);
    worklist_add(self->owner);
    doorbell_read(&self->chunk.doorbell);
    if (!channel_is_finished(&self->chunk.channel))
        return;
    if (self->state == WORKER_STARTING)
        finish_starting(self);
    else if (self->state == WORKER_BUSY)
        look_at_chunk(self);
}

/* No fault raises one of these. For the signals of a crash, the worker notes who sent them. */
static bool is_from_outside(const keeper *self, int wait_status)
{
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP ||
           number == SIGQUIT || number == SIGUSR1 || number == SIGUSR2 ||
           self->chunk.channel.control->signalled;
}

static void on_end(source *end)
{
    keeper *self = OWNER(end, keeper, end);
    worklist_add(self->owner);
    job *running = self->state == WORKER_BUSY ? chunk_salvage(&self->chunk, now(self)) : NULL;
    int status = process_reap(self->pid);
    error_text words;
    process_describe_end(status, &words);
    output_log_close(&self->chunk.output);

    if (self->state != WORKER_LEAVING) {
        if (is_from_outside(self, status) && !channel_is_starved(&self->chunk.channel))
            self->cause = ENDED_FROM_OUTSIDE;
        explain_end(self, words.chars, "");
    }
    if (self->state == WORKER_STARTING)
        explain_failed_start(self, words.chars);
    else if (self->state == WORKER_BUSY)
        blame(self, running);

    self->state = WORKER_GONE;
    timers_cancel(&self->loop->timers, &self->timer);
    doorbell_close(&self->chunk.doorbell);
    loop_drop(self->loop, &self->end);
}

/* Takes over the descriptors, also when it fails. */
static bool watch_process(keeper *self, const process *child)
{
    self->pid = self->chunk.worker = child->pid;
    if (!loop_watch(self->loop, &self->end, child->pidfd, on_end))
        close(child->pidfd);
    if (!loop_watch(self->loop, &self->chunk.doorbell.socket, child->doorbell, on_doorbell))
        close(child->doorbell);
    return output_log_open(&self->chunk.output, self->loop, child->output, self->version->name,
                           child->pid) &&
           self->end.watched && doorbell_is_open(&self->chunk.doorbell);
}

keeper *keeper_start(const config *settings, loop *events, work_item *owner, version *plugin,
                     error_text *why)
{
    surroundings around;
    if (!surroundings_init(&around, settings, plugin, why))
        return NULL;
    keeper *self = NEW(keeper, .config = settings, .surroundings = around, .loop = events,
                       .owner = owner, .version = version_hold(plugin), .timer.fire = on_timer);
    chunk_init(&self->chunk, events, &self->timer, settings->max_answer);

    channel_terms terms = {
        .max_request = settings->max_request,
        .max_answer = settings->max_answer,
        .limits = plugin->limits,
        .daemon_pid = getpid(),
        .confined = plugin->confined,
        .is_trial = !plugin->info,
    };
    channel_plugin texts = {
        .name = plugin->name,
        .path = plugin->path,
        .sha256 = plugin->sha256,
        .data_dir = plugin->data_dir,
        .state_dir = settings->state_dir,
        .settings_path = plugin->settings_path,
        .settings_text = plugin->settings->text,
        .copy_dir = plugin->copy_dir,
        .home_dir = self->surroundings.home_dir,
        .cache_dir = self->surroundings.cache_dir,
        .private_paths = self->surroundings.private_paths,
        .user_home = getenv("HOME"),
    };
    process child;
    int channel_fd = channel_create(&self->chunk.channel, &terms, &texts);
    bool started = channel_fd >= 0 && process_start(&child, settings, plugin, channel_fd) &&
                   watch_process(self, &child);
    int error = errno;
    close(channel_fd);
    if (!started) {
        error_text_set(why, "cannot start %s: %s", settings->worker_program, strerror(error));
        keeper_destroy(self);
        errno = error;
        return NULL;
    }
    self->load_time_left = plugin->limits.load_timeout;
    go_on_starting(self);
    return self;
}

void keeper_destroy(keeper *self)
{
    chunk_end(&self->chunk);
    if (self->pid && self->state != WORKER_GONE) {
        process_reap(self->pid);
        output_log_close(&self->chunk.output);
    }
    timers_cancel(&self->loop->timers, &self->timer);
    doorbell_close(&self->chunk.doorbell);
    loop_drop(self->loop, &self->end);
    channel_destroy(&self->chunk.channel);
    surroundings_release(&self->surroundings);
    version_let_go(self->version);
    free(self);
}
