#include "pool/chunk.h"

#include "jobs/news.h"
#include "pool/costs.h"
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
/* How long a suspended job has to save, before it is asked to stop as well. */
#define SAVE_GRACE (100 * MILLISECOND)

/* Too large for the stack of a hot function. */
static report last_report;

/* What the worker sends */

static job *held_job(const chunk *self, uint32_t index)
{
    return index >= self->first && index < self->end ? self->jobs[index] : NULL;
}

static const blob *checkpoint_for(const chunk *self, const job *which)
{
    const job_work *work = which->work;
    return work && work->checkpoint && strcmp(work->checkpoint_version, self->plugin_version) == 0
               ? work->checkpoint
               : NULL;
}

static bool send_piece(chunk *self, const job *asking)
{
    const blob *whole = checkpoint_for(self, asking);
    if (!whole || self->checkpoint_offset >= whole->size)
        return false;
    size_t size = MIN(whole->size - self->checkpoint_offset, PARCEL_PIECE);
    doorbell_send(&self->doorbell, whole->bytes + self->checkpoint_offset, size);
    self->checkpoint_offset = (self->checkpoint_offset + size) % whole->size;
    return true;
}

static void take_checkpoint(chunk *self, job *from, blob *bytes)
{
    self->saved_at = job_run_time(from);
    job_offer_checkpoint(from, bytes, self->plugin_version);
    if (from->group->is_suspended)
        job_stop(from, STOP_SHUTDOWN);
}

static bool take_answer(chunk *self, job *from, const blob *bytes)
{
    if (!report_read(&last_report, bytes->bytes, bytes->size, self->channel.terms.max_answer))
        return false;
    last_report.facts.duration =
        MAX(last_report.facts.duration, self->paused_time) - self->paused_time;
    return result_publish(from, &last_report, self->plugin_version);
}

static bool on_parcel(doorbell *bell, parcel_label label, blob *bytes)
{
    chunk *self = OWNER(bell, chunk, doorbell);
    job *from = held_job(self, label.job);
    if (!from)
        return false;
    if (label.kind == PARCEL_NEXT_PIECE)
        return send_piece(self, from);
    if (label.kind == PARCEL_CHECKPOINT)
        take_checkpoint(self, from, bytes);
    else if (!take_answer(self, from, bytes))
        return false;
    self->parcels++;
    return true;
}

/* The worker claims no further job while a log is unread; see host/serve.c. */
static job *printing_job(output_log *output)
{
    const chunk *self = OWNER(output, chunk, output);
    return held_job(self, channel_claimed(&self->channel) - 1);
}

void chunk_init(chunk *self, loop *events, timer *wake, size_t max_answer)
{
    self->run.wake = wake;
    self->doorbell = (doorbell){
        .loop = events, .max_answer = channel_report_room(max_answer), .on_parcel = on_parcel};
    self->output = (output_log){.printing_job = printing_job};
}

/* Handing over */

static void lay_out_records(chunk *self)
{
    char *at = self->channel.records;
    self->has_logs = false;
    for (uint32_t i = 0; i < self->end; i++) {
        const job *each = self->jobs[i];
        const blob *checkpoint = checkpoint_for(self, each);
        job_record *record = each->record;
        record->threads = job_threads(each);
        record->may_save = each->group->owner->on_checkpoint != NULL;
        record->checkpoint_size = checkpoint ? (uint32_t)checkpoint->size : 0;
        self->has_logs |= record->want_log;
        at = mempcpy(at, record, record->size);
    }
}

