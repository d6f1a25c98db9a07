#include "jobs/job_table.h"

#include "base/alloc.h"
#include "jobs/ending.h"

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

static void cancel_client_jobs(client *owner)
{
    stop_jobs_of(owner, STATUS(CANCELLED), true);
}

void job_table_init(job_table *self, timers *clock, transport via, size_t max_queue,
                    nanos max_stall)
{
    *self = (job_table){.clients = {.timers = clock,
                                    .transport = via,
                                    .max_stall = max_stall,
                                    .admission.limit = max_queue,
                                    .cancel_client_jobs = cancel_client_jobs}};
    clients_init(&self->clients);
}

void job_table_release(job_table *self)
{
    clients_release(&self->clients);
    table_release(&self->by_id);
}

static wire_status judge(const admission *rules, const client *owner, size_t size, error_text *why)
{
    switch (admission_judge(rules, owner->held, size)) {
    case ADMIT:
        return STATUS(OK);
    case ADMIT_NOT_THIS_CLIENT:
        error_text_set(why, "this client's quarter of --max-queue is full");
        return STATUS(BUSY);
    case ADMIT_NOT_NOW:
        error_text_set(why, "the queue is full (--max-queue)");
        return STATUS(BUSY);
    default:
        error_text_set(why, "the job needs %zu bytes, and the whole queue has %zu (--max-queue)",
                       size, rules->limit);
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

wire_status job_table_admit(job_table *self, const job_spec *asked, queue *into,
                            plugin_stats *counts, error_text *why)
{
    size_t record_bytes = job_record_size(asked->parts);
    size_t size = sizeof(job) + record_bytes + asked->envelope.size;
    wire_status status = judge(&self->clients.admission, asked->client, size + JOB_OVERHEAD, why);
    if (status != STATUS(OK))
        return status;
    job *added = malloc(size);
    if (!added) {
        error_text_set(why, "the daemon has no memory for the job");
        return STATUS(BUSY);
    }

    timers *clock = self->clients.timers;
    *added = (job){
        .index = &self->by_id,
        .client = asked->client,
        .stats = counts,
        .id = asked->id,
        .record = (job_record *)(added + 1),
        .envelope = envelope_copy(asked->envelope, (char *)(added + 1) + record_bytes),
        .size = size + JOB_OVERHEAD,
        .arrival = clock->now,
        .timeout = asked->timeout,
        .deadline.fire = on_deadline,
    };
    job_record_write(added->record, asked->parts);
    client_hold(added->client, added->size);
    LIST_INSERT_HEAD(&added->client->jobs, added, of_client);
    table_add(&self->by_id, &added->by_id, hash_of(added->envelope, added->id));
    timers_set(clock, &added->deadline, added->arrival + added->timeout);
    queue_push(into, added);
    return STATUS(OK);
}

bool job_table_cancel(job_table *self, envelope from, uint64_t id)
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

void job_table_stop_all(job_table *self, wire_status status)
{
    client *owner;
    LIST_FOREACH (owner, &self->clients.list, in_all)
        stop_jobs_of(owner, status, false);
}
