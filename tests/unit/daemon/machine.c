#include "machine.h"

#include "base/alloc.h"

#include <criterion/criterion.h>

#define START_TIME (4 * MILLISECOND)
#define LONG_AFTER (5 * MILLISECOND)

/* Criterion sends its runner a message for every assertion that holds, which is slow. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

struct machine machine;

static void fail(const char *condition)
{
    cr_assert_fail("%s, at %g s", condition, in_seconds(machine.clock.now));
}

static task *task_of(const job *which)
{
    return OWNER(which->group, task, group);
}

static void on_end(job *ended, wire_reply *reply)
{
    task *self = task_of(ended);
    self->ends++;
    self->status = reply->status;
    self->ended_at = machine.clock.now;
}

void machine_open(size_t cores, size_t workers, size_t max_paused)
{
    machine = (struct machine){0};
    log_start(LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
    job_table_init(&machine.jobs, &machine.clock, cores, max_paused);
    if (cores == SCHEDULER_ANY_CORES)
        machine.jobs.scheduler.max_threads = 4;
    for (int i = 0; i < MACHINE_PLUGINS; i++) {
        queue_init(&machine.queues[i], "plugin", &machine.jobs.scheduler);
        machine.queues[i].max_running = workers;
    }
}

task *machine_submit(int client, int plugin, job_priority priority, nanos needs)
{
    static const job_owner owner = {.on_end = on_end};
    job_spec spec = {&machine.queues[plugin], priority, 3600 * SECOND, .tag = "", .count = 1};
    task *added = must(calloc(1, sizeof *added + job_spec_storage(&spec)));
    added->group = (job_group){&owner, &machine.accounts[client], .client = ""};
    added->needs = needs;
    added->older = machine.tasks;
    job_table_add(&machine.jobs, &added->group, &spec, added->storage);
    return machine.tasks = added;
}

task *machine_submit_wide(int client, nanos needs, unsigned asked, unsigned busy)
{
    task *added = machine_submit(client, 0, PRIORITY_NORMAL, needs);
    added->group.threads = asked;
    added->busy_threads = busy;
    machine.has_wide_jobs = true;
    return added;
}

static bool is_idle(const fake_worker *self)
{
    return self->queue && self->ready_at <= machine.clock.now && !self->run.lane;
}

static void grow(queue *lacking, size_t wanted)
{
    fake_worker *each = machine.workers;
    for (; each->queue; each++)
        wanted -= wanted > 0 && each->queue == lacking && each->ready_at > machine.clock.now;
    REQUIRE(each + wanted < machine.workers + MACHINE_WORKERS);
    for (; wanted > 0; wanted--, each++)
        *each = (fake_worker){
            .run.wake = &each->wake, .queue = lacking, .ready_at = machine.clock.now + START_TIME};
}

static void start(lane *from)
{
    fake_worker *each = machine.workers;
    while (each->queue != from->queue || !is_idle(each))
        REQUIRE((++each)->queue);
    REQUIRE(!from->account->is_held);
    from->queue->idle_workers--;
    each->first = 0;
    each->end = run_begin(&each->run, from, each->jobs, 8, SIZE_MAX);
    each->offered_at = machine.clock.now;
}

static void dispatch(void)
{
    scheduler *deciding = &machine.jobs.scheduler;
    for (int i = 0; i < MACHINE_PLUGINS; i++)
        machine.queues[i].idle_workers = 0;
    for (fake_worker *each = machine.workers; each->queue; each++)
        each->queue->idle_workers += is_idle(each);

    scheduler_begin_round(deciding);
    for (decision next; scheduler_decide(deciding, &next);) {
        if (next.pause)
            run_pause(next.pause);
        if (next.resume)
            run_resume(next.resume);
        if (next.start)
            start(next.start);
        if (next.grow)
            grow(next.grow, next.workers);
    }
}

/* Counted from the workers, and not from the scheduler's own books. */
static void check_bounds(void)
{
    size_t running[MACHINE_PLUGINS] = {0}, all = 0, paused = 0;
    for (const fake_worker *each = machine.workers; each->queue; each++) {
        bool has_core = each->run.lane && !each->run.is_paused;
        paused += each->run.is_paused;
        all += has_core;
        running[each->queue - machine.queues] += has_core;
    }
    const scheduler *books = &machine.jobs.scheduler;
    REQUIRE(all <= books->cores);
    REQUIRE(paused <= books->max_paused + (books->max_paused ? (books->max_threads + 1) / 2 : 0));
    for (int i = 0; i < MACHINE_PLUGINS; i++)
        REQUIRE(running[i] <= machine.queues[i].max_running);
}

