#include "jobs/run.h"

#include <sys/param.h>

#define CHUNK_TIME (500 * MICROSECOND)

static scheduler *scheduler_of(const run *self)
{
    return self->lane->queue->scheduler;
}

static nanos now(const run *self)
{
    return scheduler_of(self)->clock->now;
}

static void charge(lane *payer, nanos span, nanos at)
{
    for (int contest = 0; contest < CONTESTS; contest++)
        share_charge(payer->shares[contest], span, at);
}

void run_charge(run *self)
{
    nanos span = now(self) - self->charged_until;
    charge(self->lane, (nanos)((double)span * self->load), now(self));
    self->job_time += span;
    self->charged_until = now(self);
}

void run_refund(run *self)
{
    run_charge(self);
    charge(self->lane, -self->job_time * self->width, now(self));
}

/* Within a queue, lanes compete for workers, and a run has one however wide it is. */
static void count_core(run *self, int sign)
{
    int cores = sign * (int)self->width;
    for (int contest = 0; contest < CONTESTS; contest++)
        self->lane->shares[contest]->cores += contest == WITHIN_QUEUE ? sign : cores;
    self->lane->queue->running += sign;
    scheduler_of(self)->running_count += cores;
    scheduler_of(self)->low_count += self->lane->priority == PRIORITY_LOW ? cores : 0;
}

static void take_core(run *self)
{
    self->since = self->charged_until = now(self);
    count_core(self, 1);
    TAILQ_INSERT_TAIL(&scheduler_of(self)->running, self, link);
}

static void leave_core(run *self)
{
    run_charge(self);
    count_core(self, -1);
    TAILQ_REMOVE(&scheduler_of(self)->running, self, link);
}

static void count_paused(run *self, int change)
{
    self->is_paused = change > 0;
    self->lane->account->paused += change;
    self->lane->queue->paused += change;
    scheduler_of(self)->paused_count += change;
    lane_update(self->lane);
}

void run_pause(run *self)
{
    leave_core(self);
    self->since = now(self);
    self->lane->queue->stats.pauses++;
    /* A lane's youngest run is paused first. So the one that is paused last is its oldest, and goes
     * to the front, to resume first. */
    TAILQ_INSERT_HEAD(&self->lane->paused, self, link);
    count_paused(self, 1);
}

void run_resume(run *self)
{
    TAILQ_REMOVE(&self->lane->paused, self, link);
    count_paused(self, -1);
    take_core(self);
}

void run_end(run *self)
{
    if (!self->lane)
        return;
    if (self->is_paused)
        run_resume(self);
    leave_core(self);
    *self = (run){.wake = self->wake};
}

void run_follow(run *self, job *running)
{
    leave_core(self);
    self->lane = running->group->lane;
    self->job = running;
    self->job_time = 0;
    self->load = self->width = job_threads(running);
    take_core(self);
}

void run_note_load(run *self, double load)
{
    /* A few threads that do a little beside the main one do not take a second core. */
    const double slack = 0.25, most = 4096;
    unsigned asked = job_threads(self->job);
    self->load = load > asked + slack ? MIN(load, most) : asked;
    unsigned width =
        (unsigned)MIN((size_t)(self->load + 1 - slack), scheduler_of(self)->max_threads);
    if (!self->is_paused)
        count_core(self, -1);
    self->width = width;
    if (!self->is_paused)
        count_core(self, 1);
}

size_t lane_pause_bound(const lane *self)
{
    size_t bound = self->queue->scheduler->max_paused;
    return self->account->paused == 0 && self->priority != PRIORITY_LOW ? bound : bound / 2;
}

bool run_fails_audition(run *self)
{
    if (!self->is_audition || run_job_time(self, now(self)) < AUDITION_TIME)
        return false;
    self->is_audition = scheduler_of(self)->paused_count > lane_pause_bound(self->lane);
    self->job->has_had_audition = true;
    return self->is_audition;
}

nanos run_job_time(const run *self, nanos at)
{
    return self->job_time + (self->is_paused ? 0 : at - self->charged_until);
}

