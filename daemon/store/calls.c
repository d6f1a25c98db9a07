#include "store/calls.h"

#include "base/alloc.h"
#include "jobs/selection.h"

#include <sys/param.h>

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

void *call_new(const call_type *type, const caller *from, const char *only_key, size_t head_size,
               size_t more, char **at, wire_status *refusal, error_text *why)
{
    size_t size = head_size + more + (only_key ? strlen(only_key) + 1 : 0);
    /* An operator must be able to list and to kill jobs when they have filled the queue. */
    *refusal = type->kind == CALL_LIST || type->kind == CALL_KILL
                   ? client_judge_inquiry(from->client, why)
                   : client_judge(from->client, size, why);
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
    self->only_key = only_key ? append_text(&key_at, only_key) : NULL;
    STAILQ_INIT(&self->rows);
    *at = memory + head_size;
    return self;
}

void call_destroy(store_call *self)
{
    if (self->caller)
        caller_destroy(self->caller);
    FREE_ALL(&self->rows);
    free(self->reply);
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

static wire_progress *read_progress(wire_bytes packed, job_description *into)
{
    wire_progress *read = puzzled__v1__progress__unpack(NULL, packed.size, packed.data);
    if (!read)
        return NULL;
    error_text_set(&into->note, "%s", read->note);
    puzzled__v1__progress__init(&into->progress);
    into->progress.fraction = read->fraction;
    into->progress.elapsed_us = read->elapsed_us;
    into->progress.steps = read->steps;
    into->progress.lower_bound = read->lower_bound;
    into->progress.note = into->note.chars;
    puzzled__v1__progress__free_unpacked(read, NULL);
    return &into->progress;
}

Puzzled__V1__JobInfo *calls_describe(const calls *self, const job_row *row, job_description *into)
{
    Puzzled__V1__JobInfo *info = &into->info;
    const job *held = runner_find(self->runner, &row->ticket);
    if (held) {
        job_describe(held, info, &into->progress);
        return info;
    }
    puzzled__v1__job_info__init(info);
    if (lane_name_split(row->lane, &into->lane)) {
        info->plugin = into->lane.plugin;
        info->priority = priority_to_wire(into->lane.priority);
    }
    into->ticket = ticket_format(&row->ticket, self->store_id);
    info->ticket = into->ticket.chars;
    info->state = row->state;
    info->client = (char *)row->client;
    info->tag = (char *)row->tag;
    info->age_ms = (uint64_t)row->age_ms;
    info->run_ms = (uint64_t)row->run_ms;
    info->progress = row->progress.size > 0 ? read_progress(row->progress, into) : NULL;
    return info;
}