static void finish(job *done)
{
    wire_reply reply = reply_saying(STATUS(OK), "");
    run_note_duration(done, task_of(done)->needs);
    job_end(done, &reply);
}

static unsigned threads_of(const job *which)
{
    return task_of(which)->busy_threads ? task_of(which)->busy_threads : 1;
}

/* As under Linux, each running thread gets an equal part of the cores. */
static double part_of_thread(void)
{
    double threads = 0, cores = (double)machine.jobs.scheduler.cores;
    for (const fake_worker *each = machine.workers; each->queue; each++)
        if (each->run.lane && !each->run.is_paused)
            threads += threads_of(each->jobs[each->first]);
    return machine.has_wide_jobs && threads > cores ? cores / threads : 1;
}

static void watch_long_job(fake_worker *self, double part)
{
    job *running = self->jobs[self->first];
    if (!self->run.is_paused && machine.clock.now % (100 * MILLISECOND) == 0)
        run_note_load(&self->run, threads_of(running) * part);
    if (run_fails_audition(&self->run)) {
        task_of(running)->has_run = 0;
        task_of(running)->restarts++;
        run_end(&self->run);
        queue_put_back(running);
        self->ready_at = machine.clock.now + START_TIME;
    }
}

/* A job that is asked to stop does so at once, paused or not. */
static void work(fake_worker *self, double part)
{
    nanos left = self->run.is_paused ? 0 : TICK;
    for (; self->first < self->end; self->first++) {
        job *current = self->jobs[self->first];
        task *owner = task_of(current);
        nanos step = owner->needs - owner->has_run < left ? owner->needs - owner->has_run : left;
        owner->has_run += step;
        machine.time_of[owner->group.account - machine.accounts] +=
            (nanos)((double)step * threads_of(current) * part);
        left -= step;
        if (current->stop != STOP_NONE)
            job_end_stopped(current, "");
        else if (owner->has_run == owner->needs)
            finish(current);
        else
            break;
    }
    if (self->first == self->end) {
        run_end(&self->run);
    } else if (!self->run.may_pause && machine.clock.now - self->offered_at >= LONG_AFTER) {
        while (self->end > self->first + 1) {
            job *unstarted = self->jobs[--self->end];
            if (unstarted->stop != STOP_NONE)
                job_end_stopped(unstarted, "");
            else
                queue_put_back(unstarted);
        }
        run_follow(&self->run, self->jobs[self->first]);
        self->run.may_pause = true;
    } else if (self->run.may_pause) {
        watch_long_job(self, part);
    }
}

void machine_pass(nanos span)
{
    for (nanos end = machine.clock.now + span; machine.clock.now < end;) {
        dispatch();
        check_bounds();
        timers_advance(&machine.clock, machine.clock.now + TICK);
        double part = part_of_thread();
        for (fake_worker *each = machine.workers; each->queue; each++)
            if (each->run.lane)
                work(each, part);
    }
}

nanos machine_await(const task *awaited, nanos patience)
{
    nanos from = machine.clock.now;
    while (awaited->ends == 0) {
        REQUIRE(machine.clock.now - from < patience);
        machine_pass(TICK);
    }
    return machine.clock.now - from;
}

void machine_close(void)
{
    job_table_stop_all(&machine.jobs, STOP_SHUTDOWN);
    machine_pass(TICK);
    const scheduler *books = &machine.jobs.scheduler;
    REQUIRE(machine.jobs.unfinished + books->running_count + books->paused_count == 0);
    for (task *older; machine.tasks; machine.tasks = older) {
        REQUIRE(machine.tasks->ends == 1 && machine.tasks->restarts <= 1);
        older = machine.tasks->older;
        free(machine.tasks);
    }
    for (int i = 0; i < MACHINE_PLUGINS; i++)
        queue_release(&machine.queues[i]);
    timers_release(&machine.clock);
}
