#include "jobs/selection.h"

#include "base/alloc.h"

#include <sys/param.h>

typedef Puzzled__V1__ListJobsReply list_reply;
typedef Puzzled__V1__JobInfo job_info;

/* A JobInfo with all that it points to. */
typedef struct entry {
    job_info info;
    wire_progress progress;
} entry;

static int compare_numbers(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static int compare_tickets(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

selection selection_of_list(const Puzzled__V1__ListJobsRequest *asked, const char *only_identity)
{
    return (selection){.only_identity = only_identity, .tag = asked->tag, .client = asked->client};
}

selection selection_of_kill(Puzzled__V1__KillRequest *asked, const char *only_identity)
{
    if (asked->n_numbers > 0)
        qsort(asked->numbers, asked->n_numbers, sizeof *asked->numbers, compare_numbers);
    if (asked->n_tickets > 0)
        qsort(asked->tickets, asked->n_tickets, sizeof *asked->tickets, compare_tickets);
    return (selection){only_identity,  asked->tag,       asked->client,   asked->numbers,
                       asked->tickets, asked->n_numbers, asked->n_tickets};
}

/* "10.0.0.7" stands for "10.0.0.7:51234" too. */
static bool names_client(const char *wanted, const char *name)
{
    size_t length = strlen(wanted);
    return strncmp(wanted, name, length) == 0 &&
           (name[length] == '\0' || name + length == strrchr(name, ':'));
}

static bool has_group(const selection *self, const job_group *group)
{
    return !group->is_in_race &&
           (!self->only_identity ||
            (group->identity && strcmp(self->only_identity, group->identity) == 0)) &&
           (!*self->tag || strcmp(self->tag, group->tag) == 0) &&
           (!*self->client || names_client(self->client, group->client));
}

static bool has_job(const selection *self, const job *which)
{
    uint64_t number = job_number(which);
    const char *ticket = which->group->ticket;
    return self->number_count + self->ticket_count == 0 ||
           (self->number_count > 0 &&
            bsearch(&number, self->numbers, self->number_count, sizeof number, compare_numbers)) ||
           (self->ticket_count > 0 && ticket &&
            bsearch(&ticket, self->tickets, self->ticket_count, sizeof ticket, compare_tickets));
}

static Puzzled__V1__JobState state_of(const job *which)
{
    if (which->state == JOB_DELEGATED)
        return which->delegate->has_core(which->delegate) ? JOB_STATE(RUNNING)
               : job_run_time(which) > 0                  ? JOB_STATE(PAUSED)
                                                          : JOB_STATE(WAITING);
    if (which->state == JOB_WAITING || which->run->job != which)
        return JOB_STATE(WAITING);
    return which->run->is_paused ? JOB_STATE(PAUSED) : JOB_STATE(RUNNING);
}

void job_describe(const job *which, job_info *info, wire_progress *progress)
{
    const job_group *group = which->group;
    puzzled__v1__job_info__init(info);
    info->number = job_number(which);
    info->plugin = group->lane->queue->stats.plugin;
    info->state = state_of(which);
    info->client = (char *)group->client;
    info->tag = (char *)group->tag;
    info->priority = priority_to_wire(group->lane->priority);
    nanos age = group->table->scheduler.clock->now - group->arrival + group->time_stored;
    info->age_ms = (uint64_t)age / MILLISECOND;
    info->run_ms = (uint64_t)job_run_time(which) / MILLISECOND;
    info->progress = job_progress(which, progress) ? progress : NULL;
    info->puzzle_name = (char *)job_record_puzzle_name(which->record);
    info->answer_count = which->work ? which->work->answer_count : 0;
    if (job_best(which) && job_best(which)->objective_value_case) {
        info->objective_value_case = PUZZLED__V1__JOB_INFO__OBJECTIVE_VALUE_OBJECTIVE;
        info->objective = job_best(which)->objective;
    }
    if (group->ticket)
        info->ticket = (char *)group->ticket;
}

static void list_in_state(const selection *self, const job_table *from, Puzzled__V1__JobState state,
                          list_reply *reply, size_t limit)
{
    entry *entries = (entry *)(reply + 1);
    const job_group *group;
    TAILQ_FOREACH (group, &from->groups, in_table) {
        if (!has_group(self, group))
            continue;
        for (const job *each = group->jobs; each < group->jobs + group->count; each++) {
            if (each->state == JOB_ENDED || state_of(each) != state || !has_job(self, each))
                continue;
            reply->stored += group->ticket != NULL;
            if (reply->total++ >= limit)
                continue;
            entry *added = &entries[reply->n_jobs];
            job_describe(each, &added->info, &added->progress);
            reply->jobs[reply->n_jobs++] = &added->info;
        }
    }
}

list_reply *selection_list(const selection *self, const job_table *from, size_t limit)
{
    limit = MIN(limit, from->unfinished);
    list_reply *reply = must(malloc(sizeof *reply + limit * (sizeof(entry) + sizeof(job_info *))));
    puzzled__v1__list_jobs_reply__init(reply);
    reply->jobs = (job_info **)((entry *)(reply + 1) + limit);
    list_in_state(self, from, JOB_STATE(RUNNING), reply, limit);
    list_in_state(self, from, JOB_STATE(PAUSED), reply, limit);
    list_in_state(self, from, JOB_STATE(WAITING), reply, limit);
    return reply;
}

static uint64_t kill_in_group(const selection *self, job_table *from, job_group *group)
{
    uint64_t count = 0;
    job *each = group->jobs;
    /* The group may be gone once its last unfinished job has been stopped. */
    for (uint32_t left = group->unfinished; left > 0; each++) {
        if (each->state == JOB_ENDED)
            continue;
        left--;
        if (has_job(self, each)) {
            count++;
            from->killed += job_stop(each, STOP_KILL);
        }
    }
    return count;
}

uint64_t selection_kill(const selection *self, job_table *from)
{
    uint64_t count = 0;
    for (job_group *group = TAILQ_FIRST(&from->groups), *next; group; group = next) {
        next = TAILQ_NEXT(group, in_table);
        if (has_group(self, group))
            count += kill_in_group(self, from, group);
    }
    return count;
}
