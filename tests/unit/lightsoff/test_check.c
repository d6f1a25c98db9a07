#include <stdio.h>

#include "jobs.h"
#include "oracle.h"

typedef struct {
    int count;
    struct {
        int row, column;
    } at[MAX_CELLS];
} steps;

static steps steps_of(const char *answer)
{
    char *next;
    steps list = {(int)strtol(answer, &next, 10)};
    for (int i = 0; i < list.count; i++) {
        list.at[i].row = (int)strtol(next, &next, 10);
        list.at[i].column = (int)strtol(next, &next, 10);
    }
    return list;
}

/* Drops, adds or moves a step. A new place may be just outside the board. */
static void tamper(steps *list, const game *played, rng *random)
{
    uint32_t kind = list->count ? rng_below(random, 3) : 1;
    int chosen = kind == 1 ? list->count++ : (int)rng_below(random, list->count);
    if (kind == 0) {
        list->at[chosen] = list->at[--list->count];
        return;
    }
    bool stray = rng_below(random, 8) == 0;
    list->at[chosen].row = (int)rng_below(random, played->rows + 2 * stray) + !stray;
    list->at[chosen].column = (int)rng_below(random, played->columns + 2 * stray) + !stray;
}

/* Returns the verdict that check and the oracle agree on. */
static bool compare(const game *start, const steps *list)
{
    static char answer[MAX_TEXT];
    game played = *start;
    bool right = true;
    char *at = answer + sprintf(answer, "%d\n", list->count);
    for (int i = 0; i < list->count; i++) {
        right &= game_press(&played, list->at[i].row, list->at[i].column);
        at += sprintf(at, "%d %d\n", list->at[i].row, list->at[i].column);
    }
    right &= game_is_won(&played);
    call_result result = CHECK(game_text(start), .answer = answer, .answer_format = "codechef",
                               .options = game_options(start, "any"));
    cr_assert_eq(result.outcome, right ? PUZZLED_OK : PUZZLED_WRONG_ANSWER, "%s%s%s",
                 game_text(start), answer, result.message);
    return right;
}

static void compare_tampered(const game *start, rng *random, int verdicts[2])
{
    call_result result =
        SOLVE(game_text(start), .output_format = "codechef", .options = game_options(start, "any"));
    if (result.outcome == PUZZLED_UNSOLVABLE)
        return;
    const steps solved = steps_of(result.data);
    cr_assert(compare(start, &solved));
    for (int trial = 0; trial < 6; trial++) {
        steps list = solved;
        for (int changes = 0; changes <= trial % 2; changes++)
            tamper(&list, start, random);
        verdicts[compare(start, &list)]++;
    }
}

Test(check, it_agrees_with_an_independent_replay_on_plain_boards)
{
    rng random = {2};
    int verdicts[2] = {0};
    for (int columns = 1; columns <= 135; columns++) {
        for (int rows = 1; rows <= (columns < 8 ? 7 : 3); rows++) {
            game start = game_classic(&random, rows, columns);
            start.target = rows == 2;
            compare_tampered(&start, &random, verdicts);
        }
    }
    cr_assert(verdicts[false] > 1000 && verdicts[true] > 5);
}

Test(check, it_agrees_with_an_independent_replay_on_variants)
{
    rng random = {3};
    int verdicts[2] = {0};
    for (int trial = 0; trial < 900; trial++) {
        game start = game_variant(&random, 2 + trial % 9, 20);
        compare_tampered(&start, &random, verdicts);
    }
    cr_assert(verdicts[false] > 1000 && verdicts[true] > 20);
}

Test(check, an_answer_may_have_any_order_and_repeats)
{
    call_result result =
        CHECK(EXAMPLE, .answer = "Output:\r\n7,\r\n3 3\n1,3\n3 2\n2 2\n\n1 3\n2 1\n1 1");
    expect(result, PUZZLED_OK, "");
    cr_assert_eq(result.steps, 7);
}

