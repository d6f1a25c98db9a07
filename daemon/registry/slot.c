#include "registry/slot.h"

#include "base/alloc.h"

#include <unistd.h>

/* Linkers and install delete a file before they write the new one. */
#define REMOVAL_GRACE (400 * MILLISECOND)

enum { COARSEST_FILE_TIME_S = 1 };

static void copy_next_slice(timer *next_slice);

slot *slot_new(const char *name, const config *settings, loop *events, scheduler *deciding)
{
    slot *self = NEW(slot, .missing_since = NEVER, .next_slice.fire = copy_next_slice);
    pool_init(&self->pool, name, settings, events, deciding);
    return self;
}

void slot_destroy(slot *self)
{
    pool_release(&self->pool);
    free(self->path);
    free(self);
}

static const char *name_of(const slot *self)
{
    return pool_name(&self->pool);
}

static void set_refused(slot *self, const error_text *why)
{
    self->state = SLOT_REFUSED;
    self->reason = *why;
    self->refusals++;
    utf8_mend(self->reason.chars, strlen(self->reason.chars));
    const version *serving = pool_serving(&self->pool);
    log_warning("%s: refused %s: %s%s%s", name_of(self), self->path, why->chars,
                serving ? "; still serving version " : "", serving ? serving->info->version : "");
}

static void stop_copying(slot *self)
{
    snapshot_abandon(&self->copy);
    timers_cancel(&self->pool.loop->timers, &self->next_slice);
}

void slot_close(slot *self)
{
    stop_copying(self);
    pool_withdraw(&self->pool);
    self->state = SLOT_EMPTY;
}

bool slot_is_busy(const slot *self)
{
    return self->copy.is_under_way || self->state == SLOT_TRYING;
}

static void set_file(slot *self, const found_file *file)
{
    stop_copying(self);
    free(self->path);
    self->path = file ? must(strdup(file->path)) : NULL;
    self->rank = file ? file->rank : 0;
    self->seen = (struct stat){0};
    self->sha256[0] = '\0';
    if (file)
        return;
    if (pool_serving(&self->pool))
        log_info("%s: its file is gone, so it takes no more jobs", name_of(self));
    slot_close(self);
}

static bool is_confined(const slot *self)
{
    return !string_list_has(&self->pool.config->unconfined, name_of(self));
}

static void consider(slot *self, const snapshot *copy)
{
    const version *serving = pool_serving(&self->pool);
    bool is_serving = serving && strcmp(serving->sha256, copy->sha256) == 0 &&
                      strcmp(serving->path, self->path) == 0;
    bool is_known = strcmp(self->sha256, copy->sha256) == 0;
    memcpy(self->sha256, copy->sha256, sizeof self->sha256);
    if (is_serving) {
        pool_try(&self->pool, NULL);
        self->state = SLOT_SERVING;
    }
    if (is_serving || is_known) {
        close(copy->fd);
        return;
    }
    self->state = SLOT_TRYING;
    version *candidate =
        version_new(name_of(self), self->path, copy->fd, copy->sha256, is_confined(self));
    candidate->limits = self->pool.config->limits;
    pool_try(&self->pool, candidate);
}

static void act_on_copy(slot *self, snapshot_outcome outcome, const error_text *why)
{
    timers *clock = &self->pool.loop->timers;
    if (outcome == SNAPSHOT_UNDER_WAY) {
        timers_set(clock, &self->next_slice, clock->now + 1); /* on the loop's next turn */
        return;
    }
    if (outcome == SNAPSHOT_TAKEN) {
        consider(self, &self->copy);
        return;
    }
    if (outcome == SNAPSHOT_TOO_EARLY)
        self->seen = (struct stat){0};
    /* A candidate was copied from a whole file, and may go on while the next is being written. */
    if (outcome == SNAPSHOT_TOO_EARLY && self->state == SLOT_TRYING)
        return;
    self->sha256[0] = '\0';
    pool_try(&self->pool, NULL);
    if (outcome == SNAPSHOT_TOO_EARLY)
        self->state = SLOT_WRITING;
    else if (self->state != SLOT_REFUSED || strcmp(why->chars, self->reason.chars) != 0)
        set_refused(self, why);
}

static void copy_next_slice(timer *next_slice)
{
    slot *self = OWNER(next_slice, slot, next_slice);
    error_text why;
    act_on_copy(self, snapshot_continue(&self->copy, &why), &why);
}

/* Returns false if the file is still being written. */
static bool read_file(slot *self, scan current)
{
    struct stat file = {0};
    bool is_untouched = stat(self->path, &file) == 0 && snapshot_same_file(&file, &self->seen);
    /* The fault may have been outside the file: in its data, or a library that it needs. */
    if (self->state == SLOT_REFUSED && (!is_untouched || current.is_reload))
        self->sha256[0] = '\0';
    if (is_untouched && !self->is_fresh && (!current.is_reload || self->copy.is_under_way))
        return true;

    if (!slot_is_busy(self))
        self->busy_since = current.number;
    stop_copying(self);
    self->seen = file;
    self->is_fresh = time(NULL) - file.st_ctim.tv_sec <= COARSEST_FILE_TIME_S;

    error_text why;
    snapshot_outcome outcome = snapshot_begin(&self->copy, self->path, &why);
    /* The daemon's first jobs may come at once, and need a candidate to wait for. */
    while (outcome == SNAPSHOT_UNDER_WAY && current.number == 1)
        outcome = snapshot_continue(&self->copy, &why);
    act_on_copy(self, outcome, &why);
    return outcome != SNAPSHOT_TOO_EARLY;
}

bool slot_update(slot *self, const found_file *file, scan current)
{
    nanos now = self->pool.loop->timers.now;
    bool is_missing = self->path && (!file || file->rank > self->rank);
    if (is_missing && self->missing_since == NEVER)
        self->missing_since = now;
    if (is_missing && !current.is_reload && now - self->missing_since < REMOVAL_GRACE)
        return true;
    self->missing_since = NEVER;

    if (is_missing || (file && (!self->path || file->rank != self->rank)))
        set_file(self, file);
    return file && !read_file(self, current);
}

void slot_tend(slot *self)
{
    pool_tend(&self->pool);
    if (self->state != SLOT_TRYING || self->pool.candidate)
        return;
    if (*self->pool.refusal.chars) {
        set_refused(self, &self->pool.refusal);
    } else {
        self->state = SLOT_SERVING;
        self->has_served = true;
    }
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
    return self->state == SLOT_EMPTY && !slot_is_busy(self) && !slot_has_figures(self) &&
           pool_count(&self->pool).all == 0;
}
