#include "store/runner.h"

#include "base/alloc.h"
#include "jobs/news.h"
#include "jobs/request.h"
#include "jobs/selection.h"
#include "store/saver.h"

#include <inttypes.h>
#include <sys/param.h>

/* However much the jobs publish and save, only their newest work is written, and no faster. */
#define SAVING_INTERVAL (250 * MILLISECOND)
enum { SAVED_BYTES_A_SECOND = 32 << 20 };

/* The job's storage and its names follow it. */
typedef struct held_job {
    job_group group;
    runner *runner;
    backlog *from;
    TAILQ_ENTRY(held_job) link;
    table_link by_row;
    tenure tenure;
    ticket_text ticket_text;
    int64_t timeout_ms; /* that it has named */
    size_t size;
    saver saver;
} held_job;

static nanos now(const runner *self)
{
    return self->jobs->scheduler.clock->now;
}

void runner_init(runner *self, const config *settings, job_table *jobs, pool_finder pools)
{
    *self = (runner){.config = settings, .jobs = jobs};
    backlogs_init(&self->backlogs, settings, &jobs->scheduler, pools);
    TAILQ_INIT(&self->held);
    STAILQ_INIT(&self->outcomes);
    STAILQ_INIT(&self->pieces);
}

size_t runner_release(runner *self)
{
    size_t unrecorded = 0;
    const outcome *each;
    STAILQ_FOREACH (each, &self->outcomes, next)
        unrecorded += each->kind == OUTCOME_RESULT;
    outcomes_clear(&self->outcomes);
    pieces_clear(&self->pieces);
    backlogs_release(&self->backlogs);
    table_release(&self->by_row);
    unpacker_release(&self->memory);
    return unrecorded;
}

job *runner_find(const runner *self, const ticket *of)
{
    for (table_link *link = table_find(&self->by_row, (uint64_t)of->row); link;
         link = table_find_next(link))
        if (ticket_equals(&OWNER(link, held_job, by_row)->tenure.ticket, of))
            return OWNER(link, held_job, by_row)->group.jobs;
    return NULL;
}

/* Ending */

static void add_outcome(runner *self, outcome *added)
{
    self->bytes += outcome_weight(added);
    STAILQ_INSERT_TAIL(&self->outcomes, added, next);
}

static void let_go(held_job *self)
{
    runner *owner = self->runner;
    self->from->held--;
    owner->bytes -= self->size;
    TAILQ_REMOVE(&owner->held, self, link);
    table_remove(&owner->by_row, &self->by_row);
    saver_release(&self->saver);
    free(self);
}

static void add_return(held_job *self, job_costs costs, const char *loss)
{
    outcome *added = outcome_of_return(&self->tenure, costs, self->timeout_ms, loss);
    saver_add_pieces(&self->saver, self->group.jobs, &self->tenure, SAVED_ANSWER, &added->pieces);
    add_outcome(self->runner, added);
    self->from->window = 0;
    if (loss)
        log_info("store: job %" PRIu64 " was cut off from outside, and goes back",
                 job_number(self->group.jobs));
}

/* It has the job's answer in it, and makes its checkpoint needless. The log is kept apart, for the
 * fetches that ask for it. */
static void add_result(held_job *self, wire_reply *reply)
{
    const job *ended = self->group.jobs;
    reply->log.len = reply->log_end = 0;
    outcome *added = outcome_of_reply(&self->tenure, reply);
    added->answer_count = ended->work ? (int64_t)ended->work->answer_count : 0;
    saver_add_pieces(&self->saver, ended, &self->tenure, SAVED_LOG, &added->pieces);
    add_outcome(self->runner, added);
    uint64_t ran_us = reply->body_case == BODY(RESULT) ? reply->result->solve_us : reply->solve_us;
    backlog_note_end(self->from, (nanos)ran_us * MICROSECOND);
}

static job_costs costs_of(const job *held)
{
    const job_work *work = held->work;
    return (job_costs){job_run_time(held) / MILLISECOND,
                       work ? (work->earlier_cpu_time + work->cpu_time) / MICROSECOND : 0,
                       work ? (int64_t)work->peak_memory : 0};
}

/* Whether the daemon took the job away, or could not run it. */
static bool was_taken_away(const job *ended, const wire_reply *reply)
{
    bool is_whole = reply->body_case == BODY(RESULT) && !reply->result->stopped_early;
    const pool *takers = OWNER(ended->group->lane->queue, pool, queue);
    return ended->own_status == STATUS(UNKNOWN_PLUGIN) ||
           (ended->own_status == STATUS(PLUGIN_FAILED) && pool_cannot_start(takers)) ||
           ((ended->stop == STOP_SHUTDOWN || ended->stop == STOP_REASSIGNED) && !is_whole);
}

