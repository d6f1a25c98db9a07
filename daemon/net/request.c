#include "net/request.h"

#include <inttypes.h>

uint64_t request_peek_id(const void *bytes, size_t size)
{
    enum { ID_TAG = 1 << 3, LONGEST_VARINT = 10 };
    const uint8_t *at = bytes;
    uint64_t id = 0;
    for (size_t i = 1; i < size && i <= LONGEST_VARINT && at[0] == ID_TAG; i++) {
        id |= (uint64_t)(at[i] & 0x7f) << 7 * (i - 1);
        if (at[i] < 0x80)
            return id;
    }
    return 0;
}

/* The three kinds of job are types of their own with these fields in common. A count
 * of options past the limit is left for check_job to find. */
#define READ_JOB(self, from, kind)                                                                 \
    do {                                                                                           \
        (self)->plugin = (from)->plugin;                                                           \
        (self)->timeout = (from)->timeout_ms * MILLISECOND;                                        \
        (self)->parts = (job_input){.call = (kind),                                                \
                                    .want_progress = (from)->want_progress,                        \
                                    .options = (self)->options,                                    \
                                    .option_count = (from)->n_options};                            \
        for (size_t i = 0; i < (from)->n_options && i < JOB_MAX_OPTIONS; i++) {                    \
            (self)->options[2 * i] = (from)->options[i]->key;                                      \
            (self)->options[2 * i + 1] = (from)->options[i]->value;                                \
        }                                                                                          \
    } while (0)

static void read_solve(request *self, const Puzzled__V1__SolveRequest *solve)
{
    READ_JOB(self, solve, JOB_SOLVE);
    self->parts.puzzle = solve->puzzle.data;
    self->parts.puzzle_size = solve->puzzle.len;
    self->parts.format = solve->format;
    self->parts.output_format = solve->output_format;
}

static void read_check(request *self, const Puzzled__V1__CheckRequest *check)
{
    READ_JOB(self, check, JOB_CHECK);
    self->parts.puzzle = check->puzzle.data;
    self->parts.puzzle_size = check->puzzle.len;
    self->parts.format = check->format;
    self->parts.answer = check->answer.data;
    self->parts.answer_size = check->answer.len;
    self->parts.answer_format = check->answer_format;
}

static void read_generate(request *self, const Puzzled__V1__GenerateRequest *generate)
{
    READ_JOB(self, generate, JOB_GENERATE);
    self->parts.output_format = generate->output_format;
    self->parts.seed = generate->seed;
}

static wire_status check_job(request *self, const config *limits, error_text *why)
{
    if (self->parts.option_count > JOB_MAX_OPTIONS ||
        job_record_strings_size(&self->parts) > JOB_MAX_STRINGS) {
        error_text_set(why, "a job may have %d options, and %d bytes of options and formats",
                       JOB_MAX_OPTIONS, JOB_MAX_STRINGS);
        return STATUS(TOO_LARGE);
    }
    if (self->timeout > limits->limits.max_timeout) {
        error_text_set(why, "a timeout of %g s is longer than the limit of %g s (--max-timeout)",
                       in_seconds(self->timeout), in_seconds(limits->limits.max_timeout));
        return STATUS(BAD_REQUEST);
    }
    if (self->timeout == 0)
        self->timeout = limits->limits.timeout;
    return STATUS(OK);
}

static wire_status read_call(request *self, const config *limits, error_text *why)
{
    const wire_request *message = self->message;
    switch (message->call_case) {
    case CALL(SOLVE):
        read_solve(self, message->solve);
        return check_job(self, limits, why);
    case CALL(CHECK):
        read_check(self, message->check);
        return check_job(self, limits, why);
    case CALL(GENERATE):
        read_generate(self, message->generate);
        return check_job(self, limits, why);
    case CALL(_NOT_SET):
        error_text_set(why, "the request has no call; set one of solve, check, generate, cancel, "
                            "list_plugins, stats, ping and reload");
        return STATUS(BAD_REQUEST);
    default:
        return STATUS(OK);
    }
}

wire_status request_read(request *self, unpacker *memory, const config *limits, const void *bytes,
                         size_t size, error_text *why)
{
    self->plugin = NULL;
    if (size > limits->max_request) {
        self->id = request_peek_id(bytes, size);
        error_text_set(why,
                       "the request has %zu bytes, and the limit is %" PRIu64 " (--max-request)",
                       size, limits->max_request);
        return STATUS(TOO_LARGE);
    }
    ProtobufCMessage *message;
    unpack_limits room = {.fields = 4096, .memory = size + (1 << 20)};
    unpack_verdict verdict =
        unpack(memory, &puzzled__v1__request__descriptor, bytes, size, room, &message);
    if (verdict != UNPACKED) {
        self->id = verdict == UNPACK_GARBLED ? 0 : request_peek_id(bytes, size);
        error_text_set(why, "%s", memory->fault);
        return verdict == UNPACK_TOO_LARGE ? STATUS(TOO_LARGE) : STATUS(BAD_REQUEST);
    }
    self->message = (const wire_request *)message;
    self->id = self->message->id;
    return read_call(self, limits, why);
}
