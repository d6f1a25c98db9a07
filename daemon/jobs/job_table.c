#include "jobs/job_table.h"

#include "jobs/ending.h"

void job_table_init(job_table *self, timers *clock, size_t cores, size_t max_paused)
{
    *self = (job_table){0};
    scheduler_init(&self->scheduler, clock, cores, max_paused);
    TAILQ_INIT(&self->groups);
}

static void choose_item(job_input *input, const job_spec *spec, uint32_t index)
{
    if (spec->puzzles) {
        input->puzzle = spec->puzzles[index].data;
        input->puzzle_size = spec->puzzles[index].len;
    }
    if (spec->answers) {
        input->answer = spec->answers[index].data;
        input->answer_size = spec->answers[index].len;
    }
    if (spec->seeds)
        input->seed = spec->seeds[index];
    if (spec->puzzle_names)
        input->puzzle_name = spec->puzzle_names[index];
}

size_t job_spec_storage(const job_spec *spec)
{
    job_input input = spec->input;
    size_t strings = job_record_strings_size(&input);
    size_t size = spec->count * sizeof(job) + strlen(spec->tag) + 1;
    for (uint32_t i = 0; i < spec->count; i++) {
        choose_item(&input, spec, i);
        size +=
            spec->puzzle_names ? job_record_size(&input) : job_record_size_with(&input, strings);
    }
    return size;
}

static uint32_t threads_of(const job_input *input)
{
    uint32_t threads = 0;
    for (size_t i = 0; i < input->option_count; i++)
        if (strcmp(input->options[2 * i], "threads") == 0)
            threads = job_threads_asked(input->options[2 * i + 1]);
    return threads;
}

static void on_deadline(timer *deadline)
{
    job_group_stop(OWNER(deadline, job_group, deadline), STOP_DEADLINE);
}

void job_table_add(job_table *self, job_group *group, const job_spec *spec, void *storage)
{
    timers *clock = self->scheduler.clock;
    group->table = self;
    group->lane = queue_lane(spec->queue, group->account, spec->priority);
    group->arrival = clock->now;
    group->timeout = spec->timeout;
    group->run_timeout = spec->run_timeout;
    group->rules = spec->rules;
    group->threads = threads_of(&spec->input);
    group->deadline.fire = on_deadline;
    group->jobs = storage;
    group->count = group->unfinished = spec->count;
    group->first_number = self->last_number + 1;

    job_input input = spec->input;
    input.deadline = group->timeout < NO_DEADLINE ? group->arrival + group->timeout : 0;
    input.run_limit = group->run_timeout;
    char *at = (char *)(group->jobs + spec->count);
    for (uint32_t i = 0; i < spec->count; i++) {
        job *added = &group->jobs[i];
        *added = (job){.group = group, .record = (job_record *)at};
        choose_item(&input, spec, i);
        if (i == 0 || spec->puzzle_names)
            job_record_write(added->record, &input);
        else
            job_record_write_like(added->record, group->jobs->record, &input);
        at += added->record->size;
        queue_push(added);
    }
    group->tag = memcpy(at, spec->tag, strlen(spec->tag) + 1);

    self->last_number += spec->count;
    self->unfinished += spec->count;
    self->scheduler.last_came_alone = self->unfinished == 1;
    TAILQ_INSERT_TAIL(&self->groups, group, in_table);
    LIST_INSERT_HEAD(&group->account->groups, group, in_account);
    if (input.deadline)
        timers_set(clock, &group->deadline, input.deadline);
}

void job_delegate(job *self, delegate *to)
{
    queue_remove(self);
    self->state = JOB_DELEGATED;
    self->delegate = to;
}

/* Stopping */

static void wake_worker(const job *handed)
{
    timers *clock = handed->group->table->scheduler.clock;
    timer *wake = handed->state == JOB_DELEGATED ? &handed->delegate->wake : handed->run->wake;
    timers_set(clock, wake, clock->now);
}

