/* Every way to write a board gives that board. Only one board is switched off by a given set of
 * presses, so replaying the answer on the intended one shows what was read. */
#include "jobs.h"
#include "oracle.h"

#define BOARD "000/110/010"
#define FLIP_3X3 "3x3:d074191345d1644c17058,190"

static call_result expect_board(call request, const char *rows)
{
    request.output_format = "grid";
    call_result result = run_job(request);
    cr_assert_eq(result.outcome, PUZZLED_OK, "%s: %s", request.puzzle, result.message);
    game played = game_of(rows);
    cr_assert(game_press_grid(&played, result.data) && game_is_won(&played), "%s is not read as %s",
              request.puzzle, rows);
    return result;
}

Test(input, the_example_gives_its_answer_byte_for_byte)
{
    call_result result = SOLVE(EXAMPLE);
    cr_assert_str_eq(result.data, EXAMPLE_ANSWER);
    cr_assert_str_eq(result.format, "codechef");
    cr_assert(result.steps == 5 && result.optimal && result.warning_count == 0);
    cr_assert_str_eq(call_detail("nullity"), "0");
}

Test(input, each_notation_is_recognised_without_a_warning)
{
    static const char *const forms[][2] = {
        {"codechef", "\xEF\xBB\xBF"
                     "1\r\n3\r\n000\r\n110\r\n010"},
        {"codechef", "\n 1 \n\n\t3\n\n000  \n\n110\t\n 010\n\n\n"},
        {"codechef", "1\n3\n0 0 0\n1 1 0\n0 1 0\n"},
        {"codechef", ",,,\r\n1,,,\r\n3,,,\r\n0,0,0,\r\n,,,\r\n1,1,0,\r\n0,1,0,\r\n,,,\r\n"},
        {"codechef", "1\r3\r000\r110\r010\r"},
        {"codechef", "\"1\",\"\"\n\"3\",\"\"\n\"000\",\"\"\n\"110\",\"\"\n\"010\",\"\"\n"},
        {"grid", "\"0\",\"0\",\"0\"\r\"1\",\"1\",\"0\"\r\"0\",\"1\",\"0\"\r"},
        {"grid", "\"3\" \"3\"\n\"0\" \"0\" \"0\"\n\"1\" \"1\" \"0\"\n\"0\" \"1\" \"0\"\n"},
        {"grid", "3;3;\n0;0;0\n1;1;0\n0;1;0\n"},
        {"grid", "000\n110\n010"},
        {"grid", "\n\n000\n110\n010\n\n"},
        {"grid", "3\n000\n\n110\n\n010\n"},
        {"grid", "3 3\n000\n110\n010\n"},
        {"grid", "3,3\n0,0,0\n1,1,0\n0,1,0\n"},
        {"grid", "0;0;0\r\n1;1;0\r\n0;1;0\r\n"},
        {"grid", "0\t0\t0\n1\t1\t0\n0\t1\t0\n"},
        {"grid", "0, 0, 0\n1, 1, 0\n0,  1, 0\n"},
        {"grid", "...\n**.\n.*.\n"},
        {"grid", "---\nxX-\n-x-\n"},
        {"grid", "___\n##_\n_#_\n"},
        {"grid", "...\nOO.\n.O.\n"},
        {"grid", ". . .\no o .\n. o .\n"},
        {"grid", "...\n11.\n.1.\n"},
        {"grid", "000/110/010"},
        {"grid", "000|110|010\n"},
        {"grid", "0 0 0 / 1 1 0 / 0 1 0"},
        {"grid", "3\n.../##./.#.\n"},
        {"grid", "[[0,0,0],[1,1,0],[0,1,0]]"},
        {"grid", "[\r\n  [0, 0, 0],\r\n  [\n 1,\n 1,\n 0\n],\n  [0, 1, 0]\n]\n"},
        {"grid", "[[0 0 0]\n [1 1 0]\n [0 1 0]]\n"},
        {"pbm", "P1\n3 3\n0 0 0\n1 1 0\n0 1 0\n"},
        {"pbm", "\xEF\xBB\xBFP1 # made by hand\r\n3\r\n# high:\r\n3 00011\r\n0010"},
        {"pbm", "P4 # spare bits are set\n3 3\n\x1F\xDF\x5F"},
        {"flip", FLIP_3X3},
        {"flip", " 3X3:D074191345D1644C17058,190 \r\n\r\n"},
    };
    for (EACH(form, forms)) {
        cr_assert_eq(expect_board((call){.puzzle = (*form)[1]}, BOARD).warning_count, 0);
        expect_board((call){.puzzle = (*form)[1], .format = (*form)[0]}, BOARD);
        cr_assert_str_eq(SOLVE((*form)[1]).format, (*form)[0]);
    }
}

Test(input, a_title_is_skipped_with_a_warning)
{
    static const char *const titled[] = {
        "Input: \n1 \n3 \n000 \n110 \n010 \n", "a,b,c\n0,0,0\n1,1,0\n0,1,0\n",
        "Toy level 1\n0 0 0\n1 1 0\n0 1 0\n",  "Level 7\n\n000\n110\n010\n",
        "3x3: level one\n000/110/010",         "Level 7\nP1 # a comment\n3 3\n000110010",
        ("Game ID\n" FLIP_3X3 "\n"),
    };
    for (EACH(puzzle, titled)) {
        call_result result = expect_board((call){.puzzle = *puzzle}, BOARD);
        cr_assert(result.warning_count == 1 && strstr(result.first_warning, "skipped the title"));
    }
}