nanos chunk_begin(chunk *self, lane *from, nanos now)
{
    self->end = run_begin(&self->run, from, self->jobs, CHANNEL_MAX_CHUNK, CHANNEL_CHUNK_BYTES);
    lay_out_records(self);
    /* What was printed before this chunk is none of its jobs' log. */
    self->first = self->end;
    if (self->has_logs)
        output_log_drain(&self->output);
    self->first = 0;
    self->checkpoint_offset = 0;
    self->saved_at = 0;
    self->suspend_at = NEVER;
    self->is_closed = false;
    self->report_offset = 0;
    self->offered_at = now;
    self->kill_at = NEVER;
    self->grace = (grace){0};
    self->paused_time = 0;
    self->progress_seen = channel_progress_serial(&self->channel);
    channel_offer(&self->channel, self->end, scheduler_may_poll(from->queue->scheduler));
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

static bool lacks_parcels(const chunk *self)
{
    return self->parcels != self->channel.control->parcels;
}

static void measure(chunk *self, job *ending)
{
    costs_follow(ending, &self->channel, self->offered_at);
    costs_finish(ending, &self->channel, self->worker);
}

static bool deliver_next(chunk *self)
{
    const channel *shared = &self->channel;
    report_facts *facts = &last_report.facts;
    if (!report_read(&last_report, shared->reports + self->report_offset,
                     shared->reports_size - self->report_offset, shared->terms.max_answer))
        return false;
    self->report_offset += report_size(facts);
    facts->duration = MAX(facts->duration, self->paused_time) - self->paused_time;
    /* The proof may be of an answer that never came. */
    if (facts->data_size == 0 && !doorbell_is_open(&self->doorbell) && lacks_parcels(self))
        facts->optimal = false;

    job *done = self->jobs[self->first++];
    if (facts->duration >= REPORT_COSTS_FROM)
        measure(self, done);
    run_note_duration(done, facts->duration);
    result_deliver(done, &last_report, self->plugin_version);
    return true;
}

/* Reads what the worker has sent beside its reports, so that no job ends without it. */
static void catch_up(chunk *self)
{
    if (lacks_parcels(self))
        doorbell_drain(&self->doorbell);
    if (self->has_logs)
        output_log_drain(&self->output);
}

/* Closes the chunk, so that at most one job is left. Returns false if the channel makes no sense.
 */
static bool settle(chunk *self)
{
    bool was_open = !self->is_closed;
    uint32_t claimed = was_open ? channel_close(&self->channel) : self->end;
    uint32_t completed = channel_completed(&self->channel);
    self->is_closed = true;
    catch_up(self);
    if (was_open && claimed == 0)
        run_refund(&self->run);

    bool sound = claimed <= self->end && completed <= claimed && claimed - completed <= 1 &&
                 completed >= self->first;
    while (sound && self->first < completed)
        sound = deliver_next(self);
    /* From a corrupt channel one job stays to take the blame, so that none can do it for ever. */
    take_back_from(self, sound ? claimed : self->first + 1);
    self->has_worked |= self->end > 0;
    if (was_open && running_job(self)) {
        run_follow(&self->run, running_job(self));
        self->saved_at = 0;
    }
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
    if (running_job(self))
        measure(self, running_job(self));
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
    channel_signals(&self->channel)->paused += now - self->run.since;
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

/* Returns the running time at which it would pass a limit. */
static nanos apply_limits(job *running)
{
    nanos limit = running->group->run_timeout ? running->group->run_timeout : NEVER;
    if (job_run_time(running) >= limit)
        job_stop(running, STOP_RUN_TIMEOUT);
    nanos stalled_at = job_apply_rules(running);
    return running->stop == STOP_NONE ? MIN(limit, stalled_at) : NEVER;
}

static void ask_to_save(chunk *self, job *running, nanos now)
{
    job_signals *signals = channel_signals(&self->channel);
    nanos resumed_at = running->work ? running->work->earlier_run_time : 0;
    nanos unsaved = job_run_time(running) - MAX(self->saved_at, resumed_at);
    if (unsaved >= self->channel.terms.limits.checkpoint_interval) {
        signals->save = true;
        self->saved_at = job_run_time(running);
    }
    bool is_leaving = running->group->is_suspended || running->stop == STOP_SHUTDOWN;
    if (is_leaving && signals->uses_checkpoints && self->suspend_at == NEVER) {
        signals->save = true;
        self->suspend_at = now + SAVE_GRACE;
        chunk_resume(self, now);
    }
    if (now >= self->suspend_at)
        job_stop(running, STOP_SHUTDOWN);
}

/* Returns when the job next needs a look. */
static nanos watch_job(chunk *self, job *running, nanos now)
{
    nanos next = now + LOOK_INTERVAL, limit = apply_limits(running);
    if (limit != NEVER && !self->run.is_paused)
        next = MIN(next, now + limit - job_run_time(running));
    if (self->run.is_audition && running->stop == STOP_NONE)
        next = MIN(next, now + AUDITION_TIME - run_job_time(&self->run, now));
    if (running->record->may_save)
        ask_to_save(self, running, now);
    run_note_load(&self->run, costs_follow(running, &self->channel, self->offered_at));

    if (running->stop != STOP_NONE && self->kill_at == NEVER) {
        channel_signals(&self->channel)->stop = true;
        chunk_resume(self, now);
        self->kill_at =
            running->stop == STOP_LOST
                ? grace_for_loser(job_run_time(running))
                : grace_begin(&self->grace, self->worker, self->channel.terms.limits.stop_grace);
    }
    nanos long_at = self->offered_at + LONG_AFTER;
    self->run.may_pause = now >= long_at && running->stop == STOP_NONE && self->suspend_at == NEVER;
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
    bool has_lost = running && running->stop == STOP_LOST;
    error_text_set(why, running ? "it did not stop when asked" : "it hung between jobs");
    if (running) {
        measure(self, running);
        job_end_stopped(running, "and did not stop, so its worker was killed");
    }
    chunk_end(self);
    return has_lost ? CHUNK_NEEDS_RETIRING : CHUNK_NEEDS_KILL;
}

/* Only the worker's end stops a job that has not been asked to. What it has published is kept. */
static chunk_state end_audition(chunk *self)
{
    job *running = running_job(self);
    if (running->work)
        running->work->cpu_time = 0;
    chunk_end(self);
    queue_put_back(running);
    return CHUNK_NEEDS_RETIRING;
}

chunk_state chunk_look(chunk *self, nanos now, nanos *next, error_text *why)
{
    /* Before the channel is read, or a worker that has just finished could pass for a hung one. */
    if (now >= self->kill_at)
        self->kill_at =
            grace_extend(&self->grace, self->worker, channel_signals(&self->channel)->polling, now);
    bool is_finished = channel_is_finished(&self->channel);
    /* On a crowded machine the process may not have had its turn yet. Taking the jobs back at once
     * could keep it from ever starting one. */
    if (!is_finished && !self->is_closed && channel_claimed(&self->channel) == 0 &&
        !wants_stop(self) && now - self->offered_at < LOOK_INTERVAL) {
        *next = now + PATIENCE;
        return CHUNK_GOES_ON;
    }
    if (!settle(self) || (is_finished && running_job(self)))
        return give_up_on_corrupt(self, why);

    if (running_job(self)) {
        *next = watch_job(self, running_job(self), now);
        if (running_job(self)->stop == STOP_NONE && run_fails_audition(&self->run))
            return end_audition(self);
    } else {
        chunk_resume(self, now);
        chunk_end(self);
        if (is_finished)
            return CHUNK_FINISHED;
        *next = self->kill_at = MIN(self->kill_at, now + FINISH_GRACE);
    }
    return now >= self->kill_at ? give_up_on_overdue(self, why) : CHUNK_GOES_ON;
}
