#include "pool/race.h"

#include "jobs/ending.h"
#include "jobs/news.h"
#include "pool/standings.h"

#include <sys/param.h>

#define PROGRESS_INTERVAL (100 * MILLISECOND)

/* One member's job. */
typedef struct entry {
    job_group group;
    struct race *race;
    pool *pool;
    void *storage;
    job *job;        /* NULL unless it is unfinished */
    uint64_t logged; /* of its log, the bytes that have gone into the race's */
} entry;

/* An owner may not end jobs while it is being told of one. So the race only takes notes then, and
 * acts on them when its timer fires. */
typedef struct race {
    delegate delegate;
    pool *pool;
    job *job;
    version *version; /* has the members' names */
    standings standings;

    /* How it is to end, as far as the members have said: with a verdict, or else a failure. */
    bool has_verdict;
    bool has_survivor; /* a member has answered, and did not fail */
    wire_status status;
    error_text message;
    Puzzled__V1__Location location;
    stop_cause member_stop; /* of the first member to be stopped */

    nanos longest_run, progress_at;
    uint64_t cpu_us, peak_memory;
    entry entries[];
} race;

static timers *clock_of(const race *self)
{
    return &self->pool->loop->timers;
}

static void wake(race *self)
{
    timers_set(clock_of(self), &self->delegate.wake, clock_of(self)->now);
}

static entry *entry_of(const job *member_job)
{
    return OWNER(member_job->group, entry, group);
}

static size_t place_of(const entry *member)
{
    return (size_t)(member - member->race->entries);
}

static const char *name_of(const entry *member)
{
    return member->race->standings.names[place_of(member)];
}

static nanos run_time(const delegate *of)
{
    const race *self = OWNER(of, race, delegate);
    nanos longest = self->longest_run;
    for (size_t i = 0; i < self->standings.count; i++)
        if (self->entries[i].job)
            longest = MAX(longest, job_run_time(self->entries[i].job));
    return longest;
}

static bool has_core(const delegate *of)
{
    const race *self = OWNER(of, race, delegate);
    for (const entry *each = self->entries; each < self->entries + self->standings.count; each++)
        if (each->job && job_has_started(each->job) && !each->job->run->is_paused)
            return true;
    return false;
}

/* What the members say */

static void on_progress(job *running, wire_progress *progress)
{
    const entry *member = entry_of(running);
    race *self = member->race;
    const job_owner *owner = self->job->group->owner;
    nanos now = clock_of(self)->now;
    if (!owner->on_progress || now - self->progress_at < PROGRESS_INTERVAL)
        return;
    self->progress_at = now;
    error_text note;
    error_text_set(&note, "%s%s%s", name_of(member), *progress->note ? ": " : "", progress->note);
    progress->note = note.chars;
    progress->elapsed_us = (uint64_t)(now - self->job->group->arrival) / MICROSECOND;
    owner->on_progress(self->job, progress);
}

/* Whole lines only, each after its member's name, so that the members do not cut into each other.
 */
static void pass_log_on(entry *member, const job *from, bool has_ended)
{
    ProtobufCBinaryData fresh = job_log_since(from, member->logged);
    job *to = member->race->job;
    while (fresh.len > 0) {
        const uint8_t *end = memchr(fresh.data, '\n', fresh.len);
        if (!end && !has_ended && fresh.len < ERROR_TEXT_SIZE)
            break;
        size_t length = end ? (size_t)(end - fresh.data) + 1 : fresh.len;
        job_add_log(to, name_of(member), strlen(name_of(member)));
        job_add_log(to, ": ", 2);
        job_add_log(to, fresh.data, length);
        if (!end)
            job_add_log(to, "\n", 1);
        fresh = (ProtobufCBinaryData){fresh.len - length, fresh.data + length};
    }
    member->logged = from->work ? from->work->log_end - fresh.len : 0;
}

static void on_log(job *running)
{
    pass_log_on(entry_of(running), running, false);
}

static void take_answer(entry *member, blob *answer)
{
    race *self = member->race;
    standings *table = &self->standings;
    if (self->has_verdict || !standings_add(table, place_of(member), answer))
        return;
    credited_result room;
    job_offer_answer(self->job,
                     standings_credit(table, table->leader, standings_best(table), &room));
    wake(self);
}

static void on_answer(job *running)
{
    take_answer(entry_of(running), running->work->best);
}

static void take_result(entry *member, const wire_reply *reply, bool has_failed)
{
    race *self = member->race;
    size_t place = place_of(member);
    wire_result result = *reply->result;
    bool is_verdict = standings_take_verdict(&self->standings, place, reply, job_best(self->job));
    if (!is_verdict && reply->status != STATUS(OK))
        return;
    result.optimal &= is_verdict;
    result.n_warnings -= has_failed && result.n_warnings > 0; /* the race has that one already */
    blob *answer = answer_new(&result);
    if (!answer) {
        standings_warn(&self->standings, "there is no memory for %s's answer", name_of(member));
    } else if (is_verdict) {
        standings_add(&self->standings, place, answer);
        self->standings.leader = place;
        self->has_verdict = true;
        self->status = reply->status;
        error_text_set(&self->message, "%s", reply->message);
    } else {
        take_answer(member, answer);
    }
    blob_let_go(answer);
}

