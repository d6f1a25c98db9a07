#include "jobs/request.h"

#include <math.h>
#include <sys/param.h>

enum { MAX_LABEL = 128, MAX_KILLS = 10000, PEEKED_FIELDS = 8 };

/* An honest request has at most the fields of a full batch of checks with all its options, or of
 * the longest kill. */
enum { MAX_FIELDS = 3 * BATCH_MAX_ITEMS, DECODING_OVERHEAD = 2 << 20 };

/* Finds the first field whose number is in a range, among the first few. */
static wire_field peek_field(wire_bytes message, uint32_t least, uint32_t most)
{
    wire_field found;
    for (int i = 0; i < PEEKED_FIELDS && wire_field_next(&message, &found); i++)
        if (found.number >= least && found.number <= most)
            return found;
    return (wire_field){0};
}

void request_peek(request *self, wire_bytes body)
{
    enum { ID = 1, PLUGIN = 1 };
    wire_bytes call = peek_field(body, CALL(SOLVE), CALL(GENERATE)).content;
    wire_bytes name = peek_field(call, PLUGIN, PLUGIN).content;
    self->id = peek_field(body, ID, ID).value;
    self->plugin = NULL;
    if (name.size > 0 && name.size <= NAME_MAX_LENGTH) {
        *(char *)mempcpy(self->peeked_plugin, name.data, name.size) = '\0';
        self->plugin = self->peeked_plugin;
    }
}

static wire_status refuse_as(wire_status status, error_text *why, const char *words)
{
    error_text_set(why, "%s", words);
    return status;
}

/* The three kinds of job are types of their own with these fields in common. A count of options
 * past the limit is left for check_job to find. */
#define READ_JOB(self, from, kind)                                                                 \
    do {                                                                                           \
        (self)->plugin = (from)->plugin;                                                           \
        (self)->spec = (job_spec){.count = 1,                                                      \
                                  .timeout = (from)->timeout_ms * MILLISECOND,                     \
                                  .input = {.call = (kind),                                        \
                                            .want_progress = (from)->want_progress,                \
                                            .options = (self)->lists.options,                      \
                                            .option_count = (from)->n_options}};                   \
        for (size_t i = 0; i < (from)->n_options && i < JOB_MAX_OPTIONS; i++) {                    \
            (self)->lists.options[2 * i] = (from)->options[i]->key;                                \
            (self)->lists.options[2 * i + 1] = (from)->options[i]->value;                          \
        }                                                                                          \
    } while (0)

static void read_solve(request *self, const Puzzled__V1__SolveRequest *solve)
{
    READ_JOB(self, solve, JOB_SOLVE);
    job_input *input = &self->spec.input;
    input->puzzle = solve->puzzle.data;
    input->puzzle_size = solve->puzzle.len;
    input->format = solve->format;
    input->output_format = solve->output_format;
    input->puzzle_name = solve->puzzle_name;
    input->files = self->lists.files;
    input->file_count = solve->n_files;
    for (size_t i = 0; i < solve->n_files && i < JOB_MAX_FILES; i++) {
        const Puzzled__V1__InputFile *file = solve->files[i];
        self->lists.files[i] = (puzzled_file){file->name, (char *)file->data.data, file->data.len};
    }
}

static void read_check(request *self, const Puzzled__V1__CheckRequest *check)
{
    READ_JOB(self, check, JOB_CHECK);
    job_input *input = &self->spec.input;
    input->puzzle = check->puzzle.data;
    input->puzzle_size = check->puzzle.len;
    input->format = check->format;
    input->answer = check->answer.data;
    input->answer_size = check->answer.len;
    input->answer_format = check->answer_format;
}

static void read_generate(request *self, const Puzzled__V1__GenerateRequest *generate)
{
    READ_JOB(self, generate, JOB_GENERATE);
    self->spec.input.output_format = generate->output_format;
    self->spec.input.seed = generate->seed;
}

static wire_status read_wishes(request *self, error_text *why)
{
    const wire_request *message = self->message;
    if ((message->want_answers || message->want_log) &&
        (message->detach || message->call_case == CALL(BATCH)))
        return refuse_as(STATUS(BAD_REQUEST), why,
                         message->detach
                             ? "want_answers and want_log go with the fetch of a detached job"
                             : "want_answers and want_log are not for a batch");
    if (message->stop_at_value_case && isnan(message->stop_at))
        return refuse_as(STATUS(BAD_REQUEST), why, "stop_at is not a number");
    self->spec.input.want_log = message->want_log;
    self->spec.want_answers = message->want_answers;
    self->spec.rules = (stop_rules){message->stop_at_value_case != 0, message->stop_at,
                                    message->stop_stalled_ms * MILLISECOND};
    return STATUS(OK);
}

