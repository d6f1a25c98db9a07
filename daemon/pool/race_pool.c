#include "pool/race_pool.h"

#include "jobs/job_table.h"
#include "pool/race.h"

#include <puzzled/plugin.h>

typedef Puzzled__V1__PluginInfo plugin_info;

static bool is_race(const version *plugin)
{
    return plugin && settings_name_a_race(plugin->settings);
}

static race_member find_member(pool_finder pools, const char *name)
{
    pool *found = pools.find(pools.context, name);
    const version *serving = found ? pool_serving(found) : NULL;
    const char *absence = !serving                   ? "is not serving"
                          : is_race(serving)         ? "is a race, and a race may not hold one"
                          : pool_cannot_start(found) ? "cannot start"
                                                     : NULL;
    return (race_member){name, absence ? NULL : found, absence};
}

static size_t find_members(const pool *self, pool_finder pools,
                           race_member members[RACE_MAX_MEMBERS])
{
    const string_list *names = &self->current->settings->race;
    for (size_t i = 0; i < names->count; i++)
        members[i] = find_member(pools, names->items[i]);
    return names->count;
}

static const plugin_info *info_of(race_member member)
{
    return member.pool ? member.pool->current->info : NULL;
}

bool race_pool_has_members(const pool *self, pool_finder pools)
{
    race_member members[RACE_MAX_MEMBERS];
    size_t count = is_race(self->current) ? find_members(self, pools, members) : 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].pool)
            return true;
    return count == 0;
}

/* Describing */

static bool describe(version *race, error_text *why)
{
    const plugin_settings *settings = race->settings;
    error_text summary = {"A race of "};
    for (size_t i = 0; i < settings->race.count; i++)
        error_text_append(&summary, "%s%s", i ? ", " : "", settings->race.items[i]);
    plugin_info info = PUZZLED__V1__PLUGIN_INFO__INIT;
    info.name = race->name;
    info.version = settings->program.version ? settings->program.version : "unversioned";
    info.summary = settings->program.summary ? settings->program.summary : summary.chars;
    info.abi_major = PUZZLED_ABI_MAJOR;
    info.abi_minor = PUZZLED_ABI_MINOR;
    uint8_t *packed = must(malloc(puzzled__v1__plugin_info__get_packed_size(&info)));
    size_t size = puzzled__v1__plugin_info__pack(&info, packed);
    bool is_sound = version_describe(race, (const char *)packed, size, why);
    free(packed);
    return is_sound;
}

static bool check_members(const version *race, pool_finder pools, error_text *why)
{
    const string_list *names = &race->settings->race;
    for (size_t i = 0; i < names->count; i++) {
        const pool *member = pools.find(pools.context, names->items[i]);
        if (member && is_race(member->candidate ? member->candidate : member->current))
            return refuse(why,
                          "%s is a race, and a race may not hold one; list its members instead",
                          names->items[i]);
    }
    return true;
}

void race_pool_try(pool *self, pool_finder pools)
{
    error_text why;
    if (!check_members(self->candidate, pools, &why) || !describe(self->candidate, &why)) {
        pool_try(self, NULL);
        self->refusal = why;
    }
    timers_set(&self->loop->timers, &self->trial.pause, self->loop->timers.now); /* to be tended */
}

static void add_formats(plugin_info *to, const plugin_info *from)
{
    to->formats =
        must(reallocarray(to->formats, to->n_formats + from->n_formats + 1, sizeof(void *)));
    for (size_t i = 0; i < from->n_formats; i++) {
        size_t known = 0;
        while (known < to->n_formats &&
               strcmp(to->formats[known]->name, from->formats[i]->name) != 0)
            known++;
        if (known == to->n_formats)
            to->formats[to->n_formats++] = from->formats[i];
    }
}

static void add_options(plugin_info *to, const plugin_info *from)
{
    to->options =
        must(reallocarray(to->options, to->n_options + from->n_options + 1, sizeof(void *)));
    for (size_t i = 0; i < from->n_options; i++)
        if (!race_find_option(to, from->options[i]->name))
            to->options[to->n_options++] = from->options[i];
}

void race_pool_describe(const pool *self, pool_finder pools, plugin_info *info)
{
    race_member members[RACE_MAX_MEMBERS];
    size_t count = find_members(self, pools, members);
    for (size_t i = 0; i < count; i++) {
        const plugin_info *member = info_of(members[i]);
        if (!member)
            continue;
        add_formats(info, member);
        add_options(info, member);
        info->can_check |= member->can_check;
        info->can_generate |= member->can_generate;
        info->confined &= members[i].pool->current->confined;
        if (info->example.len == 0) {
            info->example = member->example;
            info->example_format = member->example_format;
        }
    }
}

