#include "jobs/news.h"

#include "channel/report.h"

#include <sys/param.h>

static bool is_news(const wire_result *result, const wire_result *best)
{
    return !best || !result->objective_value_case || !best->objective_value_case ||
           result->objective != best->objective;
}

static void note_objective(job *self, const wire_result *result)
{
    job_work *work = job_work_of(self);
    if (!result->objective_value_case ||
        (work->has_run_objective &&
         !objective_is_better(result->objective, work->run_objective, result->sense)))
        return;
    work->has_run_objective = true;
    work->run_objective = result->objective;
    work->improved_at = job_run_time(self);
}

bool job_offer_answer(job *self, const wire_result *result)
{
    const wire_result *best = job_best(self);
    note_objective(self, result);
    if (best && answer_is_better(best, result))
        return true;
    bool is_better = is_news(result, best);
    blob *copy = answer_new(result);
    if (!copy)
        return false;
    job_work *work = self->work;
    blob_let_go(work->best);
    work->best = copy;
    if (!is_better)
        return true;

    work->answer_count++;
    work->improved_at = job_run_time(self);
    self->group->lane->queue->stats.published_answers++;
    if (self->group->owner->on_answer)
        self->group->owner->on_answer(self);
    job_apply_rules(self);
    return true;
}

nanos job_apply_rules(job *self)
{
    const stop_rules *rules = &self->group->rules;
    const wire_result *best = job_best(self);
    if (!best)
        return NEVER;
    nanos stalled_at = rules->stalled ? self->work->improved_at + rules->stalled : NEVER;
    if (job_run_time(self) < stalled_at &&
        !(rules->has_target && answer_meets(best, rules->target)))
        return stalled_at;
    job_stop(self, STOP_RULE);
    return NEVER;
}

void job_add_log(job *self, const void *bytes, size_t size)
{
    if (!self->record->want_log)
        return;
    work_add_log(job_work_of(self), bytes, size);
    if (self->group->owner->on_log)
        self->group->owner->on_log(self);
}

void job_offer_checkpoint(job *self, blob *checkpoint, const char *plugin_version)
{
    const job_owner *owner = self->group->owner;
    if (!owner->on_checkpoint)
        return;
    self->group->lane->queue->stats.checkpoints++;
    owner->on_checkpoint(self, checkpoint, plugin_version);
}

bool job_resume(job *self, const job_past *past)
{
    job_work *work = job_work_of(self);
    work->answer_count = past->answer_count;
    work->improved_at = work->earlier_run_time = past->run_time;
    work->earlier_cpu_time = past->cpu_time;
    work->peak_memory = past->peak_memory;
    work_add_log(work, past->log.data, past->log.len);
    work->log_end = MAX(work->log_end, past->log_end);
    if (past->checkpoint && past->checkpoint->size <= PUZZLED_MAX_CHECKPOINT) {
        work->checkpoint = blob_hold(past->checkpoint);
        snprintf(work->checkpoint_version, sizeof work->checkpoint_version, "%s",
                 past->checkpoint_version);
    }
    if (self->record->run_limit)
        self->record->run_limit = MAX(1, self->record->run_limit - past->run_time);
    return !past->best || (work->best = answer_new(past->best));
}
