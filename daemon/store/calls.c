#include "store/calls.h"

#include "base/alloc.h"

/* A listing may have to count a million rows, so a round takes only a few. */
static const size_t most_in_a_round[CALL_KINDS] = {[CALL_DETACH] = ROUND_MAX_ITEMS,
                                                   [CALL_FETCH] = ROUND_MAX_ITEMS,
                                                   [CALL_KILL] = 16,
                                                   [CALL_LIST] = 2};

void calls_init(calls *self, const config *settings, timers *clock, runner *running)
{
    *self = (calls){settings, clock, running, .refusal = STATUS(OK)};
    for (call_kind kind = 0; kind < CALL_KINDS; kind++)
        TAILQ_INIT(&self->queued[kind]);
    TAILQ_INIT(&self->parked);
}

void calls_release(calls *self)
{
    table_release(&self->parked_by_row);
}

void *call_new(const call_type *type, const caller *from, const char *only_identity,
               size_t head_size, size_t more, char **at, wire_status *refusal, error_text *why)
{
    size_t size = head_size + more + (only_identity ? strlen(only_identity) + 1 : 0);
    /* An operator must be able to list and to kill jobs when they have filled the queue. */
    *refusal = type->kind == CALL_LIST || type->kind == CALL_KILL
                   ? connection_judge_inquiry(from->connection, why)
                   : connection_judge(from->connection, size, why);
    if (*refusal != STATUS(OK))
        return NULL;
    char *memory = malloc(size);
    if (!memory) {
        error_text_set(why, "the daemon has no memory for the request");
        *refusal = STATUS(BUSY);
        return NULL;
    }
    store_call *self = memset(memory, 0, head_size);
    char *key_at = memory + head_size + more;
    self->type = type;
    self->caller = caller_keep(from, size);
    self->size = size;
    self->only_identity = only_identity ? append_text(&key_at, only_identity) : NULL;
    STAILQ_INIT(&self->rows);
    *at = memory + head_size;
    return self;
}

void call_destroy(store_call *self)
{
    if (self->caller)
        caller_destroy(self->caller);
    if (self->type->kind == CALL_FETCH)
        fetch_call_clear((fetch_call *)self);
    FREE_ALL(&self->rows);
    free(self);
}

void call_reply(const store_call *self, wire_status status, const char *format, ...)
{
    error_text message;
    va_list args;
    va_start(args, format);
    error_text_vset(&message, format, args);
    va_end(args);
    wire_reply reply = reply_saying(status, message.chars);
    caller_reply(self->caller, &reply, NO_MORE, REPLY_NOTICE);
}

/* It touches nothing that the actor does. */
static void fail(calls *self, store_call *failed, wire_status status, const char *why)
{
    if (!failed->caller)
        return;
    if (failed->type->fail)
        failed->type->fail(self, failed, status, why);
    else
        call_reply(failed, status, "%s", why);
    caller_destroy(failed->caller);
    failed->caller = NULL;
}

void calls_queue(calls *self, store_call *added)
{
    if (self->refusal == STATUS(OK)) {
        TAILQ_INSERT_TAIL(&self->queued[added->type->kind], added, link);
        return;
    }
    fail(self, added, self->refusal, self->reason.chars);
    call_destroy(added);
}

bool calls_add_to(calls *self, store_round *round)
{
    bool any = false;
    for (call_kind kind = 0; kind < CALL_KINDS; kind++) {
        store_calls *from = &self->queued[kind];
        size_t *count = &round->call_counts[kind], bytes = 0;
        while (!TAILQ_EMPTY(from) && *count < most_in_a_round[kind] && bytes < ROUND_MAX_BYTES) {
            store_call *first = TAILQ_FIRST(from);
            TAILQ_REMOVE(from, first, link);
            TAILQ_INSERT_TAIL(&round->calls[kind], first, link);
            bytes += first->size;
            ++*count;
            any = true;
        }
        round->size += bytes;
    }
    return any;
}

static void take_call(calls *self, store_call *done, const char *failure)
{
    if (done->status == STATUS(BUSY))
        fail(self, done, STATUS(BUSY), failure);
    if (done->caller && done->status == STATUS(UNSPECIFIED))
        calls_queue(self, done);
    else if (!done->caller || done->type->finish(self, done))
        call_destroy(done);
}

void calls_take(calls *self, store_round *round)
{
    error_text failure;
    error_text_set(&failure, "the store failed: %s", round->failure.chars);
    for (call_kind kind = 0; kind < CALL_KINDS; kind++) {
        for (store_call *each = TAILQ_FIRST(&round->calls[kind]), *next; each; each = next) {
            next = TAILQ_NEXT(each, link);
            take_call(self, each, failure.chars);
        }
        TAILQ_INIT(&round->calls[kind]);
    }
}

void calls_refuse(calls *self, store_round *out, wire_status status, const char *why)
{
    self->refusal = status;
    error_text_set(&self->reason, "%s", why);
    for (call_kind kind = 0; kind < CALL_KINDS; kind++) {
        store_call *each = out ? TAILQ_FIRST(&out->calls[kind]) : NULL, *next;
        for (; each; each = TAILQ_NEXT(each, link))
            fail(self, each, STATUS(BUSY), why);
        for (each = TAILQ_FIRST(&self->queued[kind]); each; each = next) {
            next = TAILQ_NEXT(each, link);
            fail(self, each, status, why);
            call_destroy(each);
        }
        TAILQ_INIT(&self->queued[kind]);
    }
}