/* Beginning jobs */

static bool has_option(const job_input *input, const char *name)
{
    for (size_t i = 0; i < input->option_count; i++)
        if (strcmp(input->options[2 * i], name) == 0)
            return true;
    return false;
}

static bool add_defaults(job_input *input, job_lists *lists, const setting_pairs *defaults)
{
    for (size_t i = 0; i < defaults->count; i++) {
        if (has_option(input, defaults->items[i].name))
            continue;
        if (input->option_count == JOB_MAX_OPTIONS)
            return false;
        lists->options[2 * input->option_count] = defaults->items[i].name;
        lists->options[2 * input->option_count++ + 1] = defaults->items[i].value;
    }
    return job_record_strings_size(input) <= JOB_MAX_STRINGS;
}

/* NULL if each is declared by some member, or may be by one that is absent. */
static const char *find_unknown_option(const job_input *input, const race_member *members,
                                       size_t count)
{
    for (size_t option = 0; option < input->option_count; option++) {
        const char *name = input->options[2 * option];
        size_t i = 0;
        while (i < count && members[i].pool && !race_find_option(info_of(members[i]), name))
            i++;
        if (i == count)
            return name;
    }
    return NULL;
}

/* The same seed must give the same puzzle, and the same answer the same verdict. So only a solve is
 * raced, and any other call goes to the first member that has it. Returns `count` if none has. */
static size_t first_with_call(job_call call, const race_member *members, size_t count)
{
    size_t i = 0;
    for (const plugin_info *info; i < count; i++)
        if ((info = info_of(members[i])) &&
            (call == JOB_CHECK ? info->can_check : info->can_generate))
            break;
    return i;
}

static void begin_job(pool *self, job *waiting, const race_member *members, size_t count)
{
    static job_lists lists;
    job_input input;
    job_record_read(waiting->record, &input, &lists);
    input.want_progress = waiting->record->want_progress;
    input.want_log = waiting->record->want_log;
    size_t able = input.call == JOB_SOLVE ? 0 : first_with_call(input.call, members, count);
    const char *unknown = NULL;
    if (!add_defaults(&input, &lists, &self->current->settings->options))
        job_fail(waiting, STATUS(TOO_LARGE), "with those of %s.conf, the options are too many",
                 pool_name(self));
    else if ((unknown = find_unknown_option(&input, members, count)))
        job_fail(waiting, STATUS(INVALID_INPUT), "no member of %s has the option \"%.100s\"",
                 pool_name(self), unknown);
    else if (able == count)
        job_fail(waiting, STATUS(UNSUPPORTED), "no member of %s that is serving can %s",
                 pool_name(self), input.call == JOB_CHECK ? "check answers" : "generate puzzles");
    else
        race_begin(self, waiting, &input, members + able, input.call == JOB_SOLVE ? count : 1);
}

/* As just after the daemon's start, when a race would otherwise go to whichever had loaded first.
 */
static bool awaits_member(const pool *self, pool_finder pools)
{
    const string_list *names = &self->current->settings->race;
    for (size_t i = 0; i < names->count; i++) {
        const pool *member = pools.find(pools.context, names->items[i]);
        if (member && !pool_serving(member) && member->candidate && member->trial.failures == 0)
            return true;
    }
    return false;
}

/* A lane has only as many races at once as fill the cores. More would only wait in the members'
 * lanes, each with its copy of the puzzle. */
static job *next_job(const queue *jobs)
{
    const lane *each;
    TAILQ_FOREACH (each, &jobs->scheduler->waiting, in_scheduler)
        if (each->queue == jobs && each->length > 0 &&
            each->shares[WITHIN_ACCOUNT]->cores < jobs->max_running)
            return TAILQ_FIRST(&each->jobs);
    return NULL;
}

void race_pool_begin_jobs(pool *self, pool_finder pools)
{
    if (self->queue.waiting == 0 || !is_race(self->current) || awaits_member(self, pools))
        return;
    race_member members[RACE_MAX_MEMBERS];
    size_t count = find_members(self, pools, members);
    for (job *waiting; (waiting = next_job(&self->queue));)
        begin_job(self, waiting, members, count);
}