static wire_status check_job(request *self, error_text *why)
{
    const wire_request *message = self->message;
    job_spec *spec = &self->spec;
    if (spec->input.option_count > JOB_MAX_OPTIONS ||
        job_record_strings_size(&spec->input) > JOB_MAX_STRINGS) {
        error_text_set(why, "a job may have %d options, and %d bytes of options and formats",
                       JOB_MAX_OPTIONS, JOB_MAX_STRINGS);
        return STATUS(TOO_LARGE);
    }
    if (spec->input.file_count > JOB_MAX_FILES) {
        error_text_set(why, "the job has %zu files, and the limit is %d", spec->input.file_count,
                       JOB_MAX_FILES);
        return STATUS(TOO_LARGE);
    }
    if (!job_input_check_names(&spec->input, why))
        return STATUS(BAD_REQUEST);
    if (strlen(message->tag) > MAX_LABEL || strlen(message->idempotency_key) > MAX_LABEL) {
        error_text_set(why, "a tag or an idempotency key may have %d bytes", MAX_LABEL);
        return STATUS(BAD_REQUEST);
    }
    if (*message->idempotency_key && !message->detach)
        return refuse_as(STATUS(BAD_REQUEST), why, "an idempotency key needs detach");
    if (!priority_from_wire(message->priority, &spec->priority))
        return refuse_as(STATUS(BAD_REQUEST), why, "the priority is not normal, high or low");
    spec->tag = message->tag;
    spec->run_timeout = message->run_timeout_ms * MILLISECOND;
    return read_wishes(self, why);
}

static wire_status read_items(request *self, const Puzzled__V1__BatchRequest *batch,
                              error_text *why)
{
    job_spec *spec = &self->spec;
    job_call call = spec->input.call;
    size_t count = call == JOB_GENERATE ? batch->n_seeds : batch->n_puzzles;
    if (count > BATCH_MAX_ITEMS) {
        error_text_set(why, "the batch has %zu items, and the limit is %d", count, BATCH_MAX_ITEMS);
        return STATUS(TOO_LARGE);
    }
    if (count == 0 || batch->n_answers != (call == JOB_CHECK ? count : 0) ||
        batch->n_puzzles + batch->n_seeds != count)
        return refuse_as(STATUS(BAD_REQUEST), why,
                         "a batch needs puzzles for solve, as many puzzles as answers for check, "
                         "or seeds for generate, and no other list");
    if (spec->input.puzzle_size > 0 || spec->input.answer_size > 0 || spec->input.seed != 0)
        return refuse_as(STATUS(BAD_REQUEST), why,
                         "a batch's puzzles, answers and seeds go in its lists, not in its call");
    if (spec->input.file_count > 0)
        return refuse_as(STATUS(BAD_REQUEST), why,
                         "a batch cannot have files; send each job alone");
    if (batch->n_puzzle_names > 0 && (call != JOB_SOLVE || batch->n_puzzle_names != count))
        return refuse_as(STATUS(BAD_REQUEST), why,
                         "puzzle_names is for solve, and needs a name for each puzzle");
    for (size_t i = 0; i < batch->n_puzzle_names; i++)
        if (!job_input_check_names(&(job_input){.puzzle_name = batch->puzzle_names[i]}, why))
            return STATUS(BAD_REQUEST);
    if (self->message->detach)
        return refuse_as(STATUS(UNSUPPORTED), why, "a batch cannot be detached; detach each job");
    spec->count = (uint32_t)count;
    spec->puzzles = batch->puzzles;
    spec->answers = batch->answers;
    spec->seeds = batch->n_seeds > 0 ? batch->seeds : NULL;
    spec->puzzle_names = batch->n_puzzle_names > 0 ? batch->puzzle_names : NULL;
    return check_job(self, why);
}

static wire_status read_batch(request *self, const Puzzled__V1__BatchRequest *batch,
                              error_text *why)
{
    if (batch->call_case == PUZZLED__V1__BATCH_REQUEST__CALL_SOLVE)
        read_solve(self, batch->solve);
    else if (batch->call_case == PUZZLED__V1__BATCH_REQUEST__CALL_CHECK)
        read_check(self, batch->check);
    else if (batch->call_case == PUZZLED__V1__BATCH_REQUEST__CALL_GENERATE)
        read_generate(self, batch->generate);
    else
        return refuse_as(STATUS(BAD_REQUEST), why,
                         "the batch has no call; set one of solve, check and generate");
    return read_items(self, batch, why);
}

