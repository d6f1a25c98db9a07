#include "store/store.h"

#include "base/alloc.h"
#include "store/actor.h"
#include "store/fetch.h"

#include <sys/param.h>

/* A claimed job that has not started after so long is better off with another daemon. */
#define UNSTARTED_LIMIT SECOND
#define CLOSING_PATIENCE (5 * SECOND)
/* A failure is logged only so long after the last: one that is the same, and one that differs. On a
 * full disk each request fails, and PostgreSQL names now one file and now another. */
#define REPEAT_FAILURE (60 * SECOND)
#define OTHER_FAILURE (10 * SECOND)

enum { SLOW_BYTES_A_SECOND = 16 << 20 };

struct store {
    const config *config;
    loop *loop;
    store_actor *actor;
    source actor_source;
    runner runner;
    calls calls;

    store_round *next, *out; /* the round that is being filled, and the one with the actor */
    timer tick, overdue;
    nanos ticked_at;
    bool may_receive, has_news, is_tick_due;
    timer last_chance; /* while it closes: the end of the grace */

    bool is_reachable;
    bool is_failing; /* results could not be recorded, so they are tried again only at ticks */
    error_text failure;
    nanos logged_at; /* NEVER if the next failure is to be logged at once */
    store_totals totals;
    int64_t held;
    uint64_t errors;
};

static nanos now(const store *self)
{
    return self->loop->timers.now;
}

/* How long the database may take over the round that is out, before it counts as unreachable. */
static nanos patience(const store *self)
{
    nanos usual = MAX(self->config->store.lease / 3, 2 * SECOND);
    nanos for_size = (nanos)(self->out->size / SLOW_BYTES_A_SECOND) * SECOND;
    return (self->runner.is_closing ? MIN(usual, CLOSING_PATIENCE) : usual) + for_size;
}

static bool is_winding_up(const store *self)
{
    return self->calls.refusal == STATUS(SHUTTING_DOWN);
}

/* Health */

static void log_failure(store *self, const error_text *why)
{
    nanos pause = strcmp(why->chars, self->failure.chars) == 0 ? REPEAT_FAILURE : OTHER_FAILURE;
    if (self->logged_at != NEVER && now(self) - self->logged_at < pause)
        return;
    log_error("%s", why->chars);
    self->failure = *why;
    self->logged_at = now(self);
}

static void lose_touch(store *self, const char *cause)
{
    error_text why;
    error_text_set(&why, "the store cannot be reached: %s", cause);
    if (self->is_reachable)
        self->logged_at = NEVER;
    log_failure(self, &why);
    self->is_reachable = false;
    calls_refuse(&self->calls, self->out,
                 is_winding_up(self) ? STATUS(SHUTTING_DOWN) : STATUS(BUSY), why.chars);
}

static void regain_touch(store *self)
{
    log_info("store: reached %s", self->calls.store_id);
    self->is_reachable = true;
    self->logged_at = NEVER;
    if (!is_winding_up(self))
        self->calls.refusal = STATUS(OK);
}

static void on_overdue(timer *overdue)
{
    store *self = OWNER(overdue, store, overdue);
    /* It may be this daemon that was held up. */
    if (store_actor_has_input(self->actor)) {
        self->may_receive = true;
        timers_set(&self->loop->timers, overdue, now(self) + patience(self));
        return;
    }
    if (!self->is_reachable)
        return;
    error_text cause;
    error_text_set(&cause, "the database has not answered for %g s", in_seconds(patience(self)));
    self->errors++;
    lose_touch(self, cause.chars);
}

static void note_health(store *self, const store_round *round)
{
    self->errors += round->failures;
    if (!round->is_connected) {
        lose_touch(self, round->failures ? round->failure.chars : "the connection was closed");
        return;
    }
    memcpy(self->calls.store_id, round->store_id, STORE_ID_SIZE);
    if (!self->is_reachable)
        regain_touch(self);
    if (round->failures > 0) {
        error_text why;
        error_text_set(&why, "the store failed: %s", round->failure.chars);
        log_failure(self, &why);
    }
}

/* Rounds */

