/* Messages are written out as bytes here, which also pins their field numbers. */
#include "jobs.h"

#define BYTES(literal) literal, sizeof(literal) - 1
/* A board of one row and two columns, with `size` bytes in all and these further fields. */
#define PAIR(size, fields) "\x0A" size "\x08\x01\x10\x02" fields
#define BOTH_LIT PAIR("\x08", "\x1A\x02\x01\x01")

typedef struct {
    const char *bytes;
    size_t size;
    puzzled_outcome outcome;
    const char *words;
} sample;

Test(typed, a_bad_puzzle_is_refused_with_its_cause)
{
    static const sample puzzles[] = {
        {BYTES(""), PUZZLED_INVALID_INPUT, "no boards"},
        {BYTES(EXAMPLE), PUZZLED_INVALID_INPUT, "not a serialized puzzled.lightsoff.v1.Puzzle"},
        {BYTES("\x0A\x00"), PUZZLED_INVALID_INPUT, "from 1 up"},
        {BYTES("\x0A\x06\x08\x01\x10\x80\x80\x04"), PUZZLED_TOO_LARGE, "65,535"},
        {BYTES(PAIR("\x07", "\x1A\x01\x01")), PUZZLED_INVALID_INPUT, "found 1 cells, expected 2"},
        {BYTES(PAIR("\x08", "\x1A\x02\x01\x02")), PUZZLED_INVALID_INPUT,
         "row 1, column 2: found 2"},
        {BYTES(PAIR("\x08", "\x22\x02\x01\x01")), PUZZLED_INVALID_INPUT, "2 bytes, expected 1"},
        {BYTES(PAIR("\x0B", "\x1A\x02\x01\x01\x22\x01\x01")), PUZZLED_INVALID_INPUT, "does not go"},
        {BYTES(PAIR("\x0C", "\x1A\x02\x01\x01\x2A\x02\x08\x01")), PUZZLED_INVALID_INPUT,
         "the hole"},
        {BYTES(BOTH_LIT "\x12\x02\x28\x0B"), PUZZLED_INVALID_INPUT, "rules.states"},
        {BYTES(BOTH_LIT "\x12\x02\x30\x02"), PUZZLED_INVALID_INPUT, "rules.target"},
        {BYTES(BOTH_LIT "\x12\x02\x08\x04"), PUZZLED_INVALID_INPUT, "rules.pattern"},
        {BYTES(BOTH_LIT "\x12\x02\x12\x00"), PUZZLED_INVALID_INPUT, "rules.mask"},
        {BYTES(BOTH_LIT "\x12\x04\x1A\x02\xD0\x00"), PUZZLED_INVALID_INPUT, "rules.matrix"},
        {BYTES(BOTH_LIT "\x12\x05\x1A\x01\xD0\x20\x01"), PUZZLED_UNSUPPORTED, "wrap"},
    };
    for (EACH(bad, puzzles))
        expect(SOLVE(bad->bytes, bad->size, "proto"), bad->outcome, bad->words);
    expect(SOLVE(BYTES(BOTH_LIT "\x12\x00"), "proto", OPTIONS("wrap", "true")), PUZZLED_UNSUPPORTED,
           "its own rules");
}

Test(typed, rules_come_from_the_message_or_else_from_the_options)
{
    cr_assert_str_eq(SOLVE(BYTES(BOTH_LIT "\x12\x03\x1A\x01\xD0"), "proto", "grid").data, "10\n");
    cr_assert_str_eq(SOLVE(BYTES(BOTH_LIT "\x12\x02\x08\x01"), "proto", "grid").data, "11\n");
    cr_assert_str_eq(SOLVE(BYTES(BOTH_LIT), "proto", "grid", OPTIONS("target", "on")).data, "00\n");
}

Test(typed, a_bitmap_is_answered_with_a_bitmap)
{
    static const char answer[] = "\x0A\x09\x1A\x01\x40\x30\x01\x38\x01\x40\x00";
    call_result result = SOLVE(BYTES("\x0A\x07\x08\x01\x10\x03\x22\x01\xFF"), "proto");
    cr_assert(result.size == sizeof answer - 1 && memcmp(result.data, answer, result.size) == 0);
    result = SOLVE("P1 3 1 111", .output_format = "proto");
    cr_assert(result.size == sizeof answer - 1 && memcmp(result.data, answer, result.size) == 0);
}

Test(typed, answers_are_judged_in_every_form)
{
    static const sample answers[] = {
        {BYTES("\x0A\x06\x12\x04\x08\x01\x10\x02"), PUZZLED_OK, ""},
        {BYTES("\x0A\x03\x1A\x01\x9F"), PUZZLED_OK, ""},
        {BYTES(""), PUZZLED_WRONG_ANSWER, "found 0 solutions"},
        {BYTES("\x0A\x00"), PUZZLED_WRONG_ANSWER, "row 1, column 1 on"},
        {BYTES("\x0A\x06\x12\x04\x08\x01\x10\x03"), PUZZLED_WRONG_ANSWER, "outside the board"},
        {BYTES("\x0A\x02\x08\x01"), PUZZLED_WRONG_ANSWER, "there is one"},
        {BYTES("\x0A\x05\x08\x01\x2A\x01\xC0"), PUZZLED_WRONG_ANSWER, "the proof"},
        {BYTES("\x0A\x05\x08\x01\x22\x01\x01"), PUZZLED_INVALID_INPUT, "found 1 weights"},
        {BYTES("\x0A\x05\x08\x01\x1A\x01\x80"), PUZZLED_INVALID_INPUT, "either presses"},
    };
    for (EACH(given, answers))
        expect(CHECK(BYTES(BOTH_LIT), "proto", .answer = given->bytes, given->size), given->outcome,
               given->words);
}
