#include "jobs.h"
#include "oracle.h"

#define THREE_BOARDS "3\n3\n000\n110\n010\n5\n" UNSOLVABLE_ROWS "1\n1\n"

static size_t count(const char *text, const char *part)
{
    size_t found = 0;
    for (; (text = strstr(text, part)); text++)
        found++;
    return found;
}

Test(output, an_unsolvable_board_does_not_stop_the_others)
{
    call_result result = SOLVE(THREE_BOARDS);
    expect(result, PUZZLED_UNSOLVABLE, "board 2 of 3 has no solution");
    cr_assert_str_eq(result.data, EXAMPLE_ANSWER "IMPOSSIBLE\n1\n1 1\n");
    cr_assert(result.steps == 6 && !result.optimal && !call_detail("nullity"));
    cr_assert_str_eq(SOLVE(THREE_BOARDS, .output_format = "grid").data,
                     "100\n110\n011\n\nIMPOSSIBLE\n\n1\n");
}

Test(output, check_reads_several_boards_back_in_each_format)
{
    static const char *const formats[] = {"codechef", "grid", "flip", "proto"};
    for (EACH(format, formats)) {
        call_result solved = SOLVE(THREE_BOARDS, .output_format = *format);
        char *answer = keep(solved);
        call_result checked = CHECK(THREE_BOARDS, .answer = answer, solved.size, *format);
        expect(checked, PUZZLED_OK, "");
        cr_assert_eq(checked.steps, 6);
        free(answer);
    }
}

Test(output, pbm_is_one_board_of_two_states_or_nothing)
{
    cr_assert_str_eq(SOLVE(EXAMPLE, .output_format = "pbm").data, "P4\n3 3\n\x80\xC0\x60");
    call_result result = SOLVE(UNSOLVABLE_ROWS, .output_format = "pbm");
    cr_assert(result.outcome == PUZZLED_UNSOLVABLE && result.size == 0);
    cr_assert_str_eq(call_detail("nullity"), "2");
    expect(SOLVE(THREE_BOARDS, .output_format = "pbm"), PUZZLED_UNSUPPORTED, "one board");
    expect(SOLVE("012", .output_format = "pbm", OPTIONS("states", "3")), PUZZLED_UNSUPPORTED,
           "two states");
}

Test(output, a_deadline_leaves_every_board_with_an_answer)
{
    static char puzzle[MAX_TEXT];
    char *at = stpcpy(puzzle, "3\n");
    for (int line = 0; line < 3 * 80; line++)
        at = stpcpy(line % 80 ? (char *)memset(at, '1', 79) + 79 : stpcpy(at, "79"), "\n");
    call_result result = SOLVE(puzzle, OPTIONS("goal", "fewest"), .timeout_ms = 50);
    cr_assert(result.outcome == PUZZLED_OK && result.stopped_early && !result.optimal);
    char *answer = keep(result);
    expect(CHECK(puzzle, .answer = answer), PUZZLED_OK, "");
    free(answer);
}

Test(output, art_shows_the_presses_on_the_board)
{
    cr_assert_str_eq(SOLVE(EXAMPLE, .output_format = "art").data,
                     "     1  2  3\n"
                     "   ┌─────────┐\n"
                     " 1 │[·] ·  · │\n"
                     " 2 │[●][●] · │\n"
                     " 3 │ · [●][·]│\n"
                     "   └─────────┘\n"
                     "   3 × 3: 5 presses, the fewest\n"
                     "   ● lit  [ ] press\n");
    call_result result = SOLVE("1#0", .output_format = "art", OPTIONS("states", "3", "hole", "#"));
    cr_assert(strstr(result.data, "│ 1+2     0  │"));
    result = SOLVE("10", .output_format = "art");
    cr_assert(strstr(result.data, "│(●)(·)│") && strstr(result.data, "no solution"));
}

Test(output, svg_has_a_shape_for_each_light_and_press)
{
    const char *picture = SOLVE(EXAMPLE, .output_format = "svg").data;
    /* The legend has one more of each. */
    cr_assert_eq(count(picture, "#ffb938"), 3 + 1);
    cr_assert_eq(count(picture, "#4fd1e8"), 5 + 1);
    picture = SOLVE(THREE_BOARDS, .output_format = "svg").data;
    cr_assert(count(picture, "<svg") == 1 && strstr(picture, "Board 2, 5 × 5: no solution"));
}

Test(output, a_puzzle_too_large_to_draw_is_refused_with_advice)
{
    char puzzle[128] = "21\n";
    for (char *at = puzzle + 3; at < puzzle + 3 + 21 * 4;)
        at = stpcpy(at, "1\n1\n");
    expect(SOLVE(puzzle, .output_format = "art"), PUZZLED_TOO_LARGE, "at most 20");
    memset(puzzle, '0', sizeof puzzle);
    expect(SOLVE(puzzle, 99, .output_format = "svg"), PUZZLED_OK, "");
    expect(SOLVE(puzzle, 100, .output_format = "svg"), PUZZLED_TOO_LARGE, "--to pbm");
}
