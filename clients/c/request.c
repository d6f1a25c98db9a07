#include "request.h"

#include "puzzled/v1/puzzled.pb-c.h"

#include <string.h>
#include <unistr.h>

enum { MAX_OPTIONS = 256 }; /* as in puzzled.proto */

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
    return (char *)(text ? text : protobuf_c_empty_string);
}

static ProtobufCBinaryData bytes(const void *data, size_t size)
{
    return (ProtobufCBinaryData){.len = size, .data = (uint8_t *)data};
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

static const ProtobufCMessageDescriptor *options_entry_of(const ProtobufCMessageDescriptor *job)
{
    return protobuf_c_message_descriptor_get_field_by_name(job, "options")->descriptor;
}

static bool pack_solve(zmq_msg_t *frame, request_message message,
                       const puzzled_client_request *request)
{
    Puzzled__V1__SolveRequest solve = PUZZLED__V1__SOLVE_REQUEST__INIT;
    FILL_JOB(solve, SolveRequest, request);
    solve.puzzle = bytes(request->puzzle, request->puzzle_size);
    solve.format = string(request->format);
    solve.output_format = string(request->output_format);
    message.call_case = PUZZLED__V1__REQUEST__CALL_SOLVE;
    message.solve = &solve;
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
    message.call_case = PUZZLED__V1__REQUEST__CALL_CHECK;
    message.check = &check;
    return pack(frame, &message);
}

static bool pack_generate(zmq_msg_t *frame, request_message message,
                          const puzzled_client_request *request)
{
    Puzzled__V1__GenerateRequest generate = PUZZLED__V1__GENERATE_REQUEST__INIT;
    FILL_JOB(generate, GenerateRequest, request);
    generate.output_format = string(request->output_format);
    generate.seed = request->seed;
    message.call_case = PUZZLED__V1__REQUEST__CALL_GENERATE;
    message.generate = &generate;
    return pack(frame, &message);
}

static bool pack_call(zmq_msg_t *frame, uint64_t id, const puzzled_client_request *request)
{
    static Puzzled__V1__PingRequest ping = PUZZLED__V1__PING_REQUEST__INIT;
    static Puzzled__V1__ListPluginsRequest list = PUZZLED__V1__LIST_PLUGINS_REQUEST__INIT;
    static Puzzled__V1__ReloadRequest reload = PUZZLED__V1__RELOAD_REQUEST__INIT;
    static Puzzled__V1__StatsRequest stats = PUZZLED__V1__STATS_REQUEST__INIT;

    request_message message = PUZZLED__V1__REQUEST__INIT;
    message.id = id;
    switch (request->kind) {
    case PUZZLED_CLIENT_SOLVE:
        return pack_solve(frame, message, request);
    case PUZZLED_CLIENT_CHECK:
        return pack_check(frame, message, request);
    case PUZZLED_CLIENT_GENERATE:
        return pack_generate(frame, message, request);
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

static bool check_text(const char *text, const char *what, failure *why)
{
    return !text || !u8_check((const uint8_t *)text, strlen(text)) ||
           fail(why, PUZZLED_STATUS_BAD_REQUEST, "%s is not UTF-8", what);
}

static bool check_job(const puzzled_client_request *job, failure *why)
{
    if (job->option_count > MAX_OPTIONS)
        return fail(why, PUZZLED_STATUS_TOO_LARGE, "%zu options are more than the limit of %d",
                    job->option_count, MAX_OPTIONS);
    if ((!job->puzzle && job->puzzle_size) || (!job->answer && job->answer_size) ||
        (!job->options && job->option_count))
        return fail(why, PUZZLED_STATUS_BAD_REQUEST, "a pointer is NULL, but its size is not 0");
    if (job->puzzle_size > INT32_MAX || job->answer_size > INT32_MAX)
        return fail(why, PUZZLED_STATUS_TOO_LARGE, "the request is past protobuf's limit of 2 GiB");
    for (size_t i = 0; i < job->option_count; i++)
        if (!check_text(job->options[i].key, "an option's name", why) ||
            !check_text(job->options[i].value, "an option's value", why))
            return false;
    return check_text(job->plugin, "the plugin's name", why) &&
           check_text(job->format, "the format", why) &&
           check_text(job->output_format, "the output format", why) &&
           check_text(job->answer_format, "the answer's format", why);
}

bool request_encode(zmq_msg_t *frame, uint64_t id, const puzzled_client_request *request,
                    failure *why)
{
    if ((unsigned)request->kind > PUZZLED_CLIENT_STATS)
        return fail(why, PUZZLED_STATUS_BAD_REQUEST, "%d is no kind of request", request->kind);
    if (kind_is_job(request->kind) && !check_job(request, why))
        return false;
    return pack_call(frame, id, request) ||
           fail(why, PUZZLED_STATUS_OUT_OF_MEMORY, "the client has no memory for the request");
}

bool request_encode_again(zmq_msg_t *frame, zmq_msg_t *original, uint32_t timeout_ms)
{
    request_message *message =
        puzzled__v1__request__unpack(NULL, zmq_msg_size(original), zmq_msg_data(original));
    if (!message)
        return false;
    if (message->call_case == PUZZLED__V1__REQUEST__CALL_SOLVE)
        message->solve->timeout_ms = timeout_ms;
    else if (message->call_case == PUZZLED__V1__REQUEST__CALL_CHECK)
        message->check->timeout_ms = timeout_ms;
    else
        message->generate->timeout_ms = timeout_ms;
    bool packed = pack(frame, message);
    puzzled__v1__request__free_unpacked(message, NULL);
    return packed;
}

bool request_encode_cancel(zmq_msg_t *frame, uint64_t job_id)
{
    Puzzled__V1__CancelRequest cancel = PUZZLED__V1__CANCEL_REQUEST__INIT;
    cancel.id = job_id;
    request_message message = PUZZLED__V1__REQUEST__INIT;
    message.id = OWN_REQUEST_ID;
    message.call_case = PUZZLED__V1__REQUEST__CALL_CANCEL;
    message.cancel = &cancel;
    return pack(frame, &message);
}

bool request_encode_greeting(zmq_msg_t *frame)
{
    return pack_call(frame, OWN_REQUEST_ID, &(puzzled_client_request){.kind = PUZZLED_CLIENT_PING});
}