/* An idle daemon on SQLite has only old results to delete. */
static void schedule_tick(store *self)
{
    const store_config *own = &self->config->store;
    bool is_idle = !own->url && self->is_reachable && self->totals.unfinished == 0;
    nanos interval =
        is_idle ? MAX(MIN(own->keep / 4, 60 * SECOND), SECOND) : MIN(own->lease / 4, SECOND);
    timers_set(&self->loop->timers, &self->tick, self->ticked_at + interval);
}

static void on_tick(timer *tick)
{
    OWNER(tick, store, tick)->is_tick_due = true;
}

/* Returns whether the round has a reason to go. */
static bool fill_round(store *self, store_round *round)
{
    round->is_stopping = self->runner.is_closing;
    bool has_calls = calls_add_to(&self->calls, round);
    if (is_winding_up(self))
        return has_calls;
    bool is_healthy = self->is_reachable && !self->is_failing;
    round->is_tick = self->is_tick_due;
    if (round->is_tick) {
        runner_give_back(&self->runner, now(self) - UNSTARTED_LIMIT);
        runner_add_reports(&self->runner, round);
    }
    if (is_healthy || round->is_tick)
        runner_add_outcomes(&self->runner, round);
    if (is_healthy) {
        runner_add_pieces(&self->runner, round);
        runner_add_claims(&self->runner, round);
    }
    return round->is_tick || self->has_news || has_calls || !STAILQ_EMPTY(&round->outcomes) ||
           !STAILQ_EMPTY(&round->pieces) || !STAILQ_EMPTY(&round->claims);
}

static void send_round_if_due(store *self)
{
    if (self->out || !fill_round(self, self->next))
        return;
    self->out = self->next;
    self->next = round_new();
    if (self->out->is_tick)
        self->ticked_at = now(self);
    self->has_news = self->is_tick_due = false;
    timers_set(&self->loop->timers, &self->overdue, now(self) + patience(self));
    store_actor_send(self->actor, self->out);
    self->may_receive = true;
}

static void take_round(store *self, store_round *round)
{
    self->out = NULL;
    timers_cancel(&self->loop->timers, &self->overdue);
    note_health(self, round);
    if (round->is_tick || !STAILQ_EMPTY(&round->outcomes))
        self->is_failing = !STAILQ_EMPTY(&round->outcomes) && !round->has_recorded;
    /* If a tick is what breaks the connection, the next one must wait for its time. */
    self->is_tick_due |= round->is_connected && (round->wants_tick || round->has_reconnected);
    if (round->has_surveyed) {
        self->totals = round->totals;
        self->held = round->held;
    }
    runner_take(&self->runner, round);
    /* Sending thousands of tickets takes milliseconds, in which the next jobs can be stored. */
    if (round_is_burst(round))
        send_round_if_due(self);
    calls_take(&self->calls, round);
    const outcome *each;
    STAILQ_FOREACH (each, &round->outcomes, next)
        if (each->has_ended_job)
            fetches_answer(&self->calls, each);
    for (size_t i = 0; i < round->changed.count; i++)
        fetches_wake(&self->calls, round->changed.rows[i]);
    if (round->has_reconnected)
        fetches_wake_all(&self->calls);
    round_destroy(round);
    schedule_tick(self);
}

static bool receive(store *self)
{
    bool any = false;
    for (store_round *round; self->may_receive && store_actor_receive(self->actor, &round);) {
        any = true;
        if (round)
            take_round(self, round);
        else
            self->has_news = true;
    }
    self->may_receive = false;
    return any;
}

static void on_actor(source *actor_source)
{
    OWNER(actor_source, store, actor_source)->may_receive = true;
}

/* Closing */

/* Calls are served while stored jobs still run here, so that those who wait for them get them. A
 * database that fails has the whole grace to come back for what is still to be recorded. */
static bool has_finished_work(const store *self)
{
    bool has_outcomes =
        !STAILQ_EMPTY(&self->runner.outcomes) || (self->out && !STAILQ_EMPTY(&self->out->outcomes));
    bool is_stuck = !self->is_reachable || self->is_failing;
    bool is_recorded = !has_outcomes && !self->out;
    bool is_hopeless = is_stuck && (!has_outcomes || !self->last_chance.place);
    return TAILQ_EMPTY(&self->runner.held) && (is_recorded || is_hopeless);
}

