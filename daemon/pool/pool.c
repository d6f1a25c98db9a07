#include "pool/pool.h"

#include "base/alloc.h"
#include "base/files.h"
#include "pool/process.h"

#include <assert.h>
#include <errno.h>
#include <sys/param.h>

#define FIRST_BACK_OFF (50 * MILLISECOND)
/* A start that fails in the daemon costs little, and room that is made should be used soon. */
#define SHORTAGE_PAUSE (200 * MILLISECOND)

/* The pause doubles up to 6.4 s. After a few failed starts, jobs fail rather than wait. */
enum { MAX_DOUBLINGS = 7, FAILURES_BEFORE_JOBS_FAIL = 3 };

/* A trial that keeps being killed may well be using up the machine's memory. */
enum { QUICK_TRIALS = 20 };
#define LONG_PAUSE (60 * SECOND)

void pool_init(pool *self, const char *name, const config *settings, loop *events,
               scheduler *deciding, work_item *owner)
{
    *self = (pool){.config = settings, .loop = events};
    queue_init(&self->queue, name, deciding);
    self->queue.owner = owner;
    TAILQ_INIT(&self->workers);
}

void pool_release(pool *self)
{
    for (keeper *each = TAILQ_FIRST(&self->workers), *next; each; each = next) {
        next = TAILQ_NEXT(each, in_pool);
        keeper_destroy(each);
    }
    timers_cancel(&self->loop->timers, &self->back_off);
    timers_cancel(&self->loop->timers, &self->trial.pause);
    version_let_go(self->current);
    version_let_go(self->candidate);
    queue_release(&self->queue);
}

void pool_kill_workers(const pool *self)
{
    const keeper *each;
    TAILQ_FOREACH (each, &self->workers, in_pool)
        if (each->state != WORKER_GONE)
            process_reap(each->pid);
}

static void replace(version **slot, version *next)
{
    version_let_go(*slot);
    *slot = next;
}

static bool start_worker(pool *self, version *plugin, error_text *why)
{
    keeper *started = keeper_start(self->config, self->loop, self->queue.owner, plugin, why);
    self->lacked_resources = !started && file_error_may_pass(errno);
    self->wants_room = self->lacked_resources && (self->queue.waiting > 0 || !self->current);
    if (started)
        TAILQ_INSERT_TAIL(&self->workers, started, in_pool);
    return started != NULL;
}

static nanos pause_after(unsigned earlier_failures)
{
    return FIRST_BACK_OFF << MIN(earlier_failures, MAX_DOUBLINGS);
}

/* Versions */

static void set_candidate(pool *self, version *candidate)
{
    replace(&self->candidate, candidate);
    timers_cancel(&self->loop->timers, &self->trial.pause);
    self->trial.is_running = false;
    self->trial.failures = 0;
}

void pool_try(pool *self, version *candidate)
{
    set_candidate(self, candidate);
    self->refusal.chars[0] = '\0';
    if (!candidate)
        return;
    if (self->is_withdrawn)
        replace(&self->current, NULL);
    self->is_withdrawn = false;
}

static void postpone_trial(pool *self, const error_text *why, bool was_killed)
{
    trial *attempt = &self->trial;
    nanos pause = self->lacked_resources ? SHORTAGE_PAUSE : pause_after(attempt->failures);
    if (was_killed && attempt->failures >= QUICK_TRIALS)
        pause = LONG_PAUSE;
    if (attempt->failures++ == 0 || strcmp(why->chars, attempt->failure.chars) != 0)
        log_warning("%s: will try %s again: %s", pool_name(self), self->candidate->path,
                    why->chars);
    attempt->failure = *why;
    timers_set(&self->loop->timers, &attempt->pause, self->loop->timers.now + pause);
}

bool pool_awaits_trial(const pool *self)
{
    return self->candidate && !self->candidate->info && !self->trial.is_running &&
           !self->trial.pause.place;
}

void pool_begin_trial(pool *self)
{
    error_text why;
    self->trial.is_running = start_worker(self, self->candidate, &why);
    if (!self->trial.is_running)
        postpone_trial(self, &why, false);
}

