#include "pool/chunk.h"

#include "pool/result.h"

#include <string.h>
#include <sys/param.h>

/* How long finished and unstarted jobs may be held up by a slow one in their chunk. */
#define PATIENCE MILLISECOND
/* A job that has run this long may be paused. A shorter one is better left to finish. */
#define LONG_AFTER (5 * MILLISECOND)
/* How often a long job is looked at, for progress. */
#define LOOK_INTERVAL (100 * MILLISECOND)
/* How long a worker with no job left has to say so. */
#define FINISH_GRACE (2 * SECOND)

nanos chunk_begin(chunk *self, lane *from, nanos now)
{
    self->first = 0;
    self->end = run_begin(&self->run, from, self->jobs, CHANNEL_MAX_CHUNK, CHANNEL_CHUNK_BYTES);
    char *at = self->channel.records;
    for (uint32_t i = 0; i < self->end; i++)
        at = mempcpy(at, self->jobs[i]->record, self->jobs[i]->record->size);
    self->is_closed = false;
    self->report_offset = 0;
    self->offered_at = now;
    self->kill_at = NEVER;
    self->grace = (grace){0};
    self->paused_time = 0;
    self->progress_seen = channel_progress_serial(&self->channel);
    channel_offer(&self->channel, self->end);
    return now + (self->end > 1 ? PATIENCE : LONG_AFTER);
}

/* Settling */

static job *running_job(const chunk *self)
{
    return self->first < self->end ? self->jobs[self->first] : NULL;
}

static void take_back_from(chunk *self, uint32_t index)
{
    while (self->end > index) {
        job *unstarted = self->jobs[--self->end];
        if (unstarted->stop != STOP_NONE)
            job_end_stopped(unstarted, "before it started");
        else
            queue_put_back(unstarted);
    }
}

static bool deliver_next(chunk *self)
{
    static report next; /* too large for the stack of a hot function */
    const channel *shared = &self->channel;
    if (!report_read(&next, shared->reports + self->report_offset,
                     shared->reports_size - self->report_offset, shared->terms.max_answer))
        return false;
    self->report_offset += report_size(&next.facts);
    next.facts.duration = MAX(next.facts.duration, self->paused_time) - self->paused_time;

    job *done = self->jobs[self->first++];
    run_note_duration(done, next.facts.duration);
    result_deliver(done, &next, self->plugin_version);
    return true;
}

/* Closes the chunk, so that at most one job is left. Returns false if the channel makes no sense.
 */
static bool settle(chunk *self)
{
    bool was_open = !self->is_closed;
    uint32_t claimed = was_open ? channel_close(&self->channel) : self->end;
    uint32_t published = channel_published(&self->channel);
    self->is_closed = true;
    if (was_open && claimed == 0)
        run_refund(&self->run);

    bool sound = claimed <= self->end && published <= claimed && claimed - published <= 1 &&
                 published >= self->first;
    while (sound && self->first < published)
        sound = deliver_next(self);
    /* From a corrupt channel one job stays to take the blame, so that none can do it for ever. */
    take_back_from(self, sound ? claimed : self->first + 1);
    self->has_worked |= self->end > 0;
    if (was_open && running_job(self))
        run_follow(&self->run, running_job(self));
    return sound;
}

void chunk_end(chunk *self)
{
    self->end = self->first;
    run_end(&self->run);
}

job *chunk_salvage(chunk *self, nanos now)
{
    chunk_resume(self, now);
    settle(self);
    return running_job(self);
}

/* Pausing */

void chunk_pause(chunk *self)
{
    run_pause(&self->run);
}

void chunk_resume(chunk *self, nanos now)
{
    if (!self->run.is_paused)
        return;
    self->paused_time += now - self->run.since;
    channel_add_pause(&self->channel, now - self->run.since);
    run_resume(&self->run);
}

/* Looking */

static bool wants_stop(const chunk *self)
{
    for (uint32_t i = self->first; i < self->end; i++)
        if (self->jobs[i]->stop != STOP_NONE)
            return true;
    return false;
}

static void follow_progress(chunk *self, job *running, nanos now)
{
    progress_note note;
    if (now < self->progress_at + LOOK_INTERVAL ||
        !channel_read_progress(&self->channel, &self->progress_seen, &note) ||
        note.job != self->first)
        return;
    self->progress = note;
    self->progress_at = now;
    self->run.progress = &self->progress;

    wire_progress progress;
    const job_owner *owner = running->group->owner;
    if (running->record->want_progress && owner->on_progress && job_progress(running, &progress))
        owner->on_progress(running, &progress);
}

/* Returns when the job next needs a look. */
static nanos watch_job(chunk *self, job *running, nanos now)
{
    nanos next = now + LOOK_INTERVAL, limit = running->group->run_timeout;
    if (limit > 0 && job_run_time(running) >= limit)
        job_stop(running, STOP_RUN_TIMEOUT);
    else if (limit > 0 && !self->run.is_paused)
        next = MIN(next, now + limit - job_run_time(running));

    if (running->stop != STOP_NONE && self->kill_at == NEVER) {
        channel_ask_to_stop(&self->channel);
        chunk_resume(self, now);
        self->kill_at = grace_begin(&self->grace, self->worker);
    }
    nanos long_at = self->offered_at + LONG_AFTER;
    self->run.may_pause = now >= long_at && running->stop == STOP_NONE;
    follow_progress(self, running, now);
    return MIN(now < long_at ? long_at : NEVER, MIN(next, self->kill_at));
}

static chunk_state give_up_on_corrupt(chunk *self, error_text *why)
{
    error_text_set(why, "the plugin overwrote the worker's memory");
    if (running_job(self))
        job_fail(running_job(self), STATUS(PLUGIN_FAILED), "%s", why->chars);
    chunk_end(self);
    return CHUNK_NEEDS_KILL;
}

static chunk_state give_up_on_overdue(chunk *self, error_text *why)
{
    job *running = running_job(self);
    error_text_set(why, running ? "it did not stop when asked" : "it hung between jobs");
    if (running)
        job_end_stopped(running, "and did not stop, so its worker was killed");
    chunk_end(self);
    return CHUNK_NEEDS_KILL;
}

chunk_state chunk_look(chunk *self, nanos now, nanos *next, error_text *why)
{
    /* Before the channel is read, or a worker that has just finished could pass for a hung one. */
    if (now >= self->kill_at)
        self->kill_at =
            grace_extend(&self->grace, self->worker, channel_is_polling(&self->channel), now);
    bool is_finished = channel_is_finished(&self->channel);
    /* On a crowded machine the process may not have had its turn yet. Taking the jobs back at once
     * could keep it from ever starting one. */
    if (!is_finished && !channel_has_started(&self->channel) && !wants_stop(self) &&
        now - self->offered_at < LOOK_INTERVAL) {
        *next = now + PATIENCE;
        return CHUNK_GOES_ON;
    }
    if (!settle(self) || (is_finished && running_job(self)))
        return give_up_on_corrupt(self, why);

    if (running_job(self)) {
        *next = watch_job(self, running_job(self), now);
    } else {
        chunk_resume(self, now);
        chunk_end(self);
        if (is_finished)
            return CHUNK_FINISHED;
        *next = self->kill_at = MIN(self->kill_at, now + FINISH_GRACE);
    }
    return now >= self->kill_at ? give_up_on_overdue(self, why) : CHUNK_GOES_ON;
}
