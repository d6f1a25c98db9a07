#include "jetpack/claim.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/message.h"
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
        TRY(text_numbers(source, text_unpadded(line), numbers, 2, "an operation's two numbers"));
        if (i < self->count)
            self->operations[i] = (claimed_operation){numbers[0], numbers[1], line.start};
    }
    return text_expect_end(source, "no more operations than the first line says");
}

static puzzled_outcome read_text(claim *self, const puzzled_job *job, size_t limit)
{
    TRY(text_open(&self->source, job, PUZZLED_IN_ANSWER));
    self->source.counted = true;
    TRY(text_skip_titles(&self->source));
    text_line line;
    text_next_line(&self->source, &line);
    self->impossible = text_line_is(line, "IMPOSSIBLE");
    if (self->impossible)
        return text_expect_end(&self->source, "nothing after IMPOSSIBLE");

    uint64_t count;
    TRY(text_numbers(&self->source, text_unpadded(line), &count, 1,
                     "the number of operations or IMPOSSIBLE"));
    TRY(make_room(self, count, limit));
    return read_operations(self, count);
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

puzzled_outcome claim_read(claim *self, const puzzled_job *job, bool is_proto, size_t limit)
{
    *self = (claim){0};
    return is_proto ? read_proto(self, job, limit) : read_text(self, job, limit);
}

void claim_release(claim *self)
{
    free(self->operations);
    *self = (claim){0};
}