static void end_failed_trial(pool *self, const keeper *gone)
{
    self->trial.is_running = false;
    if (gone->cause != ENDED_BY_PLUGIN) {
        postpone_trial(self, &gone->failure, gone->cause == ENDED_FROM_OUTSIDE);
    } else {
        self->refusal = gone->failure;
        set_candidate(self, NULL);
    }
}

void pool_withdraw(pool *self)
{
    pool_try(self, NULL);
    self->is_withdrawn = true;
}

const version *pool_serving(const pool *self)
{
    return self->is_withdrawn ? NULL : self->current;
}

bool pool_takes_jobs(const pool *self)
{
    return pool_serving(self) || self->candidate;
}

const plugin_limits *pool_limits(const pool *self)
{
    return pool_serving(self) ? &self->current->limits : &self->candidate->limits;
}

static const char *describe_change(const version *next, const version *last)
{
    if (!last || strcmp(next->path, last->path) != 0)
        return "";
    if (strcmp(next->settings->text, last->settings->text) != 0)
        return ", with new settings";
    return strcmp(next->sha256, last->sha256) == 0 ? ", after a change to its other files" : "";
}

static uint32_t default_threads(const Puzzled__V1__PluginInfo *info)
{
    for (size_t i = 0; i < info->n_options; i++)
        if (strcmp(info->options[i]->name, "threads") == 0)
            return job_threads_asked(info->options[i]->default_value);
    return 1;
}

static void promote_candidate(pool *self)
{
    const version *next = self->candidate;
    log_info("%s: serving version %s from %s (sha256 %.12s%s)%s", next->name, next->info->version,
             next->path, next->sha256, next->confined ? "" : ", unconfined",
             describe_change(next, self->current));
    self->queue.stats.reloads += self->current != NULL;
    replace(&self->current, version_hold(self->candidate));
    set_candidate(self, NULL);
    self->queue.default_threads = default_threads(self->current->info);
    self->failed_starts = 0;
    timers_cancel(&self->loop->timers, &self->back_off);
}

/* Workers */

static void back_off(pool *self, const error_text *why, bool may_be_bad_luck)
{
    if (self->back_off.place)
        return; /* workers that started together count as one failure */
    nanos pause = pause_after(self->failed_starts);
    self->failed_starts++;
    self->may_be_bad_luck = may_be_bad_luck;
    self->start_failure = *why;
    timers_set(&self->loop->timers, &self->back_off, self->loop->timers.now + pause);
    log_warning("%s: a worker ended before its first job, and none starts for %g s: %s",
                pool_name(self), in_seconds(pause), why->chars);
}

static void remove_dead_worker(pool *self, keeper *gone)
{
    assert(gone->version);
    if (gone->version == self->candidate) {
        end_failed_trial(self, gone);
    } else if (!gone->was_retired && gone->version->info) {
        self->queue.stats.worker_restarts++;
        if (gone->version == self->current && !gone->chunk.has_worked)
            back_off(self, &gone->failure, gone->cause != ENDED_BY_PLUGIN);
        else
            log_info("%s[%d]: %s", pool_name(self), gone->pid, gone->failure.chars);
    }
    TAILQ_REMOVE(&self->workers, gone, in_pool);
    keeper_destroy(gone);
}

static bool has_more_than_warm(const pool *self)
{
    return !pool_serving(self) || pool_count(self).current > self->current->limits.warm;
}

static void review_workers(pool *self)
{
    for (keeper *each = TAILQ_FIRST(&self->workers), *next; each; each = next) {
        next = TAILQ_NEXT(each, in_pool);
        bool is_outdated = each->version != self->current && each->version != self->candidate;
        if (each->state == WORKER_GONE)
            remove_dead_worker(self, each);
        else if ((is_outdated && each->state <= WORKER_IDLE) ||
                 (each->state == WORKER_IDLE && each->is_long_idle && has_more_than_warm(self)))
            keeper_retire(each);
    }
}

static bool add_worker(pool *self)
{
    error_text why;
    if (self->back_off.place)
        return false;
    bool lacked_before = self->lacked_resources;
    if (start_worker(self, self->current, &why))
        return true;
    if (!self->lacked_resources) {
        back_off(self, &why, false);
        return false;
    }
    if (!lacked_before)
        log_warning("%s: will try again: %s", pool_name(self), why.chars);
    self->may_be_bad_luck = true;
    timers_set(&self->loop->timers, &self->back_off, self->loop->timers.now + SHORTAGE_PAUSE);
    return false;
}

