#include "registry/slot.h"

#include "base/alloc.h"

#include <errno.h>

#define RESTORE_AGAIN SECOND

enum { DELAYS_WORTH_WAITING_FOR = 3 };

static void on_restore_pause(timer *pause)
{
    slot *self = OWNER(pause, slot, restore_pause);
    self->has_fallen_back = false;
    worklist_add(&self->activity);
}

slot *slot_new(const char *name, const config *settings, loop *events, watcher *shared,
               scheduler *deciding, worklist *active)
{
    slot *self = must(calloc(1, sizeof *self));
    self->activity.list = active;
    pool_init(&self->pool, name, settings, events, deciding, &self->activity);
    plugin_files_init(&self->files, pool_name(&self->pool), settings, shared, &events->timers,
                      &self->activity);
    history_init(&self->history, settings, pool_name(&self->pool));
    self->restore_pause.fire = on_restore_pause;
    return self;
}

void slot_destroy(slot *self)
{
    plugin_files_release(&self->files);
    timers_cancel(self->files.clock, &self->restore_pause);
    history_release(&self->history);
    pool_release(&self->pool);
    worklist_remove(&self->activity);
    free(self);
}

static const char *name_of(const slot *self)
{
    return pool_name(&self->pool);
}

const char *slot_subject(const slot *self)
{
    const char *conf = self->files.conf.path;
    return self->is_about_conf && conf ? conf : plugin_files_main(&self->files);
}

/* See pool_try. */
static void try_files(slot *self, version *candidate)
{
    if (self->is_restoring)
        error_text_set(&self->restore_failure, "its files changed meanwhile");
    self->is_restoring = self->has_fallen_back = false;
    pool_try(&self->pool, candidate);
}

static void withdraw(slot *self)
{
    try_files(self, NULL);
    pool_withdraw(&self->pool);
    self->state = SLOT_EMPTY;
    self->tried[0] = '\0';
}

void slot_close(slot *self)
{
    worklist_add(&self->activity);
    plugin_files_update(&self->files, NULL, NULL, false);
    withdraw(self);
}

static void withdraw_for_lack_of_code(slot *self)
{
    if (pool_serving(&self->pool))
        log_info("%s: its file is gone, so it takes no more jobs", name_of(self));
    history_forget(&self->history);
    withdraw(self);
}

static bool is_missing(const found_file *file)
{
    return file && file->missing_since != NEVER;
}

void slot_update(slot *self, const found_file *library, const found_file *conf, scan current)
{
    worklist_add(&self->activity);
    if (is_missing(library) || is_missing(conf))
        return;
    if (!slot_is_busy(self))
        self->busy_since = current.number;
    bool was_touched = plugin_files_update(&self->files, library, conf, current.is_reload);
    if (!library && !conf)
        withdraw_for_lack_of_code(self);
    /* The fault may have been outside the files, as in a library that the plugin needs. */
    if (self->state == SLOT_REFUSED && (was_touched || current.is_reload))
        self->tried[0] = '\0';
}

static void set_state(slot *self, slot_state state, const error_text *why)
{
    self->state = state;
    self->reason = *why;
    utf8_mend(self->reason.chars, strlen(self->reason.chars));
}

static void set_refused(slot *self, const error_text *why)
{
    set_state(self, SLOT_REFUSED, why);
    self->refusals++;
    const version *serving = pool_serving(&self->pool);
    log_warning("%s: refused %s: %s%s%s", name_of(self), slot_subject(self), why->chars,
                serving ? "; still serving version " : "", serving ? serving->info->version : "");
}

static bool is_rolled_back(const slot *self)
{
    return *self->content && strcmp(self->content, self->history.index.rejected) == 0;
}

static void set_rolled_back(slot *self)
{
    self->state = SLOT_REFUSED;
    self->is_about_conf = false;
    error_text_set(&self->reason, "it was rolled back; change it, or roll back again to serve it");
}

