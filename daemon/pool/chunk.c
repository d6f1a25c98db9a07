#include "pool/chunk.h"

#include "jobs/ending.h"
#include "pool/result.h"

#include <sys/param.h>

#define CHUNK_TIME (500 * MICROSECOND)

static uint32_t quota(const chunk *self)
{
    nanos jobs = CHUNK_TIME * self->first / (self->busy_time + 1);
    return (uint32_t)MAX(1, MIN(jobs, CHANNEL_MAX_CHUNK));
}

void chunk_fill(chunk *self)
{
    uint32_t most = quota(self), count = 0;
    size_t used = 0;
    for (job *next; count < most && (next = queue_peek(self->queue));) {
        /* A large job goes alone, so that it is not copied in only to be taken back. */
        if (count > 0 && used + next->record->size > CHANNEL_CHUNK_BYTES)
            break;
        queue_pop(self->queue, next);
        next->wake_holder = self->wake_holder;
        memcpy(self->channel.records + used, next->record, next->record->size);
        used += next->record->size;
        self->jobs[count++] = next;
    }
    self->first = 0;
    self->end = count;
    self->is_closed = false;
    self->report_offset = 0;
    self->busy_time = 0;
    self->progress_seen = self->channel.control->progress.serial;
    channel_offer(&self->channel, count);
}

bool chunk_has_started(const chunk *self)
{
    return self->channel.control->claimed != 0;
}

bool chunk_wants_stop(const chunk *self)
{
    for (uint32_t i = self->first; i < self->end; i++)
        if (self->jobs[i]->state == JOB_STOPPING)
            return true;
    return false;
}

static void take_back_from(chunk *self, uint32_t index)
{
    while (self->end > index) {
        job *unstarted = self->jobs[--self->end];
        if (unstarted->state == JOB_STOPPING)
            job_end_stopped(unstarted, "before it started");
        else
            queue_put_back(self->queue, unstarted);
    }
}

static bool deliver_next(chunk *self, const char *plugin_version)
{
    static report next; /* too large for the stack of a hot function */
    const channel *shared = &self->channel;
    if (!report_read(&next, shared->reports + self->report_offset,
                     shared->reports_size - self->report_offset, shared->terms.max_answer))
        return false;
    self->report_offset += report_size(&next.facts);
    self->busy_time += MAX(0, MIN(next.facts.duration, SECOND));
    result_deliver(self->jobs[self->first++], &next, plugin_version);
    return true;
}

bool chunk_settle(chunk *self, const char *plugin_version)
{
    uint32_t claimed = self->is_closed ? self->end : channel_close(&self->channel);
    uint32_t published = self->channel.control->published;
    self->is_closed = true;

    bool sound = claimed <= self->end && published <= claimed && claimed - published <= 1 &&
                 published >= self->first;
    while (sound && self->first < published)
        sound = deliver_next(self, plugin_version);
    /* If the channel is spoilt, one job stays to take the blame, so that none can do it for ever.
     */
    take_back_from(self, sound ? claimed : self->first + 1);
    return sound;
}

job *chunk_running(const chunk *self)
{
    return self->first < self->end ? self->jobs[self->first] : NULL;
}

job *chunk_take_running(chunk *self)
{
    job *running = chunk_running(self);
    self->end = self->first;
    return running;
}

bool chunk_relay_progress(chunk *self)
{
    job *running = chunk_running(self);
    progress_note note;
    if (!running || !running->record->want_progress ||
        !progress_read(&self->channel.control->progress, &self->progress_seen, &note) ||
        note.job != self->first)
        return false;
    job_tell_progress(running, note.fraction, note.words.chars);
    return true;
}
