#include "store/runner.h"

#include "base/alloc.h"
#include "jobs/request.h"
#include "jobs/selection.h"

#include <inttypes.h>
#include <sys/param.h>

/* A deadline that stands for none. */
#define ENDLESS (INT64_C(3650) * 86400 * SECOND)

/* A lane can seem to have jobs while another daemon has them all locked. */
#define PAUSE_AFTER_NONE (50 * MILLISECOND)
#define PAUSE_AFTER_FAILURE SECOND

/* The job's storage and its client's name follow it. */
typedef struct held_job {
    job_group group;
    runner *runner;
    stored_lane *lane;
    TAILQ_ENTRY(held_job) link;
    table_link by_row;
    ticket ticket;
    ticket_text ticket_text;
    size_t size;
} held_job;

void runner_init(runner *self, const config *settings, job_table *jobs, const registry *plugins)
{
    *self = (runner){.config = settings, .jobs = jobs};
    lanes_init(&self->lanes, &jobs->scheduler, plugins, settings->store.url != NULL);
    TAILQ_INIT(&self->held);
    STAILQ_INIT(&self->outcomes);
}

size_t runner_release(runner *self)
{
    size_t unrecorded = 0;
    const outcome *each;
    STAILQ_FOREACH (each, &self->outcomes, next)
        unrecorded += each->reply_size > 0;
    FREE_ALL(&self->outcomes);
    lanes_release(&self->lanes);
    table_release(&self->by_row);
    unpacker_release(&self->memory);
    return unrecorded;
}

job *runner_find(const runner *self, const ticket *of)
{
    for (table_link *link = table_find(&self->by_row, (uint64_t)of->row); link;
         link = table_find_next(link))
        if (ticket_equals(&OWNER(link, held_job, by_row)->ticket, of))
            return OWNER(link, held_job, by_row)->group.jobs;
    return NULL;
}

/* Ending */

static void add_outcome(runner *self, const ticket *of, const wire_reply *reply)
{
    outcome *added = outcome_new(of, reply);
    self->bytes += added->reply_size;
    STAILQ_INSERT_TAIL(&self->outcomes, added, next);
}

/* A failure does not say how long it ran, but that is at most its time here. */
static nanos duration_of(const held_job *self, const wire_reply *reply)
{
    return reply->body_case == BODY(RESULT)
               ? (nanos)reply->result->solve_us * MICROSECOND
               : self->runner->jobs->scheduler.clock->now - self->group.arrival;
}

/* With NULL for the reply, the job goes back to the store. */
static void let_go(held_job *self, const wire_reply *reply)
{
    runner *owner = self->runner;
    add_outcome(owner, &self->ticket, reply);
    if (reply)
        lane_note_end(self->lane, duration_of(self, reply));
    else
        self->lane->window = 0;
    self->lane->held--;
    owner->bytes -= self->size;
    TAILQ_REMOVE(&owner->held, self, link);
    table_remove(&owner->by_row, &self->by_row);
    free(self);
}

/* Whether the reply says more about this daemon than about the job. */
static bool deserves_another_run(const job *ended, const wire_reply *reply)
{
    bool is_whole = reply->body_case == BODY(RESULT) && !reply->result->stopped_early;
    const pool *takers = OWNER(ended->group->lane->queue, pool, queue);
    return reply->status == STATUS(UNKNOWN_PLUGIN) ||
           (reply->status == STATUS(PLUGIN_FAILED) && pool_cannot_start(takers)) ||
           ((ended->stop == STOP_SHUTDOWN || ended->stop == STOP_REASSIGNED) && !is_whole);
}

static void on_end(job *ended, wire_reply *reply)
{
    let_go(OWNER(ended->group, held_job, group), deserves_another_run(ended, reply) ? NULL : reply);
}

void runner_give_back(runner *self, nanos claimed_by)
{
    for (held_job *each = TAILQ_FIRST(&self->held), *next;
         each && each->group.arrival <= claimed_by; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->group.jobs->state == JOB_WAITING) {
            job_withdraw(each->group.jobs);
            let_go(each, NULL);
        }
    }
}

/* Starting */

/* To its client, a job that waits for a core here is still in the store, and time in the store does
 * not count. So its timeout bounds only the time for which it runs. */
static bool count_only_run_time(job_spec *spec)
{
    bool is_for_deadline = spec->run_timeout == 0 || spec->timeout < spec->run_timeout;
    if (is_for_deadline)
        spec->run_timeout = spec->timeout;
    spec->timeout = ENDLESS;
    return is_for_deadline;
}

static bool hold(runner *self, stored_lane *from, const claimed_job *claimed, job_spec *spec,
                 const char *store_id)
{
    static const job_owner the_store = {.on_end = on_end};
    size_t storage = job_spec_storage(spec);
    size_t size = sizeof(held_job) + storage + strlen(claimed->client) + 1;
    held_job *added = malloc(size);
    if (!added)
        return false;
    *added = (held_job){.runner = self,
                        .lane = from,
                        .ticket = claimed->ticket,
                        .ticket_text = ticket_format(&claimed->ticket, store_id),
                        .size = size};
    char *at = (char *)(added + 1) + storage;
    added->group = (job_group){.owner = &the_store,
                               .account = lane_account(from),
                               .identity = at,
                               .client = append_text(&at, claimed->client),
                               .ticket = added->ticket_text.chars,
                               .time_stored = MAX(claimed->age_ms, 0) * MILLISECOND,
                               .run_timeout_is_deadline = count_only_run_time(spec)};
    job_table_add(self->jobs, &added->group, spec, added + 1);
    from->held++;
    self->bytes += size;
    TAILQ_INSERT_TAIL(&self->held, added, link);
    table_add(&self->by_row, &added->by_row, (uint64_t)claimed->ticket.row);
    return true;
}