static wire_status check_kill(const Puzzled__V1__KillRequest *kill, error_text *why)
{
    if (kill->n_numbers + kill->n_tickets > MAX_KILLS) {
        error_text_set(why, "a kill may name %d jobs", MAX_KILLS);
        return STATUS(TOO_LARGE);
    }
    if (kill->n_numbers + kill->n_tickets == 0 && !*kill->tag && !*kill->client)
        return refuse_as(STATUS(BAD_REQUEST), why,
                         "a kill needs numbers, tickets, a tag or a client");
    return STATUS(OK);
}

/* To ignore Request.tag on a kill would widen the kill to all of a client's jobs. */
static wire_status check_other_call(const wire_request *message, error_text *why)
{
    if (message->priority || message->run_timeout_ms || *message->tag || message->detach ||
        *message->idempotency_key || message->stop_at_value_case || message->stop_stalled_ms)
        return refuse_as(STATUS(BAD_REQUEST), why,
                         "priority, run_timeout_ms, tag, detach, idempotency_key, stop_at and "
                         "stop_stalled_ms are only for jobs");
    if ((message->want_answers || message->want_log) && message->call_case != CALL(FETCH))
        return refuse_as(STATUS(BAD_REQUEST), why,
                         "want_answers and want_log are only for jobs and fetch");
    return message->call_case == CALL(KILL) ? check_kill(message->kill, why) : STATUS(OK);
}

static wire_status read_call(request *self, error_text *why)
{
    const wire_request *message = self->message;
    switch (message->call_case) {
    case CALL(SOLVE):
        read_solve(self, message->solve);
        return check_job(self, why);
    case CALL(CHECK):
        read_check(self, message->check);
        return check_job(self, why);
    case CALL(GENERATE):
        read_generate(self, message->generate);
        return check_job(self, why);
    case CALL(BATCH):
        return read_batch(self, message->batch, why);
    case CALL(_NOT_SET):
        return refuse_as(STATUS(BAD_REQUEST), why,
                         "the request has no call; set one of solve, check, generate, batch, "
                         "cancel, fetch, list_jobs, kill, list_plugins, stats, ping and reload");
    default:
        return check_other_call(message, why);
    }
}

wire_status request_read(request *self, unpacker *memory, wire_bytes body, error_text *why)
{
    ProtobufCMessage *message;
    unpack_limits room = {.fields = MAX_FIELDS, .memory = body.size + DECODING_OVERHEAD};
    unpack_verdict verdict =
        unpack(memory, &puzzled__v1__request__descriptor, body.data, body.size, room, &message);
    if (verdict == UNPACKED) {
        self->message = (const wire_request *)message;
        self->id = self->message->id;
        self->plugin = NULL;
        return read_call(self, why);
    }
    request_peek(self, verdict == UNPACK_GARBLED ? (wire_bytes){0} : body);
    error_text_set(why, "%s", memory->fault);
    if (verdict != UNPACK_TOO_LARGE)
        return verdict == UNPACK_NO_MEMORY ? STATUS(BUSY) : STATUS(BAD_REQUEST);
    error_text_append(why, "; a batch may have %d items, and a job %d options", BATCH_MAX_ITEMS,
                      JOB_MAX_OPTIONS);
    return STATUS(TOO_LARGE);
}

bool request_check_timeouts(request *self, const plugin_limits *plugin, const plugin_limits *daemon,
                            error_text *why)
{
    job_spec *spec = &self->spec;
    nanos longest = MAX(spec->timeout, spec->run_timeout);
    if (longest > plugin->max_timeout)
        return refuse(why, "a timeout of %g s is longer than the limit of %g s (%s)",
                      in_seconds(longest), in_seconds(plugin->max_timeout),
                      plugin->max_timeout == daemon->max_timeout ? "--max-timeout"
                                                                 : "the plugin's max_timeout");
    return true;
}

void request_default_timeout(request *self, const plugin_limits *plugin)
{
    if (self->spec.timeout == 0)
        self->spec.timeout = self->spec.run_timeout > 0 ? NO_DEADLINE : plugin->timeout;
}
