#include <criterion/criterion.h>
#include <string.h>

#include "common/message.h"
#include "common/try.h"
#include "probe.h"
#include "puzzled/v1/puzzled.pb-c.h"

enum { MEMORY_LIMIT = 100000 };

/* A Request serves as a schema with nested, repeated and oneof fields. */
static puzzled_outcome copy_request(const puzzled_job *job)
{
    message request;
    TRY(message_read(&request, job, PUZZLED_IN_PUZZLE, &puzzled__v1__request__descriptor,
                     MEMORY_LIMIT));
    message_write(job, request.root);
    message_release(&request);
    return PUZZLED_OK;
}

static call_result copy(const char *bytes)
{
    return probe(copy_request, (call){.puzzle = bytes});
}

Test(message, comes_out_as_it_went_in)
{
    const char *solve_with_option = "\x08\x07\x12\x08\x2A\x06\x0A\x01k\x12\x01v";
    cr_assert_str_eq(copy(solve_with_option).data, solve_with_option);
    cr_assert_eq(copy("").outcome, PUZZLED_OK);
}

Test(message, is_refused_if_it_is_cut_short_or_has_an_unknown_field_at_any_depth)
{
    cr_assert_str_eq(copy("\x12\x08\x2A").message,
                     "the puzzle is not a serialized puzzled.v1.Request");
    cr_assert(strstr(copy("\x78\x01").message, "Request has no field 15"));
    cr_assert(strstr(copy("\x12\x04\x2A\x02\x18\x01").message, "OptionsEntry has no field 3"));
}

Test(message, is_refused_if_it_would_take_far_more_memory_than_its_size)
{
    char ids[MEMORY_LIMIT / 10 + 1] = "";
    memset(ids, 0x08, sizeof ids - 1);
    cr_assert_eq(copy(ids).outcome, PUZZLED_TOO_LARGE);
}

Test(message, is_refused_if_a_message_field_occurs_twice_since_the_first_would_be_lost)
{
    call_result result = copy("\x12\x08\x2A\x06\x0A\x01k\x12\x01v\x12\x03\x0A\x01p");
    cr_assert_eq(result.outcome, PUZZLED_INVALID_INPUT);
    cr_assert(strstr(result.message, "solve"), "%s", result.message);
}
