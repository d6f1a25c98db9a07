#include "request.h"

#include "spec.h"

typedef Puzzled__V1__Request request_message;

static bool pack(zmq_msg_t *frame, const request_message *message)
{
    if (zmq_msg_init_size(frame, puzzled__v1__request__get_packed_size(message)) != 0)
        return false;
    puzzled__v1__request__pack(message, zmq_msg_data(frame));
    return true;
}

/* protobuf-c only reads what it packs, but its fields are not const. */
static char *string(const char *text)
{
    return (char *)text;
}

static ProtobufCBinaryData bytes(const void *data, size_t size)
{
    return (ProtobufCBinaryData){.len = size, .data = (uint8_t *)data};
}

static const ProtobufCMessageDescriptor *options_entry_of(const ProtobufCMessageDescriptor *job)
{
    return protobuf_c_message_descriptor_get_field_by_name(job, "options")->descriptor;
}

/* The three jobs share these fields, but protobuf-c gives each its own types. */
#define FILL_JOB(job, type, from)                                                                  \
    Puzzled__V1__##type##__OptionsEntry entries[MAX_OPTIONS];                                      \
    Puzzled__V1__##type##__OptionsEntry *options[MAX_OPTIONS];                                     \
    for (size_t i = 0; i < (from)->option_count; i++) {                                            \
        protobuf_c_message_init(options_entry_of((job).base.descriptor), &entries[i]);             \
        entries[i].key = string((from)->options[i].key);                                           \
        entries[i].value = string((from)->options[i].value);                                       \
        options[i] = &entries[i];                                                                  \
    }                                                                                              \
    (job).options = options;                                                                       \
    (job).n_options = (from)->option_count;                                                        \
    (job).plugin = string((from)->plugin);                                                         \
    (job).timeout_ms = (from)->timeout_ms;                                                         \
    (job).want_progress = (from)->on_progress != NULL

/* Makes the job the message's call, or the template of the batch that the message already has. */
#define PLACE_JOB(message, job, CALL)                                                              \
    if ((message).call_case == PUZZLED__V1__REQUEST__CALL_BATCH) {                                 \
        (message).batch->call_case = PUZZLED__V1__BATCH_REQUEST__CALL_##CALL;                      \
        (message).batch->job = &(job);                                                             \
    } else {                                                                                       \
        (message).call_case = PUZZLED__V1__REQUEST__CALL_##CALL;                                   \
        (message).job = &(job);                                                                    \
    }

static bool pack_solve(zmq_msg_t *frame, request_message message,
                       const puzzled_client_request *request)
{
    Puzzled__V1__SolveRequest solve = PUZZLED__V1__SOLVE_REQUEST__INIT;
    FILL_JOB(solve, SolveRequest, request);
    solve.puzzle = bytes(request->puzzle, request->puzzle_size);
    solve.format = string(request->format);
    solve.output_format = string(request->output_format);
    solve.puzzle_name = string(request->puzzle_name);
    Puzzled__V1__InputFile files[MAX_FILES];
    Puzzled__V1__InputFile *listed[MAX_FILES];
    for (size_t i = 0; i < request->file_count; i++) {
        puzzled__v1__input_file__init(listed[i] = &files[i]);
        files[i].name = string(request->files[i].name);
        files[i].data = bytes(request->files[i].data, request->files[i].size);
    }
    solve.files = listed;
    solve.n_files = request->file_count;
    PLACE_JOB(message, solve, SOLVE)
    return pack(frame, &message);
}

static bool pack_check(zmq_msg_t *frame, request_message message,
                       const puzzled_client_request *request)
{
    Puzzled__V1__CheckRequest check = PUZZLED__V1__CHECK_REQUEST__INIT;
    FILL_JOB(check, CheckRequest, request);
    check.puzzle = bytes(request->puzzle, request->puzzle_size);
    check.format = string(request->format);
    check.answer = bytes(request->answer, request->answer_size);
    check.answer_format = string(request->answer_format);
    PLACE_JOB(message, check, CHECK)
    return pack(frame, &message);
}

