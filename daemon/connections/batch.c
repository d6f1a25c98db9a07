#include "connections/batch.h"

#include "base/alloc.h"
#include "jobs/reply_packing.h"

#include <sys/param.h>

/* How long ended items wait for the rest, if the client takes partial replies. */
#define PARTIAL_AFTER (10 * MILLISECOND)
#define PROGRESS_INTERVAL (100 * MILLISECOND)

/* A protobuf message must stay below 2 GiB, and an item without an answer must always fit. */
#define MAX_PACKED ((size_t)2040 << 20)
enum { SHORT_ITEM = 128 };

/* Where an item lies in `packed`. The size is 0 until it has ended, and once it has been sent. */
typedef struct span {
    uint32_t offset, size;
} span;

typedef struct batch {
    submission base;
    batch_terms terms;
    bool want_progress;
    nanos progress_at;
    timer partial;

    /* The items that have ended and are not yet sent, as fields of a BatchReply, in the order of
     * their ending. */
    uint8_t *packed;
    size_t size, capacity, answer_bytes;
    span items[];
} batch;

static timers *clock_of(const batch *self)
{
    return self->base.caller.connection->all->timers;
}

/* Room for `size` more bytes, which counts against the client. */
static bool reserve(batch *self, size_t size)
{
    if (self->size + size <= self->capacity)
        return true;
    size_t guess = (size_t)self->base.group.count * SHORT_ITEM;
    size_t capacity = MAX(self->size + size, MAX(guess, MIN(2 * self->capacity, MAX_PACKED)));
    uint8_t *larger = realloc(self->packed, capacity);
    if (!larger)
        return false;
    connection_hold(self->base.caller.connection, capacity - self->capacity);
    self->packed = larger;
    self->capacity = capacity;
    return true;
}

static void forget_items(batch *self)
{
    connection_let_go(self->base.caller.connection, self->capacity);
    free(self->packed);
    self->packed = NULL;
    self->size = self->capacity = self->answer_bytes = 0;
    timers_cancel(clock_of(self), &self->partial);
}

static bool add_item(batch *self, const wire_item *item)
{
    size_t size = item_size(item);
    if (self->size + size > MAX_PACKED + (item->result ? 0 : BATCH_MAX_ITEMS * ERROR_TEXT_SIZE) ||
        !reserve(self, size))
        return false;
    item_pack(item, self->packed + self->size);
    self->items[item->index] = (span){(uint32_t)self->size, (uint32_t)size};
    self->size += size;
    return true;
}

static void keep_item(batch *self, uint32_t index, const wire_reply *reply)
{
    wire_item item = PUZZLED__V1__BATCH_ITEM__INIT;
    item.index = index;
    item.status = reply->status;
    item.message = reply->message;
    item.location = reply->location;
    item.queue_us = reply->queue_us;
    item.solve_us = reply->solve_us;
    item.cpu_us = reply->cpu_us;
    item.peak_memory_bytes = reply->peak_memory_bytes;
    item.result = reply->body_case == BODY(RESULT) ? reply->result : NULL;
    size_t answer = item.result ? item.result->data.len : 0;
    if (self->answer_bytes + answer <= self->terms.max_answer && add_item(self, &item)) {
        self->answer_bytes += answer;
        return;
    }
    item.status = STATUS(TOO_LARGE);
    item.message = "the batch's other answers leave no room for this one (--max-answer); send it "
                   "alone";
    item.location = NULL;
    item.result = NULL;
    item.send_alone = true;
    if (!add_item(self, &item))
        must(NULL);
}

/* Sends the items that have ended, in the order of the request, and forgets them. Without memory
 * for that, it keeps them and returns false. */
static bool send_items(batch *self, wire_status status)
{
    wire_reply reply = reply_saying(status, "");
    uint8_t *field = malloc(MAX_FIELD_HEADER + self->size);
    if (!field)
        return false;
    uint8_t *at = put_field_header(field, BODY(BATCH), self->size);
    for (span *item = self->items; item < self->items + self->base.group.count; item++) {
        if (item->size > 0)
            at = mempcpy(at, self->packed + item->offset, item->size);
        item->size = 0;
    }
    submission_reply(&self->base, &reply, (wire_bytes){field, (size_t)(at - field)});
    free(field);
    forget_items(self);
    return true;
}

static void finish(batch *self)
{
    if (!send_items(self, STATUS(OK))) {
        wire_reply reply = reply_saying(STATUS(INTERNAL), "the daemon has no memory for the reply");
        submission_reply(&self->base, &reply, NO_MORE);
        forget_items(self);
    }
    submission_destroy(&self->base);
}

static void on_partial(timer *partial)
{
    send_items(OWNER(partial, batch, partial), STATUS(IN_PROGRESS));
}

static void tell_progress(batch *self, nanos now)
{
    const job_group *group = &self->base.group;
    wire_progress progress = PUZZLED__V1__PROGRESS__INIT;
    progress.fraction = 1 - (double)group->unfinished / group->count;
    progress.elapsed_us = (uint64_t)(now - group->arrival) / MICROSECOND;
    submission_tell_progress(&self->base, &progress);
    self->progress_at = now;
}

static void on_end(job *ended, wire_reply *reply)
{
    batch *self = OWNER(ended->group, batch, base.group);
    keep_item(self, job_index(ended), reply);
    if (self->base.group.unfinished == 0) {
        finish(self);
        return;
    }
    nanos now = clock_of(self)->now;
    if (self->terms.want_partial && !self->partial.place)
        timers_set(clock_of(self), &self->partial, now + PARTIAL_AFTER);
    if (self->want_progress && now - self->progress_at >= PROGRESS_INTERVAL)
        tell_progress(self, now);
}

wire_status submit_batch(job_table *into, const caller *from, const job_spec *spec,
                         batch_terms terms, error_text *why)
{
    static const job_owner owner = {.on_end = on_end};
    size_t head_size = sizeof(batch) + spec->count * sizeof(span);
    wire_status status;
    batch *self = (batch *)submission_new(into, from, spec, &owner, head_size, &status, why);
    if (self) {
        self->terms = terms;
        self->want_progress = spec->input.want_progress;
        self->progress_at = self->base.group.arrival;
        self->partial.fire = on_partial;
    }
    return status;
}
