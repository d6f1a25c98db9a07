#include "jobs/ledger.h"

#include "base/alloc.h"
#include "base/log.h"

#include <inttypes.h>

/* A job's part of malloc's bookkeeping, the hash table and the timers. */
enum { JOB_OVERHEAD = 64 };

static void stop_jobs_of(client *owner, wire_status status, bool are_unwanted)
{
    for (job *each = LIST_FIRST(&owner->jobs), *next; each; each = next) {
        next = LIST_NEXT(each, of_client);
        each->is_unwanted |= are_unwanted;
        job_stop(each, status);
    }
}

static void forsake(client *owner)
{
    stop_jobs_of(owner, STATUS(CANCELLED), true);
}

void ledger_init(ledger *self, timers *clock, carrier via, size_t max_queue, nanos max_stall)
{
    *self = (ledger){.clients = {.timers = clock,
                                 .carrier = via,
                                 .max_stall = max_stall,
                                 .admission.limit = max_queue,
                                 .forsake = forsake}};
    clients_init(&self->clients);
}

void ledger_release(ledger *self)
{
    clients_release(&self->clients);
    table_release(&self->by_id);
}

static wire_status judge(const admission *rules, const client *owner, size_t size, phrase *why)
{
    switch (admission_judge(rules, owner->held, size)) {
    case ADMIT:
        return STATUS(OK);
    case ADMIT_NOT_THIS_CLIENT:
        phrase_set(why, "this client's quarter of --max-queue is full");
        return STATUS(BUSY);
    case ADMIT_NOT_NOW:
        phrase_set(why, "the queue is full (--max-queue)");
        return STATUS(BUSY);
    default:
        phrase_set(why, "the job needs %zu bytes, and the whole queue has %zu (--max-queue)", size,
                   rules->limit);
        return STATUS(TOO_LARGE);
    }
}

static void on_deadline(timer *deadline)
{
    job_stop(OWNER(deadline, job, deadline), STATUS(TIMEOUT));
}

static uint64_t hash_of(envelope from, uint64_t id)
{
    return table_hash(id, from.bytes, from.size);
}

wire_status ledger_admit(ledger *self, const application *asked, queue *into, tally *counts,
                         phrase *why)
{
    size_t order_bytes = order_size(asked->parts);
    size_t size = sizeof(job) + order_bytes + asked->envelope.size;
    wire_status status = judge(&self->clients.admission, asked->client, size + JOB_OVERHEAD, why);
    if (status != STATUS(OK))
        return status;
    job *added = malloc(size);
    if (!added) {
        phrase_set(why, "the daemon has no memory for the job");
        return STATUS(BUSY);
    }

    timers *clock = self->clients.timers;
    *added = (job){
        .ledger = self,
        .client = asked->client,
        .tally = counts,
        .id = asked->id,
        .order = (order *)(added + 1),
        .envelope = envelope_copy(asked->envelope, (char *)(added + 1) + order_bytes),
        .size = size + JOB_OVERHEAD,
        .arrival = clock->now,
        .timeout = asked->timeout,
        .deadline.fire = on_deadline,
    };
    order_write(added->order, asked->parts);
    client_hold(added->client, added->size);
    LIST_INSERT_HEAD(&added->client->jobs, added, of_client);
    table_add(&self->by_id, &added->by_id, hash_of(added->envelope, added->id));
    timers_set(clock, &added->deadline, added->arrival + added->timeout);
    queue_push(into, added);
    return STATUS(OK);
}

bool ledger_cancel(ledger *self, envelope from, uint64_t id)
{
    bool found = false;
    for (table_link *link = table_find(&self->by_id, hash_of(from, id)), *next; link; link = next) {
        next = table_find_next(link);
        job *each = OWNER(link, job, by_id);
        if (each->id == id && envelope_equals(each->envelope, from)) {
            found = true;
            job_stop(each, STATUS(CANCELLED));
        }
    }
    return found;
}

void ledger_stop_all(ledger *self, wire_status status)
{
    client *owner;
    LIST_FOREACH (owner, &self->clients.list, in_all)
        stop_jobs_of(owner, status, false);
}

void job_stop(job *self, wire_status status)
{
    if (self->state == JOB_STOPPING)
        return;
    self->stop_status = status;
    if (self->state == JOB_WAITING) {
        job_end_stopped(self, "before it started");
        return;
    }
    self->state = JOB_STOPPING;
    timers *clock = self->ledger->clients.timers;
    timers_set(clock, self->wake_holder, clock->now);
}

static log_level level_for(wire_status status)
{
    switch (status) {
    case STATUS(OK):
    case STATUS(UNSOLVABLE):
    case STATUS(WRONG_ANSWER):
        return LOG_LEVEL_DEBUG;
    case STATUS(OUT_OF_MEMORY):
    case STATUS(PLUGIN_FAILED):
    case STATUS(INTERNAL):
        return LOG_LEVEL_WARNING;
    default:
        return LOG_LEVEL_INFO;
    }
}

void job_end(job *self, wire_reply *reply)
{
    clients *all = &self->ledger->clients;
    reply->id = self->id;
    if (self->is_unwanted)
        all->dropped_replies++;
    else
        client_reply(self->client, self->envelope, reply);

    self->tally->jobs[reply->status]++;
    log_level level = level_for(reply->status);
    if (log_shows(level))
        log_write(level, "%s: job %" PRIu64 ": %s%s%s", self->tally->plugin, self->id,
                  status_name(reply->status), *reply->message ? ": " : "", reply->message);

    if (self->state == JOB_WAITING)
        queue_remove(self);
    timers_cancel(all->timers, &self->deadline);
    table_remove(&self->ledger->by_id, &self->by_id);
    LIST_REMOVE(self, of_client);
    client_let_go(self->client, self->size);
    free(self);
}

void job_fail(job *self, wire_status status, const char *format, ...)
{
    phrase message;
    va_list args;
    va_start(args, format);
    phrase_vset(&message, format, args);
    va_end(args);
    utf8_mend(message.chars, strlen(message.chars));
    wire_reply reply = reply_saying(status, message.chars);
    job_end(self, &reply);
}

void job_end_stopped(job *self, const char *how)
{
    wire_status status = self->stop_status;
    if (status == STATUS(TIMEOUT))
        job_fail(self, status, "the job passed its deadline of %g s %s", in_seconds(self->timeout),
                 how);
    else if (status == STATUS(SHUTTING_DOWN))
        job_fail(self, status, "the daemon is stopping, and ended the job %s", how);
    else if (self->is_unwanted)
        job_fail(self, status, "its client left or stopped reading %s", how);
    else
        job_fail(self, status, "the job was cancelled %s", how);
}

void job_tell_progress(job *self, double fraction, const char *note)
{
    if (self->is_unwanted || self->client->is_blocked)
        return;
    Puzzled__V1__Progress progress = PUZZLED__V1__PROGRESS__INIT;
    progress.fraction = fraction;
    progress.note = (char *)note;
    progress.elapsed_us =
        (uint64_t)(self->ledger->clients.timers->now - self->arrival) / MICROSECOND;

    wire_reply reply = reply_saying(STATUS(IN_PROGRESS), "");
    reply.id = self->id;
    reply.body_case = BODY(PROGRESS);
    reply.progress = &progress;
    client_reply(self->client, self->envelope, &reply);
}