static bool differs_in_settings_alone(const version *next, const version *serving)
{
    return strcmp(next->sha256, serving->sha256) == 0 &&
           strcmp(next->settings->text, serving->settings->text) != 0;
}

static void consider(slot *self, version *next)
{
    const version *serving = pool_serving(&self->pool);
    bool is_known = strcmp(self->tried, next->identity) == 0;
    memcpy(self->tried, next->identity, sizeof self->tried);
    memcpy(self->content, next->content, sizeof self->content);
    if (!is_rolled_back(self))
        history_lift_rejection(&self->history);

    if (is_rolled_back(self)) {
        set_rolled_back(self);
        self->has_fallen_back &= is_known;
    } else if (serving && strcmp(serving->identity, next->identity) == 0) {
        try_files(self, NULL);
        self->state = SLOT_SERVING;
    } else if (!is_known) {
        self->state = SLOT_TRYING;
        self->is_about_conf = serving && differs_in_settings_alone(next, serving);
        try_files(self, version_hold(next));
    }
    version_let_go(next);
}

/* A NAME.conf that is left behind does not keep a removed library serving. */
static bool has_lost_its_library(const slot *self, const version *last)
{
    return last && !settings_source_key(last->settings) && !self->files.library.path;
}

static void fail_to_read(slot *self, read_outcome outcome, const error_text *why)
{
    /* A candidate was made from whole files, and may go on until the next is ready. */
    if (outcome != READ_REFUSED && self->state == SLOT_TRYING)
        return;
    self->tried[0] = self->content[0] = '\0';
    self->is_about_conf = self->files.is_conf_at_fault;
    try_files(self, NULL);
    if (outcome == READ_REFUSED && has_lost_its_library(self, pool_serving(&self->pool)))
        withdraw_for_lack_of_code(self);

    if (outcome == READ_DELAYED && self->files.delays == 1)
        log_warning("%s: will try %s again: %s", name_of(self), slot_subject(self), why->chars);
    if (outcome != READ_REFUSED)
        set_state(self, SLOT_WAITING, why);
    else if (self->state != SLOT_REFUSED || strcmp(why->chars, self->reason.chars) != 0)
        set_refused(self, why);
}

static void read_files(slot *self, uint64_t last_scan)
{
    version *next;
    error_text why;
    if (!slot_is_busy(self))
        self->busy_since = last_scan + 1; /* whatever begins now is not that scan's doing */
    read_outcome outcome = plugin_files_tend(&self->files, &next, &why);
    if (outcome == READ_DONE)
        consider(self, next);
    else if (outcome != READ_UNDER_WAY)
        fail_to_read(self, outcome, &why);
}

/* Earlier versions */

static void restore(slot *self, version *earlier)
{
    pool_try(&self->pool, earlier);
    self->is_restoring = true;
    self->restore_failure.chars[0] = '\0';
    worklist_add(&self->activity);
}

static void fail_to_restore(slot *self, const error_text *why)
{
    self->restore_failure = *why;
    log_warning("%s: cannot serve the version that was kept: %s", name_of(self), why->chars);
}

static void fall_back(slot *self)
{
    const char *content = self->history.index.serving;
    if (self->state != SLOT_REFUSED || pool_takes_jobs(&self->pool) || self->has_fallen_back ||
        !*content)
        return;
    self->has_fallen_back = true;
    error_text why;
    version *kept = archive_restore(self->files.config, name_of(self), content, &why);
    timers *clock = self->files.clock;
    if (!kept && errno == EAGAIN)
        timers_set(clock, &self->restore_pause, clock->now + RESTORE_AGAIN);
    if (!kept) {
        fail_to_restore(self, &why);
    } else if (has_lost_its_library(self, kept)) {
        version_let_go(kept);
        history_forget(&self->history);
    } else {
        log_info("%s: going back to the version that served before the restart", name_of(self));
        restore(self, kept);
    }
}