Test(input, the_option_on_names_any_lit_symbol)
{
    static const char *const forms[][2] = {
        {".", "###\n..#\n#.#\n"}, {"0", "111/001/101"},     {"0", "1\n3\n111\n001\n101\n"},
        {"X", "OOO/xxO/OXO"},     {"■", "□□□\n■■□\n□■□\n"}, {"💡", "[[a,a,a],[💡,💡,a],[a,💡,a]]"},
    };
    for (EACH(form, forms))
        expect_board((call){.puzzle = (*form)[1], OPTIONS("on", (*form)[0])}, BOARD);
    expect_board((call){.puzzle = "##/##", OPTIONS("on", "#")}, "11/11");
    expect_board((call){.puzzle = "##/##", OPTIONS("on", ".")}, "00/00");
}

/* Symbols are learned as they appear, so this takes them in every order: all 2 x 2 boards. */
static void expect_every_board_spelled(char off, char lit, const char *const *options)
{
    for (int lights = 1; lights < 15; lights++) {
        char rows[] = "??\n??\n", spelled[] = "??\n??\n";
        for (int cell = 0; cell < 4; cell++) {
            rows[cell + cell / 2] = lights >> cell & 1 ? '1' : '0';
            spelled[cell + cell / 2] = (char)(lights >> cell & 1 ? lit : off);
        }
        expect_board((call){.puzzle = spelled, .options = options}, rows);
    }
}

Test(input, any_pair_of_symbols_is_read_whichever_comes_first)
{
    static const char *const named[] = {"0", "1", ".", "*", "x", "a"};
    for (EACH(lit, named))
        for (EACH(off, named))
            if (off != lit)
                expect_every_board_spelled(**off, **lit, (const char *const[]){"on", *lit, NULL});
    for (const char *off = ".-_"; *off; off++)
        for (const char *lit = "1*xX#Oo"; *lit; lit++)
            expect_every_board_spelled(*off, *lit, NULL);
}

Test(input, one_symbol_alone_has_its_usual_meaning)
{
    expect_board((call){.puzzle = "**\n**\n"}, "11/11");
    expect_board((call){.puzzle = "..\n..\n"}, "00/00");
    expect_board((call){.puzzle = "###\n###\n##.\n"}, "111/111/110");
}

Test(input, a_row_of_three_named_letters_is_no_title)
{
    call_result result = SOLVE("abc\nbbb\n", OPTIONS("on", "a", "hole", "c", "press", "1"));
    cr_assert_str_eq(result.data, "100\n000\n");
}

Test(input, a_text_with_two_readings_is_refused_with_both)
{
    expect(SOLVE("1\n1\n1\n"), PUZZLED_INVALID_INPUT,
           "a count of boards (--format codechef), or the board's first row (-o header=false)");
    expect(SOLVE("1\n1\n"), PUZZLED_INVALID_INPUT, "-o header=true");
    expect(SOLVE("2 2\n0 1\n1 0", OPTIONS("states", "3")), PUZZLED_INVALID_INPUT, "-o header=true");

    const call settled[] = {
        {.puzzle = "1\n1\n1\n", .format = "grid"},
        {.puzzle = "1\n1\n1\n", OPTIONS("header", "false")},
        {.puzzle = "3 1\n1\n1\n1\n"},
    };
    for (EACH(request, settled))
        cr_assert_eq(expect_board(*request, "1/1/1").warning_count, 0);
    cr_assert_eq(
        expect_board((call){.puzzle = "1\n1", OPTIONS("header", "true")}, "1").warning_count, 0);
    cr_assert_eq(expect_board((call){.puzzle = "1\n1\n1", .format = "codechef"}, "1").warning_count,
                 0);
}

Test(input, a_row_that_looks_like_a_size_is_a_row)
{
    expect_board((call){.puzzle = "10\n11\n"}, "10/11");
    expect_board((call){.puzzle = "1 1\n1 0\n"}, "11/10");
}

Test(input, a_flip_id_gives_its_width_first_and_a_pattern_for_each_press)
{
    /* On a 2 x 1 board, the first cell toggles both and the second only itself. */
    cr_assert_str_eq(SOLVE("2x1:d,8").data, "11\n");
    cr_assert_str_eq(SOLVE("1x2:d,4").data, "0\n1\n");
}

Test(input, wide_rows_are_read_alike_in_every_layout)
{
    static const char *const gaps[] = {",", " ", ", ", "\t", " | "};
    static char spaced[MAX_TEXT];
    rng random = {1};
    for (int columns = 2; columns <= 140; columns++) {
        game made = game_classic(&random, 4, columns);
        const char *rows = strchr(game_text(&made), '\n') + 1;
        expect_board((call){.puzzle = rows}, rows);
        char *at = spaced;
        for (const char *cell = rows; *cell; cell++) {
            *at++ = (char)(*cell == '\n' ? '\n' : ".*"[*cell - '0']);
            if (*cell != '\n' && cell[1] != '\n')
                at = stpcpy(at, gaps[columns % 5]);
        }
        *at = '\0';
        expect_board((call){.puzzle = spaced}, rows);
    }
}