bool job_stop(job *self, stop_cause cause)
{
    if (self->state == JOB_ENDED || self->stop != STOP_NONE)
        return false;
    self->stop = cause;
    if (self->state == JOB_WAITING)
        job_end_stopped(self, "before it started");
    else
        wake_worker(self);
    return true;
}

void job_suspend(job *self)
{
    self->group->is_suspended = true;
    if (self->state == JOB_HANDED)
        wake_worker(self);
}

void job_group_stop(job_group *self, stop_cause cause)
{
    self->is_abandoned |= cause == STOP_ABANDONED;
    /* The group may be gone once its last unfinished job has been stopped. */
    job *each = self->jobs;
    for (uint32_t left = self->unfinished; left > 0; each++) {
        left -= each->state != JOB_ENDED;
        job_stop(each, cause);
    }
}

void job_table_stop_all(job_table *self, stop_cause cause)
{
    for (job_group *each = TAILQ_FIRST(&self->groups), *next; each; each = next) {
        next = TAILQ_NEXT(each, in_table);
        job_group_stop(each, cause);
    }
}

void account_stop_jobs(account *self, stop_cause cause)
{
    for (job_group *each = LIST_FIRST(&self->groups), *next; each; each = next) {
        next = LIST_NEXT(each, in_account);
        job_group_stop(each, cause);
    }
}

/* Ending */

static void take_out(job *self)
{
    job_group *group = self->group;
    job_table *table = group->table;
    if (self->state == JOB_WAITING)
        queue_remove(self);
    else if (job_has_started(self))
        self->run->job = NULL;
    self->state = JOB_ENDED;
    table->unfinished--;
    if (--group->unfinished > 0)
        return;
    timers_cancel(table->scheduler.clock, &group->deadline);
    TAILQ_REMOVE(&table->groups, group, in_table);
    LIST_REMOVE(group, in_account);
}

void job_withdraw(job *self)
{
    take_out(self);
    work_destroy(self->work);
}

/* For a job that ends with no word from its worker. */
static void fill_in_times(const job *self, wire_reply *reply, nanos now)
{
    nanos ran = job_has_started(self) ? run_job_time(self->run, now) : 0;
    reply->queue_us = (uint64_t)(now - self->group->arrival - ran) / MICROSECOND;
    reply->solve_us = (uint64_t)ran / MICROSECOND;
}

void job_end(job *self, wire_reply *reply)
{
    job_group *group = self->group;
    nanos now = group->table->scheduler.clock->now;
    if (reply->body_case != BODY(RESULT) && reply->queue_us + reply->solve_us == 0)
        fill_in_times(self, reply, now);
    ending_log(self, reply, group->table->failures, now);

    ending room;
    job_work *work = self->work;
    self->own_status = reply->status;
    if (work)
        ending_add_work(&room, self, reply);
    plugin_stats *stats = &group->lane->queue->stats;
    stats->jobs[ending_is_failure(self->own_status) ? self->own_status : reply->status]++;
    stats->cpu_us += reply->body_case == BODY(RESULT) ? reply->result->cpu_us : reply->cpu_us;
    stats->cpu_us -= work ? (uint64_t)work->earlier_cpu_time / MICROSECOND : 0;

    take_out(self);
    group->owner->on_end(self, reply);
    work_destroy(work);
}

void job_fail(job *self, wire_status status, const char *format, ...)
{
    error_text message;
    va_list args;
    va_start(args, format);
    error_text_vset(&message, format, args);
    va_end(args);
    utf8_mend(message.chars, strlen(message.chars));
    wire_reply reply = reply_saying(status, message.chars);
    job_end(self, &reply);
}

void job_end_stopped(job *self, const char *how)
{
    error_text message;
    wire_reply reply = reply_saying(ending_explain_stop(self, how, &message), message.chars);
    job_end(self, &reply);
}
