#include <criterion/criterion.h>
#include <string.h>

#include "oracle.h"

#define CHECK(field, text, ...)                                                                    \
    RUN(.kind = CALL_CHECK, .puzzle = (field), .answer = (text), __VA_ARGS__)
#define EMPTY_FIELD NINE("....\n") "....\n"

static void nudge(int *number, int by)
{
    *number = *number + by < 0 ? 0 : *number + by;
}

/* Drops, adds, moves or resizes one operation. */
static void damage(schedule *answer, rng *random, int columns, bool is_toggle)
{
    int at = (int)rng_below(random, answer->count + 1), by = (int)rng_below(random, 5) - 2;
    int *pair = answer->pairs[at];
    size_t rest = (size_t)(answer->count - at) * sizeof answer->pairs[0];
    switch (at == answer->count ? 0 : rng_below(random, 4)) {
    case 0:
        memmove(answer->pairs[at + 1], pair, rest);
        answer->count++;
        pair[0] = (int)rng_below(random, columns + 2);
        pair[1] = (int)rng_below(random, 4) + (is_toggle ? pair[0] : 0);
        break;
    case 1:
        memmove(pair, answer->pairs[at + 1], rest);
        answer->count--;
        break;
    case 2:
        nudge(&pair[0], by);
        nudge(&pair[1], is_toggle ? by : 0);
        break;
    default:
        nudge(&pair[rng_below(random, 2)], by);
    }
}

Test(check, agrees_with_an_independent_replay_on_damaged_answers)
{
    rng random = {1};
    int verdicts[2] = {0};
    static schedule answer;
    for (int round = 0; round < 6000; round++) {
        grid field;
        grid_random(&field, &random, 1 + round % 23, 0.05 * (round % 5), true);
        rules kind = {round & 1, round & 2};
        const char *text = grid_text(&field, kind.is_toggle);
        const char *format = kind.is_toggle ? "toggle" : "coci";
        const char *const *options = OPTIONS("finish", kind.must_finish_off ? "off" : "any");
        schedule_parse(&answer, RUN(.puzzle = text, .format = format, .options = options).data);
        for (int faults = 0; faults < 4; faults++) {
            const char *claim = schedule_text(&answer);
            bool right = is_right(&field, &answer, kind);
            call_result result = CHECK(text, claim, .format = format, .options = options);
            cr_assert_eq(result.outcome, right ? PUZZLED_OK : PUZZLED_WRONG_ANSWER, "%s%s%s", text,
                         claim, result.message);
            verdicts[right] += faults > 0;
            damage(&answer, &random, field.columns, kind.is_toggle);
        }
    }
    cr_assert(verdicts[0] > 1000 && verdicts[1] > 1000, "%d, %d", verdicts[0], verdicts[1]);
}

Test(check, takes_the_published_answers_however_they_are_saved)
{
    const char *forms[] = {"2\n1 4\n7 2\n", "\xEF\xBB\xBFOutput:\r\n\r\n2 \r\n 1\t4\r\n7, 2",
                           "3\n1 1\n2 3\n7 2\n", "2,\n1,4\n,\n7,2\n,\n"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        cr_assert_eq(CHECK(EXAMPLE, forms[i]).outcome, PUZZLED_OK, "%s", forms[i]);
    call_result result = CHECK(EXAMPLE, "2\n2 6\n8 10\n", .answer_format = "toggle");
    cr_assert_eq(result.outcome, PUZZLED_OK);
    cr_assert_eq(result.steps, 2);
}

Test(check, names_the_first_thing_that_goes_wrong)
{
    const struct {
        const char *answer;
        puzzled_outcome outcome;
        uint64_t line;
        const char *message;
    } cases[] = {
        {"0\n", PUZZLED_WRONG_ANSWER, 0,
         "before any operation, second 2 lands on the obstacle in column 4, row 10 from the top"},
        {"2\n1 3\n99 0\n", PUZZLED_WRONG_ANSWER, 2, "after operation 1, second 4 lands"},
        {"1\n1 99999999999999999999999\n", PUZZLED_WRONG_ANSWER, 2, "during operation 1, second 5"},
        {"2\n1 4\n4 2\n", PUZZLED_WRONG_ANSWER, 3, "operation 2 starts before operation 1 has"},
        {"2\n1 4\n7 0\n", PUZZLED_WRONG_ANSWER, 3, "operation 2 lasts 0 seconds"},
        {"3\n1 4\n7 2\n11 1\n", PUZZLED_WRONG_ANSWER, 4, "operation 3 starts after second 10"},
        {"impossible\n", PUZZLED_WRONG_ANSWER, 0, "a flight of 2 operations exists"},
        {"", PUZZLED_INVALID_INPUT, 1, "found the end of the answer, expected the number of"},
        {"3\n1 4\n7 2\n", PUZZLED_INVALID_INPUT, 4, "expected operation 3 of 3"},
        {"999999999999999\n1 4\n", PUZZLED_INVALID_INPUT, 3, "expected operation 2 of"},
        {"1\n1 4\n7 2\n", PUZZLED_INVALID_INPUT, 3, "found '7', expected no more operations"},
        {"2\n1 4\n-7 2\n", PUZZLED_INVALID_INPUT, 3, "found '-', expected an operation's two"},
        {"2\n1 4 7\n2\n", PUZZLED_INVALID_INPUT, 2, "found '7', expected only an operation's"},
        {"IMPOSSIBLE\n2\n1 4\n7 2\n", PUZZLED_INVALID_INPUT, 2, "nothing after IMPOSSIBLE"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        call_result result = CHECK(EXAMPLE, cases[i].answer);
        cr_expect(result.outcome == cases[i].outcome && result.line == cases[i].line &&
                      strstr(result.message, cases[i].message),
                  "%s: %s", cases[i].answer, result.message);
    }
}

Test(check, settles_a_claim_of_impossible_under_the_finish_in_force)
{
    const char *field = NINE("..\n") ".#\n";
    cr_assert_eq(CHECK(field, "Output:\nIMPOSSIBLE\n").outcome, PUZZLED_OK);
    cr_assert_eq(CHECK(field, "IMPOSSIBLE", .options = OPTIONS("finish", "any")).outcome,
                 PUZZLED_WRONG_ANSWER);
}

Test(check, asks_for_the_dialect_of_an_empty_field_only_if_it_matters)
{
    cr_assert_eq(CHECK(EMPTY_FIELD, "1\n1 2\n").outcome, PUZZLED_OK);
    cr_assert_eq(CHECK(EMPTY_FIELD, "1\n9 9\n").outcome, PUZZLED_WRONG_ANSWER);
    call_result result = CHECK(EMPTY_FIELD, "1\n1 1\n");
    cr_assert_eq(result.outcome, PUZZLED_INVALID_INPUT);
    cr_assert(strstr(result.message, "--format"));
    cr_assert_eq(CHECK(EMPTY_FIELD, "1\n1 1\n", .answer_format = "coci").outcome, PUZZLED_OK);
    cr_assert_eq(CHECK(EMPTY_FIELD, "1\n1 1\n", .format = "toggle").outcome, PUZZLED_WRONG_ANSWER);
}

Test(check, finds_the_fault_among_more_operations_than_columns)
{
    call_result result = CHECK(NINE("XX\n") "..\n", "5\n1 1\n1 1\n1 1\n1 1\n1 1\n");
    cr_assert_eq(result.outcome, PUZZLED_WRONG_ANSWER);
    cr_assert_eq(result.line, 3);
}