unsigned job_threads(const job *self)
{
    const queue *own = self->group->lane->queue;
    size_t asked = self->group->threads ? self->group->threads : own->default_threads;
    return (unsigned)MIN(asked, own->scheduler->max_threads);
}

unsigned lane_width(const lane *self)
{
    const run *paused = TAILQ_FIRST(&self->paused);
    return paused ? paused->width : job_threads(TAILQ_FIRST(&self->jobs));
}

nanos job_run_time(const job *self)
{
    if (self->state == JOB_DELEGATED)
        return self->delegate->run_time(self->delegate);
    return (self->work ? self->work->earlier_run_time : 0) +
           (job_has_started(self) ? run_job_time(self->run, now(self->run)) : 0);
}

bool job_progress(const job *self, wire_progress *progress)
{
    if (!job_has_started(self) || !self->run->progress)
        return false;
    puzzled__v1__progress__init(progress);
    progress->fraction = self->run->progress->fraction;
    progress->steps = self->run->progress->steps;
    progress->lower_bound = self->run->progress->lower_bound;
    progress->note = (char *)self->run->progress->words.chars;
    progress->elapsed_us = (uint64_t)(now(self->run) - self->group->arrival) / MICROSECOND;
    return true;
}

static nanos blend(nanos pace, nanos duration)
{
    return pace ? pace + (duration - pace) / 4 : duration;
}

void run_note_duration(const job *done, nanos duration)
{
    lane *own = done->group->lane;
    duration = MAX(1, MIN(duration, CHUNK_TIME));
    own->pace = blend(own->pace, duration);
    own->queue->pace = blend(own->queue->pace, duration);
}

/* A new client's jobs are taken to be like the plugin's others. */
static nanos pace_of(const lane *which)
{
    return which->pace ? which->pace : which->queue->pace ? which->queue->pace : CHUNK_TIME;
}

/* What a chunk holds so far, and the room that it has left. */
typedef struct filling {
    job **jobs;
    uint32_t count, most;
    nanos time_left;
    size_t bytes, max_bytes;
} filling;

static void take_from(run *self, lane *from, filling *chunk)
{
    nanos pace = pace_of(from);
    for (job *next; chunk->count < chunk->most && (next = TAILQ_FIRST(&from->jobs));) {
        /* A large job goes alone, so that it is not copied in only to be taken back. */
        if (chunk->count > 0 && (pace > chunk->time_left || job_threads(next) > self->width ||
                                 chunk->bytes + next->record->size > chunk->max_bytes))
            break;
        queue_remove(next);
        next->state = JOB_HANDED;
        next->run = self;
        chunk->jobs[chunk->count++] = next;
        chunk->bytes += next->record->size;
        chunk->time_left -= pace;
    }
}

/* A hundred clients with one quick job each would otherwise wake a worker a hundred times. A lane
 * rides along only if all of its jobs fit, so one with a backlog waits for its own turn. */
static void top_up(run *self, filling *chunk)
{
    for (lane *each = TAILQ_FIRST(&scheduler_of(self)->waiting), *next;
         each && chunk->count < chunk->most && chunk->time_left > 0; each = next) {
        next = TAILQ_NEXT(each, in_scheduler);
        if (each->queue != self->lane->queue || each->priority != self->lane->priority ||
            each->account->is_held || !TAILQ_EMPTY(&each->paused) ||
            pace_of(each) * (nanos)each->length > chunk->time_left)
            continue;
        nanos before = chunk->time_left;
        take_from(self, each, chunk);
        charge(each, before - chunk->time_left, now(self));
        charge(self->lane, chunk->time_left - before, now(self));
    }
}

uint32_t run_begin(run *self, lane *from, job **jobs, uint32_t most, size_t max_bytes)
{
    self->lane = from;
    self->load = self->width = lane_width(from);
    self->is_audition = from->starts_audition;
    take_core(self);
    filling chunk = {.jobs = jobs, .most = most, .time_left = CHUNK_TIME, .max_bytes = max_bytes};
    take_from(self, from, &chunk);
    if (!self->is_audition)
        top_up(self, &chunk);
    self->job = jobs[0];
    return chunk.count;
}