wire_status slot_roll_back(slot *self, uint64_t last_scan, error_text *why)
{
    const history *past = &self->history;
    if (slot_is_busy(self) || self->pool.candidate) {
        error_text_set(why, "%s is loading; try again in a moment", name_of(self));
        return STATUS(BUSY);
    }
    if (!*past->index.previous) {
        error_text_set(why, "%s has no earlier version to go back to%s", name_of(self),
                       past->config->state_dir ? ""
                                               : "; only with --state does one outlast a restart");
        return STATUS(UNSUPPORTED);
    }
    error_text cause;
    version *earlier =
        past->previous ? version_hold(past->previous)
                       : archive_restore(past->config, name_of(self), past->index.previous, &cause);
    if (!earlier) {
        wire_status status = errno == EAGAIN ? STATUS(BUSY) : STATUS(PLUGIN_FAILED);
        error_text_set(why, "%s cannot go back: %s", name_of(self), cause.chars);
        return status;
    }
    self->busy_since = last_scan;
    restore(self, earlier);
    return STATUS(OK);
}

/* Files that were accepted, and now give way to an earlier version, have been rolled back. */
static void end_restoring(slot *self)
{
    self->is_restoring = false;
    if (*self->pool.refusal.chars) {
        fail_to_restore(self, &self->pool.refusal);
        self->pool.refusal = self->reason; /* jobs are told about the files */
        return;
    }
    version *restored = self->pool.current;
    bool is_as_files = strcmp(restored->content, self->content) == 0;
    bool were_accepted = self->state == SLOT_SERVING || is_rolled_back(self);
    history_add(&self->history, restored, were_accepted && !is_as_files ? self->content : "");
    self->has_served = true;
    if (is_rolled_back(self))
        set_rolled_back(self);
    else if (were_accepted)
        self->state = SLOT_SERVING;
}

static void end_trying(slot *self)
{
    if (*self->pool.refusal.chars) {
        set_refused(self, &self->pool.refusal);
        return;
    }
    history_add(&self->history, self->pool.current, "");
    self->state = SLOT_SERVING;
    self->has_served = true;
}

void slot_tend(slot *self, uint64_t last_scan)
{
    /* The files wait for a restoration, unless that is being held up. */
    if (!self->is_restoring || self->pool.trial.failures > 0)
        read_files(self, last_scan);
    pool_tend(&self->pool);
    if (!self->pool.candidate && self->is_restoring) {
        end_restoring(self);
        read_files(self, last_scan);
    } else if (!self->pool.candidate && self->state == SLOT_TRYING) {
        end_trying(self);
    }
    fall_back(self);
    pool_fail_stranded_jobs(&self->pool);
}

bool slot_is_at_rest(const slot *self)
{
    return plugin_files_are_at_rest(&self->files) && pool_is_at_rest(&self->pool);
}

bool slot_is_busy(const slot *self)
{
    unsigned delays = self->files.delays;
    if (self->is_restoring)
        return self->pool.trial.failures < DELAYS_WORTH_WAITING_FOR;
    if (delays >= DELAYS_WORTH_WAITING_FOR)
        return false;
    return plugin_files_are_being_read(&self->files) || delays > 0 ||
           (self->state == SLOT_TRYING && self->pool.trial.failures < DELAYS_WORTH_WAITING_FOR);
}

bool slot_is_starved(const slot *self)
{
    return (self->files.delays > 0 && !pool_serving(&self->pool)) || pool_is_starved(&self->pool);
}

bool slot_has_figures(const slot *self)
{
    bool any = self->has_served || self->pool.queue.waiting > 0;
    for (int status = 0; status < STATUS_COUNT; status++)
        any |= self->pool.queue.stats.jobs[status] > 0;
    return any;
}

bool slot_is_needless(const slot *self)
{
    return !plugin_files_main(&self->files) && !slot_has_figures(self) &&
           pool_count(&self->pool).all == 0;
}