static bool pack_generate(zmq_msg_t *frame, request_message message,
                          const puzzled_client_request *request)
{
    Puzzled__V1__GenerateRequest generate = PUZZLED__V1__GENERATE_REQUEST__INIT;
    FILL_JOB(generate, GenerateRequest, request);
    generate.output_format = string(request->output_format);
    generate.seed = request->seed;
    PLACE_JOB(message, generate, GENERATE)
    return pack(frame, &message);
}

static bool pack_job(zmq_msg_t *frame, request_message message,
                     const puzzled_client_request *request)
{
    message.priority = (Puzzled__V1__Priority)request->priority;
    message.run_timeout_ms = request->run_timeout_ms;
    message.tag = string(request->tag);
    message.detach = request->detach;
    message.idempotency_key = string(request->idempotency_key);
    message.stop_stalled_ms = request->stop_stalled_ms;
    message.stop_at = request->stop_at;
    if (request->has_stop_at)
        message.stop_at_value_case = PUZZLED__V1__REQUEST__STOP_AT_VALUE_STOP_AT;
    if (request->kind == PUZZLED_CLIENT_SOLVE)
        return pack_solve(frame, message, request);
    if (request->kind == PUZZLED_CLIENT_CHECK)
        return pack_check(frame, message, request);
    return pack_generate(frame, message, request);
}

static bool pack_list_jobs(zmq_msg_t *frame, request_message message,
                           const puzzled_client_request *request)
{
    Puzzled__V1__ListJobsRequest list = PUZZLED__V1__LIST_JOBS_REQUEST__INIT;
    list.limit = request->limit;
    list.tag = string(request->tag);
    list.client = string(request->client_name);
    list.finished = request->finished;
    list.after_ticket = string(request->after_ticket);
    message.call_case = PUZZLED__V1__REQUEST__CALL_LIST_JOBS;
    message.list_jobs = &list;
    return pack(frame, &message);
}

static bool pack_kill(zmq_msg_t *frame, request_message message,
                      const puzzled_client_request *request)
{
    char *ticket = string(request->ticket);
    Puzzled__V1__KillRequest kill = PUZZLED__V1__KILL_REQUEST__INIT;
    kill.numbers = (uint64_t *)request->numbers;
    kill.n_numbers = request->number_count;
    kill.tickets = &ticket;
    kill.n_tickets = *ticket ? 1 : 0;
    kill.tag = string(request->tag);
    kill.client = string(request->client_name);
    message.call_case = PUZZLED__V1__REQUEST__CALL_KILL;
    message.kill = &kill;
    return pack(frame, &message);
}

static bool pack_fetch(zmq_msg_t *frame, request_message message,
                       const puzzled_client_request *request, already_seen seen)
{
    Puzzled__V1__FetchRequest fetch = PUZZLED__V1__FETCH_REQUEST__INIT;
    fetch.ticket = string(request->ticket);
    fetch.wait_ms = request->wait_ms;
    fetch.after_answer = request->want_best ? 0 : seen.answer_count;
    fetch.after_log = request->want_log ? 0 : seen.log_end;
    message.call_case = PUZZLED__V1__REQUEST__CALL_FETCH;
    message.fetch = &fetch;
    return pack(frame, &message);
}

static bool pack_rollback(zmq_msg_t *frame, request_message message,
                          const puzzled_client_request *request)
{
    Puzzled__V1__RollbackRequest rollback = PUZZLED__V1__ROLLBACK_REQUEST__INIT;
    rollback.plugin = string(request->plugin);
    message.call_case = PUZZLED__V1__REQUEST__CALL_ROLLBACK;
    message.rollback = &rollback;
    return pack(frame, &message);
}