/* One at a time, so that they do not compete with each other and with jobs while they load. */
static void keep_warm(pool *self, const pool_census *census)
{
    if (pool_serving(self) && census->current < self->current->limits.warm && census->starting == 0)
        add_worker(self);
}

bool pool_spare_worker(pool *self, bool only_unused)
{
    if (self->queue.waiting > 0 || !has_more_than_warm(self))
        return false;
    keeper *each;
    TAILQ_FOREACH (each, &self->workers, in_pool) {
        if (each->state == WORKER_IDLE && !(only_unused && each->chunk.has_worked)) {
            keeper_retire(each);
            self->queue.idle_workers--;
            worklist_add(self->queue.owner);
            return true;
        }
    }
    return false;
}

bool pool_is_starved(const pool *self)
{
    return self->lacked_resources && (self->back_off.place || self->trial.pause.place) &&
           pool_count(self).current == 0;
}

pool_census pool_count(const pool *self)
{
    pool_census census = {.held_jobs = self->races};
    const keeper *each;
    TAILQ_FOREACH (each, &self->workers, in_pool) {
        census.all++;
        census.starting += each->state == WORKER_STARTING && each->version == self->current;
        census.current += each->state < WORKER_LEAVING && each->version == self->current;
        census.idle += each->state == WORKER_IDLE;
        census.busy += each->state == WORKER_BUSY;
        census.finishing += each->state == WORKER_BUSY && chunk_count(&each->chunk) == 0;
        census.held_jobs += chunk_count(&each->chunk);
    }
    return census;
}

/* Jobs */

static void fail_waiting_jobs(pool *self, wire_status status, const char *what,
                              const error_text *why)
{
    for (job *waiting; (waiting = queue_any(&self->queue));)
        job_fail(waiting, status, "%s %s%s", pool_name(self), what, why->chars);
}

/* Always the first that is idle, so that the workers at the end stay idle and retire. */
void pool_start(pool *self, lane *from)
{
    keeper *chosen = TAILQ_FIRST(&self->workers);
    while (chosen->state != WORKER_IDLE)
        chosen = TAILQ_NEXT(chosen, in_pool);
    if (!chosen->chunk.has_worked)
        self->failed_starts = 0;
    self->queue.idle_workers--;
    keeper_feed(chosen, from);
}

bool pool_cannot_start(const pool *self)
{
    if (!self->back_off.place || self->failed_starts < FAILURES_BEFORE_JOBS_FAIL ||
        self->may_be_bad_luck)
        return false;
    pool_census census = pool_count(self);
    return census.starting + census.idle + census.busy == 0;
}

void pool_grow(pool *self, size_t wanted)
{
    pool_census census = pool_count(self);
    wanted = self->failed_starts > 0 ? 1 : wanted;
    while (census.starting + census.finishing < wanted && add_worker(self))
        census.starting++;
    if (pool_cannot_start(self))
        fail_waiting_jobs(self, STATUS(PLUGIN_FAILED), "cannot start: ", &self->start_failure);
}

void pool_tend(pool *self)
{
    if (self->candidate && self->candidate->info)
        promote_candidate(self);
    if (self->is_withdrawn && self->queue.waiting == 0 && pool_count(self).busy == 0)
        replace(&self->current, NULL);
    review_workers(self);

    pool_census census = pool_count(self);
    keep_warm(self, &census);
    size_t members = self->current ? self->current->settings->race.count : 0;
    self->queue.is_race = members > 0;
    self->queue.max_running =
        self->current ? howmany(self->current->limits.workers, MAX(members, 1)) : 0;
    self->queue.idle_workers = census.idle;
}

void pool_fail_stranded_jobs(pool *self)
{
    if (self->queue.waiting > 0 && !self->current && !self->candidate)
        fail_waiting_jobs(self, STATUS(UNKNOWN_PLUGIN),
                          *self->refusal.chars ? "was refused: " : "was removed", &self->refusal);
}

bool pool_is_at_rest(const pool *self)
{
    pool_census census = pool_count(self);
    return census.idle == census.all && self->queue.waiting == 0 && !self->candidate &&
           !self->back_off.place;
}
