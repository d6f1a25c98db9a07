#include "registry/slot.h"

#include "base/alloc.h"

enum { DELAYS_WORTH_WAITING_FOR = 3 };

slot *slot_new(const char *name, const config *settings, loop *events, watcher *shared,
               scheduler *deciding, worklist *active)
{
    slot *self = must(calloc(1, sizeof *self));
    self->activity.list = active;
    pool_init(&self->pool, name, settings, events, deciding, &self->activity);
    plugin_files_init(&self->files, pool_name(&self->pool), settings, shared, &events->timers,
                      &self->activity);
    return self;
}

void slot_destroy(slot *self)
{
    plugin_files_release(&self->files);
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

static void withdraw(slot *self)
{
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

static bool differs_in_settings_alone(const version *next, const version *serving)
{
    return strcmp(next->sha256, serving->sha256) == 0 &&
           strcmp(next->settings->text, serving->settings->text) != 0;
}

static void consider(slot *self, version *next)
{
    const version *serving = pool_serving(&self->pool);
    bool is_serving = serving && strcmp(serving->identity, next->identity) == 0;
    bool is_known = strcmp(self->tried, next->identity) == 0;
    memcpy(self->tried, next->identity, sizeof self->tried);
    if (is_serving) {
        pool_try(&self->pool, NULL);
        self->state = SLOT_SERVING;
    }
    if (is_serving || is_known) {
        version_let_go(next);
        return;
    }
    self->state = SLOT_TRYING;
    self->is_about_conf = serving && differs_in_settings_alone(next, serving);
    pool_try(&self->pool, next);
}

/* A NAME.conf that is left behind does not keep a removed library serving. */
static bool has_lost_its_library(const slot *self)
{
    const version *last = self->pool.current ? self->pool.current : self->pool.candidate;
    return last && !settings_name_a_program(last->settings) && !self->files.library.path;
}

static void fail_to_read(slot *self, read_outcome outcome, const error_text *why)
{
    /* A candidate was made from whole files, and may go on until the next is ready. */
    if (outcome != READ_REFUSED && self->state == SLOT_TRYING)
        return;
    self->tried[0] = '\0';
    self->is_about_conf = self->files.is_conf_at_fault;
    pool_try(&self->pool, NULL);
    if (outcome == READ_REFUSED && has_lost_its_library(self) && !self->pool.is_withdrawn)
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

void slot_tend(slot *self, uint64_t last_scan)
{
    read_files(self, last_scan);
    pool_tend(&self->pool);
    if (self->state == SLOT_TRYING && !self->pool.candidate && *self->pool.refusal.chars) {
        set_refused(self, &self->pool.refusal);
    } else if (self->state == SLOT_TRYING && !self->pool.candidate) {
        self->state = SLOT_SERVING;
        self->has_served = true;
    }
}

bool slot_is_at_rest(const slot *self)
{
    return plugin_files_are_at_rest(&self->files) && pool_is_at_rest(&self->pool);
}

bool slot_is_busy(const slot *self)
{
    unsigned delays = self->files.delays;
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