static bool wind_up(store *self)
{
    if (!self->runner.is_closing || is_winding_up(self))
        return false;
    runner_give_back(&self->runner, NEVER);
    if (!has_finished_work(self))
        return false;
    /* What is queued still has its round, since it may be the fetch of the last job. */
    self->calls.refusal = STATUS(SHUTTING_DOWN);
    error_text_set(&self->calls.reason, "the daemon is stopping");
    fetches_wake_all(&self->calls);
    return true;
}

bool store_tend(store *self)
{
    if (!self)
        return false;
    if (receive(self))
        return true;
    bool has_changed = wind_up(self);
    send_round_if_due(self);
    return receive(self) || has_changed;
}

void store_close(store *self)
{
    if (!self)
        return;
    runner_close(&self->runner);
    self->is_tick_due = true; /* which tells the database that the daemon is stopping */
    timers_set(&self->loop->timers, &self->last_chance, now(self) + self->config->grace);
    if (self->out)
        timers_set(&self->loop->timers, &self->overdue, now(self) + patience(self));
}

bool store_is_done(const store *self)
{
    return !self || (is_winding_up(self) && (!self->out || !self->is_reachable));
}

/* Its life */

store *store_new(const config *settings, loop *events, error_text *why)
{
    store *self = NEW(store, .config = settings, .loop = events, .tick.fire = on_tick,
                      .overdue.fire = on_overdue, .is_tick_due = true, .logged_at = NEVER);
    calls_init(&self->calls, settings, &events->timers, &self->runner);
    if ((self->actor = store_actor_new(settings, self->calls.store_id, &self->failure)))
        return self;
    error_text_set(why, "cannot open the store: %s", self->failure.chars);
    free(self);
    return NULL;
}

void store_start(store *self, job_table *jobs, pool_finder pools)
{
    self->next = round_new();
    runner_init(&self->runner, self->config, jobs, pools);
    if (!loop_watch(self->loop, &self->actor_source, store_actor_start(self->actor), on_actor))
        must(NULL);
    if (*self->calls.store_id)
        regain_touch(self);
    else
        lose_touch(self, self->failure.chars);
}

static void release_started(store *self)
{
    if (self->out) {
        if (!self->out->has_recorded)
            STAILQ_CONCAT(&self->runner.outcomes, &self->out->outcomes);
        calls_take(&self->calls, self->out);
        round_destroy(self->out);
    }
    round_destroy(self->next);
    size_t unrecorded = runner_release(&self->runner);
    if (unrecorded > 0)
        log_warning("store: the database did not take %zu of the results in time (--grace), so "
                    "their jobs will run again",
                    unrecorded);
    calls_release(&self->calls);
    timers_cancel(&self->loop->timers, &self->tick);
    timers_cancel(&self->loop->timers, &self->last_chance);
    timers_cancel(&self->loop->timers, &self->overdue);
}

void store_destroy(store *self)
{
    if (!self)
        return;
    loop_forget(self->loop, &self->actor_source);
    store_actor_destroy(self->actor);
    if (self->next)
        release_started(self);
    free(self);
}

calls *store_calls_of(store *self)
{
    return &self->calls;
}

const char *store_id(const store *self)
{
    return self ? self->calls.store_id : "";
}

Puzzled__V1__StoreStats *store_stats(const store *self, Puzzled__V1__StoreStats *into)
{
    if (!self)
        return NULL;
    puzzled__v1__store_stats__init(into);
    into->engine = self->config->store.url ? "postgresql" : "sqlite";
    into->reachable = self->is_reachable;
    into->waiting_jobs = (uint64_t)MAX(self->totals.unfinished - self->held, 0);
    into->running_jobs = (uint64_t)self->held;
    into->finished_jobs = (uint64_t)MAX(self->totals.finished, 0);
    into->bytes = (uint64_t)MAX(self->totals.bytes, 0);
    into->max_bytes = self->config->store.max_bytes;
    into->errors = self->errors;
    return into;
}
