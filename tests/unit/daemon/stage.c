#include "stage.h"

#include <criterion/criterion.h>
#include <stdlib.h>

struct stage stage;

static send_outcome send_reply(void *context, const outgoing *message)
{
    (void)context;
    uint8_t name = message->routing_id.data[0];
    if (stage.line[name] != SEND_DONE)
        return stage.line[name];
    wire_reply *reply = puzzled__v1__reply__unpack(NULL, message->size, message->body);
    cr_assert(reply && stage.sent_count < STAGE_MAX_SENT);
    stage.sent[stage.sent_count++] = (sent_reply){(char)name, reply->id, reply->status, *message};
    puzzled__v1__reply__free_unpacked(reply, NULL);
    return SEND_DONE;
}

static void on_wake(timer *wake)
{
    (void)wake;
    stage.wakes++;
}

void stage_open(void)
{
    log_start(LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
    stage.wake.fire = on_wake;
    stage.worker.wake = &stage.wake;
    job_table_init(&stage.jobs, &stage.clock, 1, 0);
    queue_init(&stage.queue, "stage", &stage.jobs.scheduler);
    stage.queue.max_running = stage.queue.idle_workers = 1;
    connections_init(&stage.connections, &stage.clock, (transport){send_reply, NULL},
                     STAGE_MAX_QUEUE, STAGE_MAX_STALL);
}

void stage_close(void)
{
    job_table_stop_all(&stage.jobs, STOP_SHUTDOWN);
    stage_read_all();
    connections_release(&stage.connections);
    timers_release(&stage.clock);
}

caller stage_caller(char client_name, uint64_t id)
{
    wire_bytes routing_id = {(const uint8_t *)&client_name, 1};
    connection *known = connections_find(&stage.connections, routing_id);
    peer who = {.fd = client_name, .is_open = true, .name = {client_name}};
    return (caller){known ? known : connections_add(&stage.connections, routing_id, &who),
                    .id = id};
}

wire_status stage_submit(char client_name, uint64_t id, size_t size, nanos timeout)
{
    static const char zeros[2 * STAGE_MAX_QUEUE];
    caller from = stage_caller(client_name, id);
    job_spec spec = {&stage.queue, PRIORITY_NORMAL,
                     timeout,      .tag = "",
                     .count = 1,   .input = {.puzzle = zeros, .puzzle_size = size}};
    error_text why;
    return submit_job(&stage.jobs, &from, &spec, &why);
}

job *stage_start(void)
{
    decision next;
    job *started = NULL;
    scheduler_begin_round(&stage.jobs.scheduler);
    if (scheduler_decide(&stage.jobs.scheduler, &next))
        run_begin(&stage.worker, next.start, &started, 1, 0);
    return started;
}

void stage_finish(job *done, size_t size)
{
    char *message = calloc(size + 1, 1);
    wire_reply reply = reply_saying(STATUS(OK), memset(message, 'x', size));
    job_end(done, &reply);
    run_end(&stage.worker);
    free(message);
}

void stage_pass(nanos span)
{
    nanos end = stage.clock.now + span;
    do {
        connections_flush(&stage.connections);
        nanos next = timers_next(&stage.clock);
        timers_advance(&stage.clock, next < end ? next : end);
    } while (stage.clock.now < end);
    connections_flush(&stage.connections);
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
