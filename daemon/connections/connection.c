#include "connections/connection.h"

#include "base/alloc.h"

#include <sys/param.h>

/* The socket cannot say which client has room again, so each blocked one is tried on a timer. */
#define FIRST_RETRY MILLISECOND
#define LAST_RETRY (128 * MILLISECOND)

void connections_init(connections *self, timers *clock, transport via, size_t max_queue,
                      nanos max_stall)
{
    *self = (connections){
        .timers = clock, .transport = via, .max_stall = max_stall, .admission.limit = max_queue};
    LIST_INIT(&self->list);
    TAILQ_INIT(&self->due);
}

/* Records */

static void make_due(connection *self)
{
    if (!self->is_due)
        TAILQ_INSERT_TAIL(&self->all->due, self, in_due);
    self->is_due = true;
}

static void on_retry(timer *retry)
{
    make_due(OWNER(retry, connection, retry));
}

static void note_usage(connection *self)
{
    self->account.is_held =
        !self->peer.is_open || admission_holds_jobs(&self->all->admission, self->held);
}

static void count_replies(connection *self, size_t bytes)
{
    admission_count_replies(&self->all->admission, &self->held, bytes, self->outbox.notices);
    note_usage(self);
}

/* The socket lets go of replies on a thread of its own. A client that has just read one must not
 * find it still counted against its next request. */
static connection *catch_up(connection *self)
{
    size_t unread = self->outbox.waiting + self->outbox.lent;
    if (unread < self->held.replies) {
        count_replies(self, unread);
        self->has_read = true;
    }
    return self;
}

connection *connections_find(connections *self, wire_bytes routing_id)
{
    uint64_t hash = table_hash(0, routing_id.data, routing_id.size);
    for (table_link *link = table_find(&self->by_routing_id, hash); link;
         link = table_find_next(link)) {
        connection *found = OWNER(link, connection, by_routing_id);
        if (bytes_equal(found->routing_id, routing_id))
            return catch_up(found);
    }
    return NULL;
}

connection *connections_add(connections *self, wire_bytes routing_id, const peer *who)
{
    connection *added = must(malloc(sizeof *added + routing_id.size));
    *added =
        (connection){.all = self, .peer = *who, .retry.fire = on_retry, .stalled_since = NEVER};
    added->routing_id = envelope_copy(routing_id, added + 1);
    outbox_init(&added->outbox);
    if (who->is_open) {
        table_add(&self->by_routing_id, &added->by_routing_id,
                  table_hash(0, routing_id.data, routing_id.size));
        table_add(&self->by_fd, &added->by_fd, (uint64_t)who->fd);
    }
    LIST_INSERT_HEAD(&self->list, added, in_all);
    note_usage(added);
    make_due(added);
    return added;
}

/* From here on its routing id and its descriptor may belong to another connection. */
static void mark_closed(connection *self)
{
    if (!self->peer.is_open)
        return;
    self->peer.is_open = false;
    table_remove(&self->all->by_routing_id, &self->by_routing_id);
    table_remove(&self->all->by_fd, &self->by_fd);
    note_usage(self);
}

void connections_disconnect(connections *self, int fd)
{
    for (table_link *link; (link = table_find(&self->by_fd, (uint64_t)fd));) {
        connection *gone = OWNER(link, connection, by_fd);
        mark_closed(gone);
        make_due(gone);
    }
}

static void connection_destroy(connection *self)
{
    mark_closed(self);
    outbox_discard(&self->outbox);
    account_release(&self->account);
    timers_cancel(self->all->timers, &self->retry);
    LIST_REMOVE(self, in_all);
    free(self);
}

void connections_release(connections *self)
{
    for (connection *each = LIST_FIRST(&self->list), *next; each; each = next) {
        next = LIST_NEXT(each, in_all);
        connection_destroy(each);
    }
    table_release(&self->by_routing_id);
    table_release(&self->by_fd);
    table_release(&self->submissions);
}

size_t connections_count_active(const connections *self)
{
    size_t count = 0;
    const connection *each;
    LIST_FOREACH (each, &self->list, in_all)
        count += usage_total(each->held) > 0;
    return count;
}

/* Requests */

wire_status connection_judge(const connection *self, size_t size, error_text *why)
{
    return admission_judge(&self->all->admission, self->held, size, why);
}

wire_status connection_judge_inquiry(const connection *self, error_text *why)
{
    return admission_judge_inquiry(&self->all->admission, self->held, why);
}

