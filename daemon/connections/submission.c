#include "connections/submission.h"

#include "base/alloc.h"

/* A request's part of malloc's bookkeeping, the hash table and the timers. */
enum { OVERHEAD = 64 };

static uint64_t hash_of(const caller *from)
{
    return table_hash(from->id ^ (uintptr_t)from->connection << 16, from->envelope.data,
                      from->envelope.size);
}

submission *submission_new(job_table *into, const caller *from, const job_spec *spec,
                           const job_owner *owner, size_t head_size, wire_status *refusal,
                           error_text *why)
{
    size_t storage = job_spec_storage(spec), size = head_size + storage + from->envelope.size;
    if ((*refusal = connection_judge(from->connection, size + OVERHEAD, why)) != STATUS(OK))
        return NULL;
    char *memory = malloc(size);
    if (!memory) {
        error_text_set(why, "the daemon has no memory for the job");
        *refusal = STATUS(BUSY);
        return NULL;
    }

    submission *self = memset(memory, 0, head_size);
    self->caller = *from;
    self->caller.envelope = envelope_copy(from->envelope, memory + head_size + storage);
    self->weight = size + OVERHEAD;
    self->group.owner = owner;
    self->group.account = &from->connection->account;
    self->group.client = from->connection->peer.name;
    self->group.identity = from->connection->peer.identity;
    connection_hold(from->connection, self->weight);
    table_add(&from->connection->all->submissions, &self->by_id, hash_of(from));
    job_table_add(into, &self->group, spec, memory + head_size);
    return self;
}

void submission_destroy(submission *self)
{
    table_remove(&self->caller.connection->all->submissions, &self->by_id);
    connection_let_go(self->caller.connection, self->weight);
    free(self);
}

void submission_reply(const submission *self, wire_reply *reply, wire_bytes more)
{
    if (!self->group.is_abandoned)
        caller_reply(&self->caller, reply, more, REPLY_OF_JOB);
    else if (reply->status != STATUS(IN_PROGRESS))
        self->caller.connection->all->dropped_replies++;
}

void submission_tell(const submission *self, wire_reply *reply)
{
    if (!self->group.is_abandoned)
        caller_reply(&self->caller, reply, NO_MORE, REPLY_PROGRESS);
}

void submission_tell_progress(const submission *self, wire_progress *progress)
{
    wire_reply reply = reply_saying(STATUS(IN_PROGRESS), "");
    reply.body_case = BODY(PROGRESS);
    reply.progress = progress;
    submission_tell(self, &reply);
}

/* Returns whether any of them was unfinished. The group may be gone afterwards. */
static bool cancel_items(job_group *group, const uint32_t *items, size_t item_count)
{
    bool found = false;
    for (size_t i = 0; i < item_count; i++) {
        if (items[i] >= group->count || group->jobs[items[i]].state == JOB_ENDED)
            continue;
        found = true;
        bool is_last = group->unfinished == 1;
        job_stop(&group->jobs[items[i]], STOP_CANCEL);
        if (is_last)
            break;
    }
    return found;
}

bool submissions_cancel(const caller *same, const uint32_t *items, size_t item_count)
{
    bool found = false;
    table_link *link = table_find(&same->connection->all->submissions, hash_of(same));
    for (table_link *next; link; link = next) {
        next = table_find_next(link);
        submission *each = OWNER(link, submission, by_id);
        if (each->caller.connection != same->connection || each->caller.id != same->id ||
            !bytes_equal(each->caller.envelope, same->envelope))
            continue;
        if (item_count == 0)
            job_group_stop(&each->group, STOP_CANCEL);
        found |= item_count == 0 || cancel_items(&each->group, items, item_count);
    }
    return found;
}
