/* What a game or a judge asks for: a difficulty, the fewest presses, and places as numbers. */
#include <stdio.h>

#include "jobs.h"
#include "oracle.h"

/* Tries every first row, which forces all other presses. */
static int fewest_by_chasing(const game *start)
{
    int fewest = -1;
    for (unsigned first = 0; first < 1U << start->columns; first++) {
        game played = *start;
        int steps = 0;
        for (int cell = 0; cell < start->rows * start->columns; cell++) {
            if (cell < start->columns ? first >> cell & 1
                                      : played.cells[cell - start->columns] != 0)
                steps += game_press(&played, cell / start->columns + 1, cell % start->columns + 1);
        }
        if (game_is_won(&played) && (fewest < 0 || steps < fewest))
            fewest = steps;
    }
    return fewest;
}

static void expect_exact_steps(const char *size, int most)
{
    for (int steps = 0; steps <= most; steps++) {
        for (uint64_t seed = 0; seed < 5; seed++) {
            char wanted[16];
            sprintf(wanted, "%d", steps);
            call_result result = GENERATE(.seed = seed, OPTIONS("size", size, "steps", wanted));
            cr_assert(result.outcome == PUZZLED_OK && result.steps == (uint64_t)steps &&
                          result.optimal,
                      "%d steps: %s", steps, result.message);
            game made = game_of(result.data);
            cr_assert_eq(fewest_by_chasing(&made), steps);
        }
    }
}

Test(games, steps_gives_a_board_whose_minimum_is_exactly_that)
{
    expect_exact_steps("4", 7);
    expect_exact_steps("5", 15);
    expect_exact_steps("7", 20);
}

Test(games, steps_holds_under_other_rules)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        call_result result = GENERATE(.seed = seed, .output_format = "json",
                                      OPTIONS("rows", "2", "columns", "3", "states", "4", "steps",
                                              "5", "wrap", "true", "target", "012/301"));
        char *puzzle = keep(result);
        cr_assert_eq(SOLVE(puzzle, OPTIONS("goal", "fewest")).steps, 5, "%s", puzzle);
        free(puzzle);
    }
}

Test(games, steps_that_no_board_needs_are_given_up_on)
{
    expect(GENERATE(OPTIONS("steps", "16")), PUZZLED_GAVE_UP, "found no board");
    expect(GENERATE(OPTIONS("steps", "26")), PUZZLED_GAVE_UP, "only 25");
    expect(GENERATE(OPTIONS("steps", "-1")), PUZZLED_INVALID_INPUT, "option steps");
}

Test(games, generate_refuses_a_bad_number_of_threads)
{
    expect(GENERATE(OPTIONS("threads", "0")), PUZZLED_INVALID_INPUT, "option threads");
}

Test(games, any_generated_board_comes_with_its_minimum)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        call_result result = GENERATE(.seed = seed);
        game made = game_of(result.data);
        cr_assert(result.optimal && result.steps == (uint64_t)fewest_by_chasing(&made));
    }
}

Test(games, require_fewest_rejects_a_right_answer_that_is_longer)
{
    const char *one_press = "11000/10000/00000/00000/00000";
    const char *with_quiet_pattern = "00101/10101/00000/10101/10101";
    expect(CHECK(one_press, .answer = with_quiet_pattern, OPTIONS("goal", "fewest")), PUZZLED_OK,
           "");
    expect(CHECK(one_press, .answer = with_quiet_pattern, OPTIONS("require", "fewest")),
           PUZZLED_WRONG_ANSWER, "11 presses, but 1 is the fewest");
    cr_assert_str_eq(call_detail("fewest"), "1");
    expect(CHECK("1\n1\n1\n", .format = "codechef", .answer = "3\n1 1\n1 1\n1 1\n",
                 OPTIONS("require", "fewest")),
           PUZZLED_WRONG_ANSWER, "3 presses");
    cr_assert(CHECK(EXAMPLE, .answer = EXAMPLE_ANSWER, OPTIONS("require", "fewest")).optimal);
    expect(CHECK(UNSOLVABLE_ROWS, .answer = "IMPOSSIBLE", OPTIONS("require", "fewest")), PUZZLED_OK,
           "");
}

/* Side 123 has too many solutions for a proof, and the search finds none lighter than these pairs.
 */
Test(games, require_fewest_says_what_is_known_at_a_deadline)
{
    enum { SIDE = 123, LINE = SIDE + 1 };
    static char puzzle[SIDE * LINE + 1], answer[SIDE * LINE + 1];
    for (int i = 0; i < SIDE * LINE; i++)
        puzzle[i] = answer[i] = i % LINE == SIDE ? '\n' : '0';
    for (int row = 1; row < SIDE - 1; row += 3) {
        for (int column = 1; column < SIDE - 2; column += 4) {
            int at = row * LINE + column;
            answer[at] = answer[at + 1] = puzzle[at - 1] = puzzle[at + 2] = '1';
            memset(&puzzle[at - LINE], '1', 2);
            memset(&puzzle[at + LINE], '1', 2);
        }
    }
    expect(CHECK(puzzle, .answer = answer, OPTIONS("require", "fewest"), .timeout_ms = 1),
           PUZZLED_STOPPED, "2460 presses solve the board, but are not yet proven the fewest");
}

Test(games, check_refuses_the_bad_values_that_solve_does)
{
    static const char *const names[] = {"goal", "require", "size", "target", "header"};
    for (EACH(name, names))
        expect(CHECK(EXAMPLE, .answer = EXAMPLE_ANSWER, OPTIONS(*name, "best")),
               PUZZLED_INVALID_INPUT, *name);
}

