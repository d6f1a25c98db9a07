#include "zeromq.h"

#include "child.h"
#include "figures.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_MS = 60 * 1000 };

static const char *endpoint_for(int port, char endpoint[ENDPOINT_SIZE])
{
    snprintf(endpoint, ENDPOINT_SIZE, "tcp://127.0.0.1:%d", port);
    return endpoint;
}

static void set_option(void *socket, int option, int value)
{
    zmq_setsockopt(socket, option, &value, sizeof value);
}

/* The least that any ROUTER service can do: it copies nothing and looks at nothing. */
static void serve_echo(int port)
{
    char endpoint[ENDPOINT_SIZE];
    void *router = zmq_socket(zmq_ctx_new(), ZMQ_ROUTER);
    set_option(router, ZMQ_SNDHWM, 0);
    zmq_bind(router, endpoint_for(port, endpoint));
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    while (zmq_msg_recv(&frame, router, 0) >= 0)
        zmq_msg_send(&frame, router, zmq_msg_more(&frame) ? ZMQ_SNDMORE : 0);
}

static server connect_to(pid_t pid, int port)
{
    child_await_port(port);
    server self = {.pid = pid, .context = zmq_ctx_new()};
    self.dealer = zmq_socket(self.context, ZMQ_DEALER);
    set_option(self.dealer, ZMQ_RCVTIMEO, PATIENCE_MS);
    set_option(self.dealer, ZMQ_LINGER, 0);
    set_option(self.dealer, ZMQ_SNDHWM, 0);
    set_option(self.dealer, ZMQ_RCVHWM, 0);
    zmq_connect(self.dealer, endpoint_for(port, self.endpoint));
    return self;
}

server server_start_echo(void)
{
    int port = child_free_port();
    return connect_to(child_fork(serve_echo, port), port);
}

server server_start_with(const char *const flags[])
{
    enum { OWN_WORDS = 3, MAX_FLAGS = 8 };
    char endpoint[ENDPOINT_SIZE];
    int port = child_free_port();
    const char *arguments[OWN_WORDS + MAX_FLAGS + 1] = {PUZZLED_PROGRAM, "--bind",
                                                        endpoint_for(port, endpoint)};
    for (int i = 0; i < MAX_FLAGS && flags[i]; i++)
        arguments[OWN_WORDS + i] = flags[i];
    return connect_to(child_exec(arguments), port);
}

server server_start_puzzled(const char *workers)
{
    return server_start_with((const char *[]){workers ? "--workers" : NULL, workers, NULL});
}

void server_stop(server *self)
{
    zmq_close(self->dealer);
    zmq_ctx_term(self->context);
    child_stop(self->pid);
}

void server_receive_frame(server *self, zmq_msg_t *frame)
{
    zmq_msg_init(frame);
    if (zmq_msg_recv(frame, self->dealer, 0) < 0)
        err(1, "no reply");
}

void server_run(server *self, load *jobs)
{
    while (jobs->received < jobs->count) {
        for (const small_message *request; (request = load_next(jobs));)
            zmq_send(self->dealer, request->bytes, request->size, 0);
        zmq_msg_t reply;
        server_receive_frame(self, &reply);
        load_receive(jobs, zmq_msg_data(&reply), zmq_msg_size(&reply));
        zmq_msg_close(&reply);
    }
}

packed pack_request(uint64_t id, Puzzled__V1__Request__CallCase kind, void *call)
{
    Puzzled__V1__Request request = PUZZLED__V1__REQUEST__INIT;
    request.id = id;
    request.call_case = kind;
    request.solve = call; /* the calls are a union of pointers */
    uint8_t *bytes = allocate(puzzled__v1__request__get_packed_size(&request), 1);
    return (packed){puzzled__v1__request__pack(&request, bytes), bytes};
}

packed pack_solve(uint64_t id, const char *plugin, ProtobufCBinaryData puzzle, const char *goal)
{
    Puzzled__V1__SolveRequest__OptionsEntry option =
        PUZZLED__V1__SOLVE_REQUEST__OPTIONS_ENTRY__INIT;
    Puzzled__V1__SolveRequest__OptionsEntry *options[] = {&option};
    option.key = "goal";
    option.value = (char *)goal;
    Puzzled__V1__SolveRequest solve = PUZZLED__V1__SOLVE_REQUEST__INIT;
    solve.plugin = (char *)plugin;
    solve.puzzle = puzzle;
    solve.n_options = 1;
    solve.options = options;
    return pack_request(id, PUZZLED__V1__REQUEST__CALL_SOLVE, &solve);
}

void server_send(server *self, packed request)
{
    zmq_send(self->dealer, request.data, request.len, 0);
}

static Puzzled__V1__Reply *decode(zmq_msg_t *frame)
{
    Puzzled__V1__Reply *reply =
        puzzled__v1__reply__unpack(NULL, zmq_msg_size(frame), zmq_msg_data(frame));
    if (!reply || reply->status != PUZZLED__V1__STATUS__STATUS_OK)
        errx(1, "a job failed: %s", reply ? reply->message : "its reply is garbled");
    zmq_msg_close(frame);
    return reply;
}

Puzzled__V1__Reply *server_receive(server *self)
{
    zmq_msg_t frame;
    server_receive_frame(self, &frame);
    return decode(&frame);
}

double server_round_trip(server *self, packed request, Puzzled__V1__Reply **reply)
{
    zmq_msg_t frame;
    double start = seconds_now();
    server_send(self, request);
    server_receive_frame(self, &frame);
    double elapsed = seconds_now() - start;
    if (reply)
        *reply = decode(&frame);
    else
        zmq_msg_close(&frame);
    return elapsed;
}

static Puzzled__V1__Reply *ask(server *self, Puzzled__V1__Request__CallCase kind, void *call)
{
    packed request = pack_request(1, kind, call);
    server_send(self, request);
    free(request.data);
    return server_receive(self);
}

ProtobufCBinaryData server_generate(server *self, const char *plugin, const char *format,
                                    const char *key, const char *value, uint64_t seed)
{
    Puzzled__V1__GenerateRequest__OptionsEntry option =
        PUZZLED__V1__GENERATE_REQUEST__OPTIONS_ENTRY__INIT;
    Puzzled__V1__GenerateRequest__OptionsEntry *options[] = {&option};
    option.key = (char *)key;
    option.value = (char *)value;
    Puzzled__V1__GenerateRequest generate = PUZZLED__V1__GENERATE_REQUEST__INIT;
    generate.plugin = (char *)plugin;
    generate.output_format = (char *)format;
    generate.seed = seed;
    generate.n_options = 1;
    generate.options = options;

    Puzzled__V1__Reply *reply = ask(self, PUZZLED__V1__REQUEST__CALL_GENERATE, &generate);
    ProtobufCBinaryData puzzle = reply->result->data;
    reply->result->data = (ProtobufCBinaryData){0};
    puzzled__v1__reply__free_unpacked(reply, NULL);
    return puzzle;
}

void server_check(server *self, const char *plugin, ProtobufCBinaryData puzzle,
                  const Puzzled__V1__Result *answer)
{
    Puzzled__V1__CheckRequest check = PUZZLED__V1__CHECK_REQUEST__INIT;
    check.plugin = (char *)plugin;
    check.puzzle = puzzle;
    check.answer = answer->data;
    puzzled__v1__reply__free_unpacked(ask(self, PUZZLED__V1__REQUEST__CALL_CHECK, &check), NULL);
}