void connection_hold(connection *self, size_t bytes)
{
    admission_count_jobs(&self->all->admission, &self->held, (ptrdiff_t)bytes);
    note_usage(self);
}

void connection_let_go(connection *self, size_t bytes)
{
    admission_count_jobs(&self->all->admission, &self->held, -(ptrdiff_t)bytes);
    note_usage(self);
    make_due(self);
}

typedef struct kept_caller {
    caller caller;
    size_t weight;
} kept_caller;

caller *caller_keep(const caller *self, size_t weight)
{
    kept_caller *kept = must(malloc(sizeof *kept + self->envelope.size));
    *kept = (kept_caller){*self, weight + sizeof *kept + self->envelope.size};
    kept->caller.envelope = envelope_copy(self->envelope, kept + 1);
    connection_hold(self->connection, kept->weight);
    return &kept->caller;
}

void caller_destroy(caller *kept)
{
    connection_let_go(kept->connection, OWNER(kept, kept_caller, caller)->weight);
    free(kept);
}

/* Replies */

static bool would_drop(const connection *self, reply_kind kind)
{
    if (!self->peer.is_open)
        return true;
    return self->is_blocked &&
           (kind == REPLY_PROGRESS ||
            (kind == REPLY_NOTICE && admission_overflows(&self->all->admission, self->held)));
}

static bool put(const caller *self, wire_reply *reply, wire_bytes more, reply_kind kind)
{
    outbox *box = &self->connection->outbox;
    reply->id = self->id;
    if (outbox_put(box, self->envelope, reply, more, kind) || kind == REPLY_PROGRESS)
        return true;
    wire_reply apology = reply_saying(STATUS(INTERNAL), "the daemon has no memory for the reply");
    apology.id = self->id;
    log_error("%s", apology.message);
    return outbox_put(box, self->envelope, &apology, NO_MORE, kind);
}

void caller_reply(const caller *self, wire_reply *reply, wire_bytes more, reply_kind kind)
{
    connection *to = self->connection;
    size_t before = to->outbox.waiting;
    if (would_drop(to, kind) || !put(self, reply, more, kind))
        to->all->dropped_replies += reply->status != STATUS(IN_PROGRESS);
    count_replies(to, to->held.replies + to->outbox.waiting - before);
    make_due(to);
}

static void discard(connection *self)
{
    account_stop_jobs(&self->account, STOP_ABANDONED);
    self->all->dropped_replies += outbox_discard(&self->outbox);
    count_replies(self, self->outbox.lent);
}

static void watch_for_stall(connection *self, bool has_read)
{
    connections *all = self->all;
    nanos now = all->timers->now;
    if (has_read || !admission_must_read_soon(&all->admission, self->held)) {
        self->stalled_since = NEVER;
    } else if (self->stalled_since == NEVER) {
        self->stalled_since = now;
    } else if (now - self->stalled_since >= all->max_stall &&
               self->held.jobs + self->outbox.waiting > 0) {
        log_warning("no reply has left for %g s (--client-stall) to %s, which holds %zu bytes; "
                    "discarding its jobs and replies",
                    in_seconds(all->max_stall), self->peer.name, usage_total(self->held));
        all->stalled++;
        self->stalled_since = NEVER;
        discard(self);
    }
}

static void flush(connection *self)
{
    connections *all = self->all;
    send_outcome outcome = !self->peer.is_open
                               ? SEND_GONE
                               : outbox_flush(&self->outbox, &all->transport, self->routing_id,
                                              admission_max_lent(&all->admission));
    bool has_read = catch_up(self)->has_read;
    self->has_read = false;
    self->is_blocked = outcome == SEND_FULL;
    if (outcome == SEND_GONE) {
        mark_closed(self);
        discard(self);
    }
    watch_for_stall(self, has_read);

    if (self->held.replies == 0) {
        self->retry_after = 0;
    } else if (has_read || !self->retry.place) {
        self->retry_after =
            has_read ? FIRST_RETRY : MIN(2 * self->retry_after + FIRST_RETRY, LAST_RETRY);
        timers_set(all->timers, &self->retry, all->timers->now + self->retry_after);
    }
}

bool connections_flush(connections *self)
{
    bool any = !TAILQ_EMPTY(&self->due);
    for (connection *first = TAILQ_FIRST(&self->due), *next; first; first = next) {
        flush(first);
        next = TAILQ_NEXT(first, in_due);
        TAILQ_REMOVE(&self->due, first, in_due);
        first->is_due = false;
        if (usage_total(first->held) == 0 && !first->peer.is_open)
            connection_destroy(first);
    }
    return any;
}