static const char *failure_place(call_result result)
{
    static const char *const keys[] = {"board", "press", "row", "column", "light"};
    static char place[100];
    char *at = place;
    cr_assert_eq(result.outcome, PUZZLED_WRONG_ANSWER, "%s", result.message);
    for (EACH(key, keys))
        at += sprintf(at, "%s ", call_detail(*key) ? call_detail(*key) : "-");
    return place;
}

Test(games, a_failure_gives_its_place_as_details)
{
    cr_assert_str_eq(failure_place(CHECK(EXAMPLE, .answer = "4\n1 1\n2 1\n2 2\n3 2\n")),
                     "1 - 2 3 - ");
    cr_assert_str_eq(failure_place(CHECK("2\n1\n0\n1\n1\n", .answer = "0\n2\n1 1\n4 5\n")),
                     "2 2 4 5 - ");
    cr_assert_str_eq(failure_place(CHECK("0#", .answer = "01", OPTIONS("hole", "#"))),
                     "1 - 1 2 - ");
    cr_assert_str_eq(
        failure_place(CHECK("{\"board\": [[0, 0], [1, 0]], \"buttons\": [[3]]}", .answer = "0")),
        "1 - 2 1 3 ");
}

Test(games, taps_may_come_in_any_order_and_with_repeats_and_counts_wrap_round)
{
    const char *taps = "{\"taps\": [[3, 3], [1, 3], [3, 2], [2, 2], [1, 3], [2, 1], [1, 1]]}";
    cr_assert_eq(CHECK(EXAMPLE, .answer = taps).steps, 7);
    expect(CHECK(EXAMPLE, .answer = taps), PUZZLED_OK, "");
    expect(CHECK(EXAMPLE, .answer = taps, OPTIONS("require", "fewest")), PUZZLED_WRONG_ANSWER,
           "7 presses");
    expect(CHECK(EXAMPLE, .answer = "{\"taps\": []}"), PUZZLED_WRONG_ANSWER, "leave the light");
    expect(CHECK(EXAMPLE, .answer = "{\"taps\": [[1, 1], [0, 2]]}"), PUZZLED_WRONG_ANSWER,
           "taps[1]: press 2");
    cr_assert_str_eq(call_detail("press"), "2");
    expect(CHECK(EXAMPLE, .answer = "{\"taps\": [1, 1]}"), PUZZLED_INVALID_INPUT, "[row, column]");
    expect(CHECK(EXAMPLE, .answer = "{\"taps\": [], \"presses\": [0]}"), PUZZLED_INVALID_INPUT,
           "either");
    const char *wired = "{\"board\": [1, 1, 0], \"buttons\": [[1, 2], [3]]}";
    expect(CHECK(wired, .answer = "{\"taps\": [2, 1, 2]}"), PUZZLED_OK, "");
    expect(CHECK(wired, .answer = "{\"taps\": [3]}"), PUZZLED_WRONG_ANSWER, "none of the buttons");

    call_result result =
        CHECK(EXAMPLE, .answer = "{\"presses\": [[3, 2, 0], \"114\", [0, 1, 301]]}");
    cr_assert(result.outcome == PUZZLED_OK && result.steps == 313);
    expect(CHECK("1", .answer = "{\"presses\": [5]}", OPTIONS("states", "3")), PUZZLED_OK, "");
    expect(CHECK("1", .answer = "{\"presses\": [4]}", OPTIONS("states", "3")), PUZZLED_WRONG_ANSWER,
           "");
}

Test(games, a_list_has_a_line_for_each_press_and_an_empty_one_between_boards)
{
    static const char *const lists[][2] = {
        {EXAMPLE, "1 1\n2 1\n2 2\n3 2\n3 3\n"},
        {"00/00", ""},
        {"2\n00\n00\n5\n" UNSOLVABLE_ROWS "2\n11\n10\n2\n00\n00\n", "\nIMPOSSIBLE\n\n1 1\n\n"},
    };
    for (EACH(each, lists)) {
        cr_assert_str_eq(SOLVE((*each)[0], .output_format = "list").data, (*each)[1]);
        expect(CHECK((*each)[0], .answer = (*each)[1], .answer_format = "list"), PUZZLED_OK, "");
    }
    expect(CHECK("11/10", .answer = "row,column\r\n2,2\r\n\r\n1,1\r\n2,2", .answer_format = "list"),
           PUZZLED_OK, "");
    expect(CHECK("11/10", .answer = "2 z\n1 1\n", .answer_format = "list"), PUZZLED_INVALID_INPUT,
           "line 1, column 3");
    expect(CHECK("11/10", .answer = "1 3\n", .answer_format = "list"), PUZZLED_WRONG_ANSWER,
           "outside");
    expect(SOLVE("1 1\n", .format = "list"), PUZZLED_UNSUPPORTED, "no board");
}

Test(games, a_range_of_steps_gives_each_minimum_in_it_and_no_other)
{
    unsigned seen = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        call_result made = GENERATE(.seed = seed, OPTIONS("steps", "5-8"));
        char *puzzle = keep(made);
        cr_assert_eq(SOLVE(puzzle, OPTIONS("goal", "fewest")).steps, made.steps);
        seen |= 1U << made.steps;
        free(puzzle);
    }
    cr_assert_eq(seen, 0xF << 5);
    /* No board of 5 x 5 needs more than 15. */
    call_result made = GENERATE(OPTIONS("steps", "14-99"));
    cr_assert(made.outcome == PUZZLED_OK && made.steps >= 14 && made.steps <= 15);
    expect(GENERATE(OPTIONS("steps", "8-5")), PUZZLED_INVALID_INPUT, "such as 5-8");
}