/* Of several failures, the race's own is the first that is not merely a member's absence. */
static void take_failure(entry *member, const job *ended, const wire_reply *reply)
{
    race *self = member->race;
    const wire_result *best = reply->body_case == BODY(RESULT) ? reply->result : NULL;
    /* Where its best answer stands in for a failure, the last warning has the cause. */
    const char *cause = best && ended->stop        ? "it has used up its max_timeout"
                        : best && best->n_warnings ? best->warnings[best->n_warnings - 1]
                                                   : reply->message;
    standings_warn(&self->standings, "%s: %s", name_of(member), cause);
    self->job->is_killed_from_outside |= ended->is_killed_from_outside;
    if (self->status != STATUS(UNKNOWN_PLUGIN) || pool_cannot_start(member->pool))
        return;
    self->status = ended->own_status;
    if (reply->location)
        self->location = *reply->location;
}

static void add_costs(race *self, const wire_reply *reply)
{
    const wire_result *result = reply->body_case == BODY(RESULT) ? reply->result : NULL;
    uint64_t ran_us = result ? result->solve_us : reply->solve_us;
    self->longest_run = MAX(self->longest_run, (nanos)ran_us * MICROSECOND);
    self->cpu_us += result ? result->cpu_us : reply->cpu_us;
    self->peak_memory += result ? result->peak_memory_bytes : reply->peak_memory_bytes;
}

static void on_end(job *ended, wire_reply *reply)
{
    entry *member = entry_of(ended);
    race *self = member->race;
    member->job = NULL;
    add_costs(self, reply);
    pass_log_on(member, ended, true);
    wake(self);
    if (self->has_verdict)
        return;
    wire_status own = ended->own_status;
    bool met_own_limit = ended->stop == STOP_RUN_TIMEOUT &&
                         member->group.run_timeout != self->job->group->run_timeout;
    stop_cause stop = met_own_limit ? STOP_NONE : ended->stop;
    bool has_failed =
        !stop && own != STATUS(OK) && own != STATUS(UNSOLVABLE) && own != STATUS(WRONG_ANSWER);
    self->member_stop = self->member_stop ? self->member_stop : stop;
    self->has_survivor |= !has_failed && reply->status == STATUS(OK);
    if (has_failed)
        take_failure(member, ended, reply);
    if (reply->body_case == BODY(RESULT))
        take_result(member, reply, has_failed && !met_own_limit);
}

/* Ending */

static void end_with_result(race *self, wire_reply *reply, const wire_result *best)
{
    standings *table = &self->standings;
    credited_result room;
    if (self->has_verdict)
        standings_credit(table, table->leader, standings_best(table), &room);
    else
        room.result = *best;
    standings_add_warnings(table, &room);

    wire_result *result = &room.result;
    if (!self->has_verdict && self->job->stop) {
        result->stopped_early = true;
        result->stop_reason = ending_stop_reason(self->job);
        reply->message = self->job->stop == STOP_KILL ? KILLED_WITH_ANSWER : "";
    }
    result->queue_us = reply->queue_us;
    result->solve_us = reply->solve_us;
    result->cpu_us = reply->cpu_us;
    result->peak_memory_bytes = reply->peak_memory_bytes;
    *reply = reply_saying(self->has_verdict ? self->status : STATUS(OK), reply->message);
    reply->body_case = BODY(RESULT);
    reply->result = result;
    job_end(self->job, reply);
}

static void end_without_result(race *self, wire_reply *reply)
{
    const string_list *warnings = &self->standings.warnings;
    error_text *message = &self->message;
    if (self->job->stop) {
        reply->status = ending_explain_stop(self->job, "before any member had an answer", message);
    } else {
        reply->status = self->status;
        reply->location = self->location.input ? &self->location : NULL;
        error_text_set(message,
                       job_best(self->job) ? "every member failed" : "no member has an answer");
    }
    int part = (int)(ERROR_TEXT_SIZE / MAX(warnings->count, 1));
    for (size_t i = 0; i < warnings->count; i++)
        error_text_append(message, "; %.*s", part, warnings->items[i]);
    utf8_mend(message->chars, strlen(message->chars));
    reply->message = message->chars;
    job_end(self->job, reply);
}