/* Where the best answer stands in for a failure, the last warning has its cause. */
static const char *cause_in(const wire_reply *reply)
{
    const wire_result *result = reply->body_case == BODY(RESULT) ? reply->result : NULL;
    return result && result->n_warnings > 0 ? result->warnings[result->n_warnings - 1]
                                            : reply->message;
}

/* Only a job's own fault becomes its result. */
static void on_end(job *ended, wire_reply *reply)
{
    held_job *self = OWNER(ended->group, held_job, group);
    bool is_cut_off = ended->stop == STOP_NONE &&
                      (ended->is_killed_from_outside || ended->own_status == STATUS(INTERNAL));
    if (was_taken_away(ended, reply) || (is_cut_off && self->runner->is_closing))
        add_return(self, costs_in(reply), NULL);
    else if (is_cut_off)
        add_return(self, costs_in(reply), cause_in(reply));
    else
        add_result(self, reply);
    let_go(self);
}

void runner_give_back(runner *self, nanos claimed_by)
{
    for (held_job *each = TAILQ_FIRST(&self->held), *next;
         each && each->group.arrival <= claimed_by; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->group.jobs->state == JOB_WAITING) {
            add_return(each, costs_of(each->group.jobs), NULL);
            job_withdraw(each->group.jobs);
            let_go(each);
        }
    }
}

void runner_close(runner *self)
{
    self->is_closing = true;
    held_job *each;
    TAILQ_FOREACH (each, &self->held, link)
        job_suspend(each->group.jobs);
    runner_give_back(self, NEVER);
}

/* Starting */

static void on_checkpoint(job *running, blob *checkpoint, const char *plugin_version)
{
    held_job *self = OWNER(running->group, held_job, group);
    saver_take_checkpoint(&self->saver, running, checkpoint, plugin_version);
    self->runner->has_new_checkpoint = true;
}

/* To its client, a job that waits for a core here is still in the store, and time in the store does
 * not count. So its timeout bounds only the time for which it runs. */
static bool count_only_run_time(job_spec *spec, nanos max_timeout)
{
    nanos deadline = spec->timeout > 0 ? spec->timeout : max_timeout;
    bool is_for_deadline = spec->run_timeout == 0 || deadline < spec->run_timeout;
    if (is_for_deadline)
        spec->run_timeout = deadline;
    spec->timeout = NO_DEADLINE;
    return is_for_deadline;
}

static bool hold(runner *self, backlog *from, const claimed_job *claimed, job_spec *spec,
                 pool *takers, const char *store_id)
{
    static const job_owner the_store = {.on_end = on_end, .on_checkpoint = on_checkpoint};
    spec->queue = &takers->queue;
    spec->input.want_progress = false;
    spec->input.want_log = true;
    size_t storage = job_spec_storage(spec);
    size_t size = sizeof(held_job) + storage + strlen(claimed->client) + strlen(claimed->owner) + 2;
    held_job *added = malloc(size);
    if (!added)
        return false;
    *added = (held_job){.runner = self,
                        .from = from,
                        .tenure = claimed->tenure,
                        .ticket_text = ticket_format(&claimed->tenure.ticket, store_id),
                        .timeout_ms = named_timeout_ms(spec),
                        .size = size};
    char *at = (char *)(added + 1) + storage;
    added->group = (job_group){.owner = &the_store,
                               .account = backlog_account(from),
                               .ticket = added->ticket_text.chars,
                               .time_stored = MAX(claimed->age_ms, 0) * MILLISECOND,
                               .run_timeout_is_deadline =
                                   count_only_run_time(spec, pool_limits(takers)->max_timeout)};
    added->group.client = append_text(&at, claimed->client);
    added->group.identity = append_text(&at, claimed->owner);
    job_table_add(self->jobs, &added->group, spec, added + 1);
    from->held++;
    self->bytes += size;
    TAILQ_INSERT_TAIL(&self->held, added, link);
    table_add(&self->by_row, &added->by_row, (uint64_t)claimed->tenure.ticket.row);
    if (claimed->has_saved || claimed->costs.cpu_us > 0)
        saver_resume(&added->saver, added->group.jobs, claimed,
                     pool_serving(takers)->info->version);
    return true;
}

/* Returns whether the job has started or ended. Otherwise it has gone back, since the plugin or its
 * limits have changed since the claim, or there is no memory. */
static bool start(runner *self, backlog *from, const claimed_job *claimed, const char *store_id)
{
    request asked;
    error_text why;
    wire_status status = request_read(&asked, &self->memory, claimed->request, &why);
    bool is_job = status == STATUS(OK) && asked.plugin && asked.message->call_case != CALL(BATCH);
    if (!is_job && status != STATUS(BUSY)) {
        wire_reply reply = reply_saying(STATUS(INTERNAL), "the stored request is damaged");
        add_outcome(self, outcome_of_reply(&claimed->tenure, &reply));
        return true;
    }
    int64_t timeout_ms = is_job ? named_timeout_ms(&asked.spec) : 0;
    pool *takers = backlogs_pool(&self->backlogs, from->parts.plugin);
    /* A daemon that has lost its lease can claim a job that it has not yet stopped. */
    if (is_job && takers && !self->is_closing && !runner_find(self, &claimed->tenure.ticket) &&
        timeout_ms <= backlogs_limits(&self->backlogs, takers).timeout_ms &&
        hold(self, from, claimed, &asked.spec, takers, store_id))
        return true;
    add_outcome(self, outcome_of_return(&claimed->tenure, claimed->costs, timeout_ms, NULL));
    return false;
}

