/* An input is the messages that peers send, frame by frame from the routing id on, and what the
 * worker does between them. They pass through the real router, handler and scheduler; only libzmq's
 * calls are replaced, with the linker's --wrap. Each request must get exactly one final reply.
 *
 * A frame is a byte of flags, two bytes of size, and its content. */
#include "base/alloc.h"
#include "server/handler.h"

#include "require.h"

#include <errno.h>
#include <sys/param.h>
#include <zmq.h>

enum {
    MORE = 1,     /* another frame follows in this message */
    STRETCH = 2,  /* the content is repeated to 64 times its size */
    RUN_JOBS = 4, /* after this message, the waiting jobs run */
    HANG_UP = 8,  /* after this message, its connection closes */
    FD_SHIFT = 6, /* the top bits are the connection's descriptor */
};

static config settings = {.limits = {.timeout = SECOND, .max_timeout = 60 * SECOND},
                          .max_request = 4096,
                          .max_answer = 256,
                          .max_queue = 1 << 16,
                          .client_stall = SECOND};

static struct {
    loop loop;
    job_table jobs;
    connections connections;
    router *router;
    registry plugins;
    slot slot;
    version version;
    handler handler;

    wire_bytes input;
    uint8_t flags; /* of the last frame */
    bool is_mid_message;
    size_t finals;
} world;

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default) /* czmq refers to some of these names too */

/* As in libzmq, a message has a routing id and at least one more frame. */
int __wrap_zmq_msg_recv(zmq_msg_t *frame, void *socket, int flags)
{
    uint8_t head[3] = {0};
    if (world.input.size < sizeof head && !world.is_mid_message) {
        errno = EAGAIN;
        return -1;
    }
    size_t head_size = MIN(sizeof head, world.input.size);
    memcpy(head, world.input.data, head_size);
    size_t size = MIN((size_t)(head[1] | head[2] << 8), world.input.size - head_size);
    const uint8_t *content = world.input.data + head_size;
    world.input = (wire_bytes){content + size, world.input.size - head_size - size};
    world.flags = head[0];
    world.is_mid_message = !world.is_mid_message || head[0] & MORE;

    size_t copies = head[0] & STRETCH ? 64 : 1;
    zmq_msg_close(frame);
    zmq_msg_init_size(frame, size * copies);
    for (size_t i = 0; i < copies; i++)
        memcpy((char *)zmq_msg_data(frame) + i * size, content, size);
    return 0;
}

int __wrap_zmq_msg_more(const zmq_msg_t *frame)
{
    return world.is_mid_message;
}

int __wrap_zmq_msg_get(const zmq_msg_t *frame, int property)
{
    return 100 + (world.flags >> FD_SHIFT);
}

bool __wrap_links_is_open(void *links, int fd)
{
    return true;
}

/* Unpacks a reply as strictly as a request, which holds every string in it to UTF-8. */
int __wrap_zmq_send(void *socket, const void *data, size_t size, int flags)
{
    static unpacker memory;
    ProtobufCMessage *message;
    if (flags & ZMQ_SNDMORE)
        return 0;
    REQUIRE(unpack(&memory, &puzzled__v1__reply__descriptor, data, size,
                   (unpack_limits){1 << 20, 1 << 26}, &message) == UNPACKED);
    wire_status status = ((const wire_reply *)message)->status;
    REQUIRE(status != STATUS(UNSPECIFIED) && status != STATUS(INTERNAL));
    world.finals += status != STATUS(IN_PROGRESS);
    return 0;
}

int __wrap_zmq_msg_send(zmq_msg_t *frame, void *socket, int flags)
{
    __wrap_zmq_send(socket, zmq_msg_data(frame), zmq_msg_size(frame), flags);
    return zmq_msg_close(frame);
}

slot *__wrap_registry_find(const registry *self, const char *name)
{
    return strcmp(name, "a") == 0 ? &world.slot : NULL;
}

bool __wrap_registry_has_settled(const registry *self, uint64_t scan_number)
{
    return true;
}
#pragma GCC visibility pop
/* NOLINTEND(misc-unused-parameters) */

/* Each job's answer is its puzzle. */
static void run_jobs(void)
{
    static timer wake;
    run worker = {.wake = &wake};
    scheduler_begin_round(&world.jobs.scheduler);
    for (decision next; scheduler_decide(&world.jobs.scheduler, &next); run_end(&worker)) {
        job *taken;
        run_begin(&worker, next.start, &taken, 1, 0);
        Puzzled__V1__Result result = PUZZLED__V1__RESULT__INIT;
        result.data.len = MIN(taken->record->puzzle_size, settings.max_answer);
        result.data.data = (uint8_t *)job_record_puzzle(taken->record);
        wire_reply reply = reply_saying(STATUS(OK), "");
        reply.body_case = BODY(RESULT);
        reply.result = &result;
        job_end(taken, &reply);
    }
}

/* czmq's own handler at exit would wait for the sockets for ever. */
static void close_router(void)
{
    router_destroy(world.router, 0);
}

static void open_world(void)
{
    error_text why;
    log_start(LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
    REQUIRE(loop_open(&world.loop));
    REQUIRE(world.router = router_new(&settings, &world.loop, &world.connections, &why));
    atexit(close_router);
    job_table_init(&world.jobs, &world.loop.timers, 1, 0);
    connections_init(&world.connections, &world.loop.timers, router_transport(world.router),
                     settings.max_queue, settings.client_stall);
    world.plugins = (registry){.config = &settings, .loop = &world.loop};
    TAILQ_INIT(&world.plugins.slots);
    pool_init(&world.slot.pool, "a", &settings, &world.loop, &world.jobs.scheduler, NULL);
    world.version.limits = settings.limits;
    world.slot.pool.current = &world.version;
    world.slot.pool.queue.max_running = world.slot.pool.queue.idle_workers = 1;
    handler_init(&world.handler, &settings, &world.jobs, &world.connections, &world.plugins, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!world.router)
        open_world();
    world.input = (wire_bytes){data, size};
    world.finals = world.connections.dropped_replies = 0;

    size_t requests = 0;
    incoming message;
    for (receipt got; (got = router_receive(world.router, &message)) != RECEIVED_NOTHING;) {
        requests++;
        if (got == RECEIVED)
            handler_take(&world.handler, &message);
        if (world.flags & RUN_JOBS)
            run_jobs();
        if (world.flags & HANG_UP)
            connections_disconnect(&world.connections, __wrap_zmq_msg_get(NULL, ZMQ_SRCFD));
        connections_flush(&world.connections);
    }
    job_table_stop_all(&world.jobs, STOP_SHUTDOWN);
    connections_flush(&world.connections);
    for (int fd = 100; fd < 104; fd++)
        connections_disconnect(&world.connections, fd);
    connections_flush(&world.connections);

    REQUIRE(world.finals + world.connections.dropped_replies == requests);
    REQUIRE(LIST_EMPTY(&world.connections.list) &&
            usage_total(world.connections.admission.all) == 0);
    return 0;
}
