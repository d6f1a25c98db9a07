#include "jobs/job_table.h"

#include "base/alloc.h"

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
}

size_t job_spec_storage(const job_spec *spec)
{
    job_input input = spec->input;
    size_t strings = job_record_strings_size(&input);
    size_t size = spec->count * sizeof(job) + strlen(spec->tag) + 1;
    for (uint32_t i = 0; i < spec->count; i++) {
        choose_item(&input, spec, i);
        size += job_record_size_with(&input, strings);
    }
    return size;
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
    group->deadline.fire = on_deadline;
    group->jobs = storage;
    group->count = group->unfinished = spec->count;
    group->first_number = self->last_number + 1;

    job_input input = spec->input;
    input.deadline = group->arrival + group->timeout;
    input.run_limit = group->run_timeout;
    char *at = (char *)(group->jobs + spec->count);
    for (uint32_t i = 0; i < spec->count; i++) {
        job *added = &group->jobs[i];
        *added = (job){.group = group, .record = (job_record *)at};
        choose_item(&input, spec, i);
        if (i == 0)
            job_record_write(added->record, &input);
        else
            job_record_write_like(added->record, group->jobs->record, &input);
        at += added->record->size;
        queue_push(added);
    }
    group->tag = memcpy(at, spec->tag, strlen(spec->tag) + 1);

    self->last_number += spec->count;
    self->unfinished += spec->count;
    TAILQ_INSERT_TAIL(&self->groups, group, in_table);
    LIST_INSERT_HEAD(&group->account->groups, group, in_account);
    timers_set(clock, &group->deadline, input.deadline);
}

void job_table_remove(job_table *self, job_group *group)
{
    timers_cancel(self->scheduler.clock, &group->deadline);
    TAILQ_REMOVE(&self->groups, group, in_table);
    LIST_REMOVE(group, in_account);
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