static bool pack_plain_call(zmq_msg_t *frame, request_message message, puzzled_client_kind kind)
{
    static Puzzled__V1__PingRequest ping = PUZZLED__V1__PING_REQUEST__INIT;
    static Puzzled__V1__ListPluginsRequest list = PUZZLED__V1__LIST_PLUGINS_REQUEST__INIT;
    static Puzzled__V1__ReloadRequest reload = PUZZLED__V1__RELOAD_REQUEST__INIT;
    static Puzzled__V1__StatsRequest stats = PUZZLED__V1__STATS_REQUEST__INIT;
    switch (kind) {
    case PUZZLED_CLIENT_LIST_PLUGINS:
        message.call_case = PUZZLED__V1__REQUEST__CALL_LIST_PLUGINS;
        message.list_plugins = &list;
        break;
    case PUZZLED_CLIENT_RELOAD:
        message.call_case = PUZZLED__V1__REQUEST__CALL_RELOAD;
        message.reload = &reload;
        break;
    case PUZZLED_CLIENT_STATS:
        message.call_case = PUZZLED__V1__REQUEST__CALL_STATS;
        message.stats = &stats;
        break;
    default:
        message.call_case = PUZZLED__V1__REQUEST__CALL_PING;
        message.ping = &ping;
    }
    return pack(frame, &message);
}

static request_message message_with_id(uint64_t id)
{
    request_message message = PUZZLED__V1__REQUEST__INIT;
    message.id = id;
    return message;
}

bool request_encode(zmq_msg_t *frame, uint64_t id, const puzzled_client_request *request,
                    already_seen seen)
{
    request_message message = message_with_id(id);
    message.want_answers = request->want_best || request->on_answer;
    message.want_log = request->want_log || request->on_log;
    if (kind_is_job(request->kind))
        return pack_job(frame, message, request);
    switch (request->kind) {
    case PUZZLED_CLIENT_LIST_JOBS:
        return pack_list_jobs(frame, message, request);
    case PUZZLED_CLIENT_KILL:
        return pack_kill(frame, message, request);
    case PUZZLED_CLIENT_FETCH:
        return pack_fetch(frame, message, request, seen);
    case PUZZLED_CLIENT_ROLLBACK:
        return pack_rollback(frame, message, request);
    default:
        return pack_plain_call(frame, message, request->kind);
    }
}

bool request_encode_batch(zmq_msg_t *frame, uint64_t id, const puzzled_client_request *shared,
                          const batch_inputs *inputs)
{
    Puzzled__V1__BatchRequest batch = PUZZLED__V1__BATCH_REQUEST__INIT;
    batch.puzzles = inputs->puzzles;
    batch.answers = inputs->answers;
    batch.seeds = inputs->seeds;
    batch.n_puzzles = shared->kind != PUZZLED_CLIENT_GENERATE ? inputs->count : 0;
    batch.n_answers = shared->kind == PUZZLED_CLIENT_CHECK ? inputs->count : 0;
    batch.n_seeds = shared->kind == PUZZLED_CLIENT_GENERATE ? inputs->count : 0;
    batch.puzzle_names = (char **)inputs->names;
    batch.n_puzzle_names = inputs->has_names ? inputs->count : 0;
    batch.want_partial = true;
    request_message message = message_with_id(id);
    message.call_case = PUZZLED__V1__REQUEST__CALL_BATCH;
    message.batch = &batch;
    return pack_job(frame, message, shared);
}

bool request_encode_cancel(zmq_msg_t *frame, uint64_t id, const uint32_t *item)
{
    Puzzled__V1__CancelRequest cancel = PUZZLED__V1__CANCEL_REQUEST__INIT;
    cancel.id = id;
    cancel.items = (uint32_t *)item;
    cancel.n_items = item ? 1 : 0;
    request_message message = message_with_id(OWN_REQUEST_ID);
    message.call_case = PUZZLED__V1__REQUEST__CALL_CANCEL;
    message.cancel = &cancel;
    return pack(frame, &message);
}

bool request_encode_own(zmq_msg_t *frame, puzzled_client_kind kind)
{
    return pack_plain_call(frame, message_with_id(OWN_REQUEST_ID), kind);
}
