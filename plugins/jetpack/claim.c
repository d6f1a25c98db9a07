#include "jetpack/claim.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/json_input.h"
#include "common/message.h"
#include "common/title.h"
#include "common/try.h"
#include "jetpack.pb-c.h"

/* What protobuf-c takes to unpack one Operation, at most, and for the rest of an Answer. */
enum { OPERATION_MEMORY = 128, ANSWER_MEMORY = 1 << 20 };

static puzzled_outcome make_room(claim *self, uint64_t count, size_t limit)
{
    self->count = count < limit ? count : limit;
    self->operations = calloc(self->count + 1, sizeof *self->operations);
    return self->operations ? PUZZLED_OK : PUZZLED_OUT_OF_MEMORY;
}

static puzzled_outcome read_operations(claim *self, uint64_t count)
{
    text *source = &self->source;
    for (uint64_t i = 0; i < count; i++) {
        if (text_should_stop(source, source->at))
            return PUZZLED_STOPPED;
        text_line line;
        if (!text_next_line(source, &line))
            return text_expected(source, line.start, "operation %" PRIu64 " of %" PRIu64, i + 1,
                                 count);
        uint64_t numbers[2];
        TRY(text_numbers(source, line, numbers, 2, "an operation's two numbers"));
        if (i < self->count)
            self->operations[i] = (claimed_operation){numbers[0], numbers[1], line.start};
    }
    return text_expect_end(source, "no more operations than the first line says");
}

static puzzled_outcome read_lines(claim *self, size_t limit)
{
    self->impossible = text_take_word(&self->source, "IMPOSSIBLE");
    if (self->impossible)
        return text_expect_end(&self->source, "nothing after IMPOSSIBLE");

    text_line line;
    text_next_line(&self->source, &line);
    uint64_t count;
    TRY(text_numbers(&self->source, line, &count, 1, "the number of operations or IMPOSSIBLE"));
    TRY(make_room(self, count, limit));
    return read_operations(self, count);
}

static puzzled_outcome read_json_operation(const json_node *given, claimed_operation *operation)
{
    static const char *const keys[] = {"start", "duration", NULL};
    TRY(json_expect_fields(given, keys));
    json_node start = json_field(given, "start"), duration = json_field(given, "duration");
    if (!start.value || !duration.value)
        return json_expected(start.value ? &duration : &start, "a whole number");
    TRY(json_whole(&start, 0, UINT32_MAX, &operation->first));
    return json_whole(&duration, 0, UINT32_MAX, &operation->second);
}

static puzzled_outcome read_json_object(claim *self, const json_node *root, size_t limit)
{
    static const char *const keys[] = {"operations", "impossible", "unreachable_column",
                                       "steps",      "optimal",    NULL};
    json_node list = json_field(root, "operations"), impossible = json_field(root, "impossible");
    TRY(json_expect_fields(root, keys));
    TRY(json_flag(&impossible, &self->impossible));
    if (self->impossible)
        return json_array_size(list.value) ? json_expected(&list, "none, as it is impossible")
                                           : PUZZLED_OK;
    if (!json_is_array(list.value))
        return json_expected(&list, "a list");
    TRY(make_room(self, json_array_size(list.value), limit));
    for (size_t i = 0; i < self->count; i++) {
        json_node item = json_item(&list, i);
        TRY(read_json_operation(&item, &self->operations[i]));
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_json(claim *self, size_t limit)
{
    json_node root;
    TRY(json_input_read(&root, &self->source));
    puzzled_outcome outcome = read_json_object(self, &root, limit);
    json_input_release(&root);
    return outcome;
}

static bool is_no_list(const char *at)
{
    return json_input_starts(at) || text_starts_word(at, "IMPOSSIBLE");
}

/* JSON shows what it is, so it needs no naming, and neither does coci in its place. */
static puzzled_outcome read_text(claim *self, const puzzled_job *job, size_t limit)
{
    titles skipped;
    TRY(text_open(&self->source, job, PUZZLED_IN_ANSWER));
    TRY(titles_skip(&skipped, &self->source, &(alphabet){.numbers = true}, NULL, is_no_list));
    titles_warn(&skipped);
    bool is_json = json_input_starts(text_skip_space(self->source.at));
    if (!*job->answer_format && (is_json || self->format == FORMAT_JSON))
        self->format = is_json ? FORMAT_JSON : FORMAT_COCI;
    return self->format == FORMAT_JSON ? read_json(self, limit) : read_lines(self, limit);
}

static puzzled_outcome take_operations(claim *self, const puzzled_job *job,
                                       const Puzzled__Jetpack__V1__Answer *answer, size_t limit)
{
    self->impossible = answer->impossible;
    if (answer->impossible && answer->n_operations)
        return job->host->fail(job, PUZZLED_INVALID_INPUT,
                               "the answer says impossible, but has operations");
    TRY(make_room(self, answer->n_operations, limit));
    for (size_t i = 0; i < self->count; i++)
        self->operations[i] =
            (claimed_operation){answer->operations[i]->start, answer->operations[i]->duration};
    return PUZZLED_OK;
}

static puzzled_outcome read_proto(claim *self, const puzzled_job *job, size_t limit)
{
    message answer;
    TRY(message_read(&answer, job, PUZZLED_IN_ANSWER, &puzzled__jetpack__v1__answer__descriptor,
                     ANSWER_MEMORY + limit * OPERATION_MEMORY));
    puzzled_outcome outcome = take_operations(self, job, answer.root, limit);
    message_release(&answer);
    return outcome;
}

puzzled_outcome claim_read(claim *self, const puzzled_job *job, format_id puzzle, size_t limit)
{
    *self = (claim){format_named(job->answer_format, puzzle)};
    return self->format == FORMAT_PROTO ? read_proto(self, job, limit)
                                        : read_text(self, job, limit);
}

void claim_release(claim *self)
{
    free(self->operations);
    *self = (claim){0};
}