static void finish(race *self)
{
    job *own = self->job;
    if (!own->stop && !self->has_verdict)
        own->stop = self->member_stop;
    own->is_killed_from_outside &= !self->has_verdict;
    /* The member that was killed might have been in time, so a stored race is to run again. */
    if (own->is_killed_from_outside && own->group->ticket && own->stop == STOP_RUN_TIMEOUT)
        own->stop = STOP_NONE;
    own->group->lane->shares[WITHIN_ACCOUNT]->cores--;
    self->pool->queue.running--;
    self->pool->races--;
    worklist_add(self->pool->queue.owner);

    wire_reply reply = reply_saying(STATUS(OK), self->message.chars);
    nanos age = clock_of(self)->now - own->group->arrival;
    reply.solve_us = (uint64_t)self->longest_run / MICROSECOND;
    reply.queue_us = (uint64_t)MAX(0, age - self->longest_run) / MICROSECOND;
    reply.cpu_us = self->cpu_us;
    reply.peak_memory_bytes = self->peak_memory;
    histogram_add(&self->pool->queue.stats.queue_time, reply.queue_us);
    histogram_add(&self->pool->queue.stats.solve_time, reply.solve_us);
    if (self->has_verdict || (job_best(own) && (self->has_survivor || own->stop)))
        end_with_result(self, &reply, job_best(own));
    else
        end_without_result(self, &reply);

    timers_cancel(clock_of(self), &self->delegate.wake);
    for (size_t i = 0; i < self->standings.count; i++)
        free(self->entries[i].storage);
    standings_release(&self->standings);
    version_let_go(self->version);
    free(self);
}

static void look(timer *fired)
{
    race *self = OWNER(fired, race, delegate.wake);
    nanos stalled_at = job_apply_rules(self->job);
    stop_cause cause = self->has_verdict ? STOP_LOST : self->job->stop;
    bool any_runs = false;
    for (entry *each = self->entries; each < self->entries + self->standings.count; each++) {
        if (each->job && cause)
            job_stop(each->job, cause);
        any_runs |= each->job != NULL;
    }
    if (!any_runs)
        finish(self);
    else if (!cause && stalled_at != NEVER)
        timers_set(clock_of(self), fired,
                   clock_of(self)->now + MAX(stalled_at - job_run_time(self->job), MILLISECOND));
}

/* Beginning */

const Puzzled__V1__OptionInfo *race_find_option(const Puzzled__V1__PluginInfo *plugin,
                                                const char *name)
{
    for (size_t i = 0; i < plugin->n_options; i++)
        if (strcmp(plugin->options[i]->name, name) == 0)
            return plugin->options[i];
    return NULL;
}

static void take_declared_options(job_input *input, const version *member,
                                  const char *room[2 * JOB_MAX_OPTIONS])
{
    size_t count = 0;
    for (size_t i = 0; i < input->option_count; i++)
        if (race_find_option(member->info, input->options[2 * i]))
            memcpy(&room[2 * count++], &input->options[2 * i], 2 * sizeof *room);
    input->options = room;
    input->option_count = count;
}

static void enter(entry *member, const job_input *input)
{
    static const job_owner the_race = {
        .on_progress = on_progress, .on_end = on_end, .on_answer = on_answer, .on_log = on_log};
    race *self = member->race;
    const job_group *of = self->job->group;
    const version *plugin = pool_serving(member->pool);
    nanos time_left = of->arrival + of->timeout - clock_of(self)->now;
    job_spec spec = {.queue = &member->pool->queue,
                     .priority = of->lane->priority,
                     .timeout = of->timeout < NO_DEADLINE ? MAX(time_left, 1) : NO_DEADLINE,
                     .run_timeout = of->run_timeout,
                     .tag = of->tag,
                     .input = *input,
                     .count = 1};
    if (plugin->limits.max_timeout < (of->run_timeout ? of->run_timeout : of->timeout))
        spec.run_timeout = plugin->limits.max_timeout;
    const char *options[2 * JOB_MAX_OPTIONS];
    take_declared_options(&spec.input, plugin, options);

    if (!(member->storage = malloc(job_spec_storage(&spec)))) {
        standings_warn(&self->standings, "there is no memory for %s's job", name_of(member));
        self->status = STATUS(INTERNAL);
        return;
    }
    member->group = (job_group){
        .owner = &the_race, .account = of->account, .client = of->client, .is_in_race = true};
    job_table_add(of->table, &member->group, &spec, member->storage);
    member->job = member->group.jobs;
}

void race_begin(pool *of, job *waiting, const job_input *input, const race_member *members,
                size_t count)
{
    race *self = must(calloc(1, sizeof *self + count * sizeof *self->entries));
    *self = (race){.delegate = {.wake.fire = look, .run_time = run_time, .has_core = has_core},
                   .pool = of,
                   .job = waiting,
                   .version = version_hold(of->current),
                   .standings.count = count,
                   .status = STATUS(UNKNOWN_PLUGIN)};
    job_delegate(waiting, &self->delegate);
    waiting->group->lane->shares[WITHIN_ACCOUNT]->cores++;
    of->queue.running++;
    of->races++;
    for (size_t i = 0; i < count; i++) {
        self->standings.names[i] = members[i].name;
        self->entries[i] = (entry){.race = self, .pool = members[i].pool};
        if (members[i].pool)
            enter(&self->entries[i], input);
        else
            standings_warn(&self->standings, "%s %s", members[i].name, members[i].absence);
    }
    wake(self);
}