/* Returns BUSY if the job should go back to the store. The daemon that stored it may have had
 * other limits, or not the plugin at all. */
static wire_status start(runner *self, stored_lane *from, const claimed_job *claimed,
                         const char *store_id, error_text *why)
{
    if (claimed->request.size > self->config->max_request) {
        error_text_set(why,
                       "the stored request has %zu bytes, and the daemon that was to run it has a "
                       "limit of %" PRIu64 " (--max-request)",
                       claimed->request.size, self->config->max_request);
        return STATUS(TOO_LARGE);
    }
    request asked;
    wire_status status = request_read(&asked, &self->memory, claimed->request, why);
    if (status == STATUS(BUSY))
        return status;
    if (status != STATUS(OK) || !asked.plugin || asked.message->call_case == CALL(BATCH)) {
        error_text_set(why, "the stored request is damaged");
        return STATUS(INTERNAL);
    }
    pool *takers = lanes_pool(&self->lanes, from);
    if (!takers)
        return STATUS(BUSY);
    if (!request_set_timeouts(&asked, pool_limits(takers), &self->config->limits, why))
        return STATUS(BAD_REQUEST);
    asked.spec.queue = &takers->queue;
    asked.spec.input.want_progress = false;
    return hold(self, from, claimed, &asked.spec, store_id) ? STATUS(OK) : STATUS(BUSY);
}

static void start_claimed(runner *self, const claim *made, const store_round *round)
{
    if (STAILQ_EMPTY(&made->jobs))
        lanes_back_off(&self->lanes, made->lane,
                       round->failures > 0 ? PAUSE_AFTER_FAILURE : PAUSE_AFTER_NONE);
    const claimed_job *each;
    STAILQ_FOREACH (each, &made->jobs, next) {
        /* A daemon that has lost its lease can claim a job that it is still running. */
        if (runner_find(self, &each->ticket))
            continue;
        error_text why;
        wire_status status = start(self, made->lane, each, round->store_id, &why);
        unpacker_clear(&self->memory);
        if (status == STATUS(BUSY)) {
            add_outcome(self, &each->ticket, NULL);
            lanes_back_off(&self->lanes, made->lane, PAUSE_AFTER_FAILURE);
        } else if (status != STATUS(OK)) {
            wire_reply reply = reply_saying(status, why.chars);
            add_outcome(self, &each->ticket, &reply);
        }
    }
}

/* Rounds */

void runner_add_outcomes(runner *self, store_round *round)
{
    size_t bytes = 0;
    for (outcome *first; bytes < ROUND_MAX_BYTES && (first = STAILQ_FIRST(&self->outcomes));) {
        STAILQ_REMOVE_HEAD(&self->outcomes, next);
        STAILQ_INSERT_TAIL(&round->outcomes, first, next);
        bytes += first->reply_size;
    }
    self->bytes -= bytes;
    round->size += bytes;
}

/* The store may hold as much memory as one client. */
void runner_add_claims(runner *self, store_round *round)
{
    int64_t room = (int64_t)(self->config->max_queue / 4) - (int64_t)self->bytes;
    round->claim_bytes = MIN(room, ROUND_MAX_BYTES);
    if (room > 0)
        lanes_plan(&self->lanes, round);
}

void runner_add_reports(runner *self, store_round *round)
{
    const held_job *each;
    TAILQ_FOREACH (each, &self->held, link) {
        Puzzled__V1__JobInfo info;
        wire_progress progress;
        job_describe(each->group.jobs, &info, &progress);
        size_t size = info.progress ? puzzled__v1__progress__get_packed_size(&progress) : 0;
        job_report *added = must(malloc(sizeof *added + size));
        *added = (job_report){.ticket = each->ticket,
                              .state = info.state,
                              .run_ms = (int64_t)info.run_ms,
                              .progress_size = size};
        if (info.progress)
            puzzled__v1__progress__pack(&progress, added->progress);
        STAILQ_INSERT_TAIL(&round->reports, added, next);
    }
}

static void obey_answer(runner *self, const job_report *sent)
{
    job *reported = runner_find(self, &sent->ticket);
    if (reported && sent->answer == REPORT_KILLED)
        self->jobs->killed += job_stop(reported, STOP_KILL);
    else if (reported && sent->answer == REPORT_LOST)
        job_stop(reported, STOP_REASSIGNED);
}

void runner_take(runner *self, store_round *round)
{
    const outcome *unrecorded;
    STAILQ_FOREACH (unrecorded, &round->outcomes, next)
        self->bytes += unrecorded->reply_size;
    STAILQ_CONCAT(&round->outcomes, &self->outcomes);
    STAILQ_CONCAT(&self->outcomes, &round->outcomes);

    const job_report *sent;
    STAILQ_FOREACH (sent, &round->reports, next)
        obey_answer(self, sent);
    const claim *made;
    STAILQ_FOREACH (made, &round->claims, next)
        start_claimed(self, made, round);
    if (round->has_surveyed)
        lanes_update(&self->lanes, &round->waiting_lanes);
}