static void start_claimed(runner *self, const claim *made, const char *store_id)
{
    bool was_of_use = false;
    const claimed_job *each;
    STAILQ_FOREACH (each, &made->jobs, next) {
        was_of_use |= start(self, made->from, each, store_id);
        unpacker_clear(&self->memory);
    }
    backlogs_note_claim(&self->backlogs, made->from, was_of_use);
}

/* Rounds */

void runner_add_outcomes(runner *self, store_round *round)
{
    size_t bytes = 0;
    for (outcome *first; bytes < ROUND_MAX_BYTES && (first = STAILQ_FIRST(&self->outcomes));) {
        STAILQ_REMOVE_HEAD(&self->outcomes, next);
        STAILQ_INSERT_TAIL(&round->outcomes, first, next);
        bytes += outcome_weight(first);
    }
    self->bytes -= bytes;
    round->size += bytes;
}

static void take_work(runner *self)
{
    size_t bytes = 0;
    held_job *each;
    TAILQ_FOREACH (each, &self->held, link)
        bytes += saver_add_pieces(&each->saver, each->group.jobs, &each->tenure, SAVED_ANSWER,
                                  &self->pieces);
    self->has_new_checkpoint = false;
    if (bytes > 0)
        self->next_saving =
            now(self) + MAX(SAVING_INTERVAL, (nanos)bytes * (SECOND / SAVED_BYTES_A_SECOND));
}

void runner_add_pieces(runner *self, store_round *round)
{
    if ((round->is_tick || self->has_new_checkpoint) && STAILQ_EMPTY(&self->pieces) &&
        now(self) >= self->next_saving)
        take_work(self);
    size_t bytes = 0;
    for (piece *first; bytes < PIECE_SIZE && (first = STAILQ_FIRST(&self->pieces));) {
        STAILQ_REMOVE_HEAD(&self->pieces, next);
        STAILQ_INSERT_TAIL(&round->pieces, first, next);
        bytes += first->data.size;
    }
    round->size += bytes;
}

/* The store may hold as much memory as one client. */
void runner_add_claims(runner *self, store_round *round)
{
    int64_t room = (int64_t)(self->config->max_queue / 4) - (int64_t)self->bytes;
    round->claim_bytes = MIN(room, ROUND_MAX_BYTES);
    if (room > 0 && !self->is_closing)
        backlogs_add_claims(&self->backlogs, round);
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
        *added = (job_report){.tenure = each->tenure,
                              .state = info.state,
                              .costs = costs_of(each->group.jobs),
                              .progress_size = size};
        if (info.progress)
            puzzled__v1__progress__pack(&progress, added->progress);
        STAILQ_INSERT_TAIL(&round->reports, added, next);
    }
}

static void obey_answer(runner *self, const job_report *sent)
{
    job *reported = runner_find(self, &sent->tenure.ticket);
    if (reported && sent->answer == REPORT_KILLED)
        self->jobs->killed += job_stop(reported, STOP_KILL);
    else if (reported && sent->answer == REPORT_LOST)
        job_stop(reported, STOP_REASSIGNED);
}

/* After a failure the rest is dropped, and the next saving takes the work afresh. */
static void note_saving(runner *self, const store_round *round)
{
    held_job *each;
    if (!round->has_saved)
        pieces_clear(&self->pieces);
    else if (STAILQ_EMPTY(&self->pieces))
        TAILQ_FOREACH (each, &self->held, link)
            saver_confirm(&each->saver);
}

static void take_back_outcomes(runner *self, store_round *round)
{
    const outcome *unrecorded;
    STAILQ_FOREACH (unrecorded, &round->outcomes, next)
        self->bytes += outcome_weight(unrecorded);
    STAILQ_CONCAT(&round->outcomes, &self->outcomes);
    STAILQ_CONCAT(&self->outcomes, &round->outcomes);
}

void runner_take(runner *self, store_round *round)
{
    if (!round->has_recorded)
        take_back_outcomes(self, round);
    if (!STAILQ_EMPTY(&round->pieces))
        note_saving(self, round);
    const job_report *sent;
    STAILQ_FOREACH (sent, &round->reports, next)
        obey_answer(self, sent);
    const claim *made;
    STAILQ_FOREACH (made, &round->claims, next)
        start_claimed(self, made, round->store_id);
    if (round->has_surveyed)
        backlogs_update(&self->backlogs, &round->waiting_lanes);
}