Test(check, it_names_the_first_thing_that_goes_wrong)
{
    expect(CHECK(EXAMPLE, .answer = "3\n1 1\n4 1\n0 0\n"), PUZZLED_WRONG_ANSWER,
           "answer line 3, column 1: press 2 of board 1, at row 4, column 1, is outside");
    expect(CHECK(EXAMPLE, .answer = "1\n4294967297 1\n"), PUZZLED_WRONG_ANSWER, "outside");
    expect(CHECK(EXAMPLE, .answer = "4\n1 1\n2 1\n2 2\n3 2\n"), PUZZLED_WRONG_ANSWER,
           "leave the light at row 2, column 3 on");
    expect(CHECK("2\n1\n0\n1\n1\n", .answer = "0\n0\n"), PUZZLED_WRONG_ANSWER, "board 2: ");
    expect(CHECK("01", .answer = "00", OPTIONS("target", "on")), PUZZLED_WRONG_ANSWER,
           "column 1 off");
    expect(CHECK("02", .answer = "00", OPTIONS("states", "3")), PUZZLED_WRONG_ANSWER,
           "state 2, not 0");
    expect(CHECK("0#", .answer = "01", OPTIONS("hole", "#")), PUZZLED_WRONG_ANSWER, "on a hole");
    expect(CHECK("00/00", .answer = "000/000"), PUZZLED_WRONG_ANSWER, "the answer is 2 x 3");
}

Test(check, an_answer_that_cannot_be_read_is_invalid)
{
    static const char *const answers[][2] = {
        {"", "line 1, column 1: found the end of the answer"},
        {"5\n1 1\n2 1\n2 2\n3 2\n",
         "line 6, column 1: found the end of the answer, expected press 5"},
        {"4\n1 1\n2 1\n2 2\n3 2\n3 3\n", "line 6, column 1: found '3', expected nothing after"},
        {"1\n1 x\n", "line 2, column 3: found 'x'"},
        {"99999999999999999999\n", "expected press 1"},
    };
    for (EACH(answer, answers))
        expect(CHECK(EXAMPLE, .answer = (*answer)[0]), PUZZLED_INVALID_INPUT, (*answer)[1]);
    expect(CHECK("00/00", .answer = "00\n02\n"), PUZZLED_INVALID_INPUT, "answer line 2, column 2");
    expect(CHECK("00/00", .answer = "##\n##\n"), PUZZLED_INVALID_INPUT, "expected 0 or 1");
}

Test(check, a_claim_of_impossible_is_settled_by_solving)
{
    expect(CHECK(UNSOLVABLE_ROWS, .answer = "IMPOSSIBLE\n"), PUZZLED_OK, "");
    expect(CHECK(UNSOLVABLE_ROWS, .answer = "", .answer_format = "pbm"), PUZZLED_OK, "");
    expect(CHECK("10", .answer = "impossible", OPTIONS("states", "3")), PUZZLED_OK, "");
    expect(CHECK(EXAMPLE, .answer = "IMPOSSIBLE\n"), PUZZLED_WRONG_ANSWER, "there is one");
    expect(CHECK("P1 1 1 1", .answer = ""), PUZZLED_WRONG_ANSWER, "there is one");
}

Test(check, a_grid_answer_may_be_in_any_notation)
{
    static const char *const answers[] = {"100\n110\n011\n", "3 3\nx..\nxx.\n.xx", "100/110/011",
                                          "[[1,0,0],[1,1,0],[0,1,1]]"};
    for (EACH(answer, answers))
        expect(CHECK("000/110/010", .answer = *answer), PUZZLED_OK, "");
    expect(CHECK(EXAMPLE, .answer = "P4 3 3\n\x9F\xDF\x7F", .answer_format = "pbm"), PUZZLED_OK,
           "");
}

Test(check, the_first_row_of_a_single_column_is_not_taken_for_a_size)
{
    expect(CHECK("0/0", .answer = "1\n1\n"), PUZZLED_OK, "");
    expect(CHECK("1", .answer = "1\n1\n"), PUZZLED_OK, "");
}
