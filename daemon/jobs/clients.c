#include "jobs/clients.h"

#include "base/alloc.h"
#include "base/log.h"

#include <sys/param.h>

/* The socket cannot say which client has room again, so each blocked one is tried on a timer. */
#define FIRST_RETRY MILLISECOND
#define LAST_RETRY (128 * MILLISECOND)

/* What has been lent to the socket cannot be discarded, so it gets only enough to stay busy. */
#define MAX_LENT ((size_t)16 << 20)

void clients_init(clients *self)
{
    LIST_INIT(&self->list);
    TAILQ_INIT(&self->due);
}

static void make_due(client *self)
{
    if (!self->is_due)
        TAILQ_INSERT_TAIL(&self->all->due, self, in_due);
    self->is_due = true;
}

static void on_retry(timer *retry)
{
    make_due(OWNER(retry, client, retry));
}

static client *client_new(clients *all, envelope_frame id, uint64_t hash)
{
    client *self = must(malloc(sizeof *self + id.size));
    *self = (client){
        .all = all, .retry.fire = on_retry, .stalled_since = NEVER, .routing_id_size = id.size};
    memcpy(self->routing_id, id.bytes, id.size);
    outbox_init(&self->outbox);
    table_add(&all->by_routing_id, &self->by_routing_id, hash);
    LIST_INSERT_HEAD(&all->list, self, in_all);
    make_due(self);
    return self;
}

static void client_destroy(client *self)
{
    outbox_discard(&self->outbox);
    timers_cancel(self->all->timers, &self->retry);
    table_remove(&self->all->by_routing_id, &self->by_routing_id);
    LIST_REMOVE(self, in_all);
    free(self);
}

void clients_release(clients *self)
{
    for (client *each = LIST_FIRST(&self->list), *next; each; each = next) {
        next = LIST_NEXT(each, in_all);
        client_destroy(each);
    }
    table_release(&self->by_routing_id);
}

static void count_replies(client *self, size_t bytes)
{
    admission_count_replies(&self->all->admission, &self->held, bytes, self->outbox.notices);
}

/* The socket lets go of replies on a thread of its own. A client that has just read one must not
 * find it still counted against its next request. */
static client *catch_up(client *self)
{
    size_t unread = self->outbox.waiting + self->outbox.lent;
    if (unread < self->held.replies) {
        count_replies(self, unread);
        self->has_read = true;
    }
    return self;
}

client *clients_get(clients *self, envelope from)
{
    envelope_frame id = envelope_pop(&from);
    uint64_t hash = table_hash(0, id.bytes, id.size);
    for (table_link *link = table_find(&self->by_routing_id, hash); link;
         link = table_find_next(link)) {
        client *found = OWNER(link, client, by_routing_id);
        if (found->routing_id_size == id.size && memcmp(found->routing_id, id.bytes, id.size) == 0)
            return catch_up(found);
    }
    return client_new(self, id, hash);
}

size_t clients_count_active(const clients *self)
{
    size_t count = 0;
    const client *each;
    LIST_FOREACH (each, &self->list, in_all)
        count += usage_total(each->held) > 0;
    return count;
}

void client_hold(client *self, size_t bytes)
{
    self->held.jobs += bytes;
    self->all->admission.all.jobs += bytes;
}

void client_let_go(client *self, size_t bytes)
{
    self->held.jobs -= bytes;
    self->all->admission.all.jobs -= bytes;
    make_due(self);
}

bool client_is_paused(const client *self)
{
    return admission_pauses(&self->all->admission, self->held);
}

static void put(client *self, envelope to, const wire_reply *reply, reply_kind kind)
{
    size_t before = self->outbox.waiting;
    if (!outbox_put(&self->outbox, to, reply, kind) && kind != REPLY_PROGRESS) {
        wire_reply apology =
            reply_saying(STATUS(INTERNAL), "the daemon has no memory for the reply");
        apology.id = reply->id;
        log_error("%s", apology.message);
        self->all->dropped_replies += !outbox_put(&self->outbox, to, &apology, kind);
    }
    count_replies(self, self->held.replies + self->outbox.waiting - before);
    make_due(self);
}

void client_reply(client *self, envelope to, const wire_reply *reply)
{
    put(self, to, reply, reply->status == STATUS(IN_PROGRESS) ? REPLY_PROGRESS : REPLY_OF_JOB);
}

void client_reply_if_reading(client *self, envelope to, const wire_reply *reply)
{
    if (self->is_blocked && admission_overflows(&self->all->admission, self->held))
        self->all->dropped_replies++;
    else
        put(self, to, reply, REPLY_NOTICE);
}

static void discard(client *self)
{
    self->all->cancel_client_jobs(self);
    self->all->dropped_replies += outbox_discard(&self->outbox);
    count_replies(self, self->outbox.lent);
}

static void watch_for_stall(client *self, bool has_read)
{
    clients *all = self->all;
    nanos now = all->timers->now;
    if (has_read || !admission_must_read_soon(&all->admission, self->held)) {
        self->stalled_since = NEVER;
    } else if (self->stalled_since == NEVER) {
        self->stalled_since = now;
    } else if (now - self->stalled_since >= all->max_stall &&
               self->held.jobs + self->outbox.waiting > 0) {
        log_warning("no reply has left for %g s (--client-stall) to a client that holds %zu bytes; "
                    "discarding its jobs and replies",
                    in_seconds(all->max_stall), usage_total(self->held));
        all->stalled++;
        self->stalled_since = NEVER;
        discard(self);
    }
}

static void flush(client *self)
{
    clients *all = self->all;
    size_t max_lent = MIN(MAX_LENT, admission_share(&all->admission) / 4);
    send_outcome outcome = outbox_flush(&self->outbox, &all->transport, max_lent);

    bool has_read = catch_up(self)->has_read;
    self->has_read = false;
    self->is_blocked = outcome == SEND_FULL;
    if (outcome == SEND_GONE)
        discard(self);
    watch_for_stall(self, has_read);

    if (self->held.replies == 0) {
        self->retry_after = 0;
    } else if (has_read || !self->retry.place) {
        self->retry_after =
            has_read ? FIRST_RETRY : MIN(2 * self->retry_after + FIRST_RETRY, LAST_RETRY);
        timers_set(all->timers, &self->retry, all->timers->now + self->retry_after);
    }
}

bool clients_flush(clients *self)
{
    bool any = !TAILQ_EMPTY(&self->due);
    for (client *first = TAILQ_FIRST(&self->due), *next; first; first = next) {
        flush(first);
        next = TAILQ_NEXT(first, in_due);
        TAILQ_REMOVE(&self->due, first, in_due);
        first->is_due = false;
        if (usage_total(first->held) == 0)
            client_destroy(first);
    }
    return any;
}
