#include "stage.h"

#include <criterion/criterion.h>
#include <stdlib.h>

struct stage stage;

static send_outcome send_reply(void *context, const outgoing *message)
{
    (void)context;
    envelope to = message->to;
    uint8_t name = envelope_pop(&to).bytes[0];
    if (stage.line[name] != SEND_DONE)
        return stage.line[name];
    wire_reply *reply = puzzled__v1__reply__unpack(NULL, message->size, message->body);
    cr_assert(reply && stage.sent_count < STAGE_MAX_SENT);
    stage.sent[stage.sent_count++] = (sent_reply){(char)name, reply->id, reply->status, *message};
    puzzled__v1__reply__free_unpacked(reply, NULL);
    return SEND_DONE;
}

static void on_holder(timer *holder)
{
    (void)holder;
    stage.holder_wakes++;
}

void stage_open(void)
{
    stage.holder.fire = on_holder;
    queue_init(&stage.queue);
    job_table_init(&stage.jobs, &stage.clock, (transport){send_reply, NULL}, STAGE_MAX_QUEUE,
                   STAGE_MAX_STALL);
}

void stage_close(void)
{
    job_table_stop_all(&stage.jobs, STATUS(SHUTTING_DOWN));
    stage_read_all();
    job_table_release(&stage.jobs);
    timers_release(&stage.clock);
}

envelope stage_envelope(char client_name)
{
    static uint8_t storage[8];
    return envelope_append(storage, 0, (envelope_frame){(const uint8_t *)&client_name, 1});
}

wire_status stage_submit(char client_name, uint64_t id, size_t size, nanos timeout)
{
    static const char zeros[2 * STAGE_MAX_QUEUE];
    envelope from = stage_envelope(client_name);
    job_input parts = {.puzzle = zeros, .puzzle_size = size};
    job_spec form = {clients_get(&stage.jobs.clients, from), from, id, timeout, &parts};
    error_text why;
    return job_table_admit(&stage.jobs, &form, &stage.queue, &stage.stats, &why);
}

job *stage_pop(void)
{
    job *next = queue_peek(&stage.queue);
    if (next) {
        queue_pop(&stage.queue, next);
        next->wake_holder = &stage.holder;
    }
    return next;
}

void stage_finish(job *done, size_t size)
{
    char *message = calloc(size + 1, 1);
    wire_reply reply = reply_saying(STATUS(OK), memset(message, 'x', size));
    job_end(done, &reply);
    free(message);
}

void stage_pass(nanos span)
{
    nanos end = stage.clock.now + span;
    do {
        clients_flush(&stage.jobs.clients);
        nanos next = timers_next(&stage.clock);
        timers_advance(&stage.clock, next < end ? next : end);
    } while (stage.clock.now < end);
    clients_flush(&stage.jobs.clients);
}

void stage_read_all(void)
{
    for (size_t i = 0; i < stage.sent_count; i++) {
        outgoing *message = &stage.sent[i].message;
        if (message->release)
            message->release(message->body, message->loan);
        message->release = NULL;
    }
}
