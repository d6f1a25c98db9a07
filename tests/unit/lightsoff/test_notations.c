/* Boards as people have them. With press=1 a press changes only its own cell, so the answer is the
 * board as it was read. */
#include <stdio.h>

#include "../common/notations.h"
#include "jobs.h"

#define FLIP_3X3 "d074191345d1644c17058,190"
#define SAVED_GAME                                                                                 \
    "SAVEFILE:41:Simon Tatham's Portable Puzzle Collection\nVERSION :1:1\nGAME    :4:Flip\n"       \
    "PARAMS  :4:3x3c\nCPARAMS :4:3x3c\nDESC    :25:" FLIP_3X3 "\n"

static void expect_answer(call request, const char *answer, size_t warnings)
{
    call_result result = run_job(request);
    cr_expect(strcmp(result.data, answer) == 0 && result.warning_count == warnings,
              "%s\ngave %s%s%s", request.puzzle, result.data, result.message, result.first_warning);
    request.kind = CALL_CHECK;
    request.answer = answer;
    request.answer_format = request.output_format;
    request.output_format = NULL;
    cr_expect_eq(run_job(request).outcome, PUZZLED_OK, "%s", request.puzzle);
}

static void expect_refusal(call request, unsigned line, const char *words)
{
    for (request.kind = CALL_SOLVE; request.kind <= CALL_CHECK; request.kind++) {
        request.answer = request.kind == CALL_CHECK ? "0" : NULL;
        call_result result = run_job(request);
        cr_expect(result.outcome == PUZZLED_INVALID_INPUT && result.line == line &&
                      strstr(result.message, words),
                  "%s\ngave %s%s", request.puzzle, result.data, result.message);
    }
}

Test(notations, what_people_paste_is_read_as_a_puzzle_and_as_an_answer)
{
    static const char *const forms[] = {
        "11/10/",
        "xx|x-|",
        "array([[1, 1],\n [1, 0]])",
        "[[1. 1.]\n [1. 0.]]",
        ("1.000000000000000000e+00 1.000000000000000000e+00\n"
         "1.000000000000000000e+00 0.000000000000000000e+00\n"),
        "[[True, True], [True, False]]",
        "[\"11\", \"10\"]",
        "[[1,1],[1,0],]",
        "board = [[1,1],[1,0]];",
        "[1 1; 1 0]",
        "A =\n\n  1  1\n  1  0",
        "{{1,1},{1,0}}",
        "{\"11\", \"10\"}",
        "```\n11\n10\n```\n",
        "| 1 | 1 |\n|---|---|\n| 1 | 0 |\n",
        "|1|1|\n|-|-|\n|1|0|",
        "1\u00A01\n1\u00A00\u00A0\n",
    };
    for (EACH(form, forms)) {
        expect_answer((call){.puzzle = *form}, "10\n00\n", 0);
        expect(CHECK("11/10", .answer = *form, OPTIONS("press", "1")), PUZZLED_OK, "");
    }
    expect_answer((call){.puzzle = "1,1,\n1,0,\n,,"}, "10\n00\n", 1);
    expect_answer((call){.puzzle = "1E+00,1\n\n1,0.0"}, "10\n00\n", 1);
    expect_refusal((call){.puzzle = "1,1,0,0\n1,0,0,0\n\n1,1,0,0\n1,0,0,0"}, 4, "two boards");
    expect_answer((call){.puzzle = "Level,,\n1,1,\n1,0,\n,,"}, "10\n00\n", 2);
    expect_answer((call){.puzzle = "| A | B |\n|--|--|\n| 1 | 1 |\n| 1 | 0 |"}, "10\n00\n", 1);
    expect_answer((call){.puzzle = "☀️☀\n☀️☁️", OPTIONS("on", "☀️")}, "10\n00\n",
                  0);
    expect_answer((call){.puzzle = "((\n()", OPTIONS("on", "(")}, "10\n00\n", 0);
}

Test(notations, what_could_be_cells_is_never_dropped_as_a_title)
{
    expect_answer((call){.puzzle = "Input: 111\n111\n111", OPTIONS("size", "3")}, "101\n010\n101\n",
                  0);
    static const char *const spoiled[] = {
        "0 0 0  # top\n1 1 0\n0 1 0",     "#REF!,x,.\nx,x,x\nx,x,x",
        "#REF!,#REF!,1\n0,1,0\n0,1,0",    "Row 1: 111\nRow 2: 101\nRow 3: 111",
        "Level 1: 11/10\nLevel 2: 1?/01", "True Flase\nTrue True"};
    for (EACH(puzzle, spoiled))
        expect_refusal((call){.puzzle = *puzzle}, *puzzle == spoiled[4] ? 2 : 1, "");
    static const char *const doubtful[] = {"Level: 10\n11\n10\n01", "Start 10\n11\n10\n11",
                                           "Start: 01\n11\n10\n11", "test 1 0\n0 1 0",
                                           "- error -\n- * -",      "--error--\n--*--",
                                           "Input: 11x1\n0100",     "Puzzle: 10 # top\n11\n10\n11",
                                           "0 1 test 0\n1 1 1 1",   "Level 1: x.\nx.x"};
    for (EACH(puzzle, doubtful))
        expect_refusal((call){.puzzle = *puzzle}, 1, " a title");
    expect_refusal((call){.puzzle = "Input: 1x1\n111", OPTIONS("hole", "x")}, 1, " a title");
    expect(CHECK("000/110/010", .answer = spoiled[2]), PUZZLED_INVALID_INPUT, "answer line 1");
}

Test(notations, a_title_may_hold_numbers_and_symbols_that_make_no_row)
{
    static const char *const titles[] = {
        "Level 10",  "Level: 10", "Hint: none",   "Grid: 3x3", "Level: 1",  "### Level 1", "x,y,z",
        "Moves: 12", "Case #10:", "level_10.txt", "[Level 1]", "Seed 2011", "Size: [3, 3]"};
    char puzzle[100];
    for (EACH(title, titles)) {
        sprintf(puzzle, "%s\n000\n110\n010\n", *title);
        expect_answer((call){.puzzle = puzzle}, "100\n110\n011\n", 1);
    }
    expect_answer((call){.puzzle = "Level 101\n3\n000\n110\n010\n"}, "100\n110\n011\n", 1);
}

static void expect_board(call request, const char *rows, size_t warnings)
{
    const char *options[] = {"press", "1", request.options ? request.options[0] : NULL,
                             request.options ? request.options[1] : NULL, NULL};
    request.options = options;
    expect_answer(request, rows, warnings);
}

Test(notations, a_title_with_a_rows_worth_of_cells_needs_a_square_or_a_size)
{
    static const char *const square[] = {"Level: 101", "Level: 001", "Puzzle = 110",
                                         "Par: 10/10", "Level 101",  "Board 1 of 100",
                                         "Test,001,"};
    static const char *const any[] = {"Level 11", "Case #10", "Board 2 of 30", "-- Level --"};
    char puzzle[100];
    for (EACH(title, square)) {
        sprintf(puzzle, "%s\n000\n110\n010\n", *title);
        expect_board((call){.puzzle = puzzle}, "000\n110\n010\n", 1);
    }
    for (EACH(title, any)) {
        sprintf(puzzle, "%s\n000\n110\n", *title);
        cr_expect_str_eq(SOLVE(puzzle, OPTIONS("press", "1")).data, "000\n110\n", "%s", *title);
    }
    expect_board((call){.puzzle = "### Level ###\n#.#", OPTIONS("rows", "1")}, "101\n", 1);
    expect_board((call){.puzzle = "Size: 2 2\n0 2\n2 0", OPTIONS("states", "4")}, "02\n20\n", 1);
    expect_board((call){.puzzle = "Grid 2 x 2\n0 2\n2 0", OPTIONS("states", "4")}, "02\n20\n", 1);
    expect_board((call){.puzzle = "Puzzle: 010\n111\n010", OPTIONS("size", "3")}, "010\n111\n010\n",
                 0);
    expect_board((call){.puzzle = "start = 101"}, "101\n", 0);
}

Test(notations, an_off_symbol_may_look_like_a_fence_a_label_or_a_name)
{
    expect_board((call){.puzzle = "~~~\nWWW\n~~~", OPTIONS("on", "W")}, "000\n111\n000\n", 0);
    expect_board((call){.puzzle = "W:\nWW", OPTIONS("on", "W")}, "10\n11\n", 0);
    expect_board((call){.puzzle = "Level\nBB|BW", OPTIONS("on", "W")}, "00\n01\n", 1);
    expect_board((call){.puzzle = "```\nWB\nWW\n```", OPTIONS("on", "W")}, "10\n11\n", 0);
}

Test(notations, uneven_tabs_are_empty_cells_only_where_a_spreadsheet_could_have_written_them)
{
    expect_board((call){.puzzle = "1\t1\n\t1\t0"}, "11\n10\n", 1);
    expect_board((call){.puzzle = "1\t\t1\n1\t0"}, "11\n10\n", 1);
    expect_refusal((call){.puzzle = "\t1\t0\n1\t\t0\n0\t1\t"}, 2, "a cell is empty");
    expect_board((call){.puzzle = "1\t\t1\n1\t \t0"}, "11\n10\n", 1);
    expect_board((call){.puzzle = "1\t \t1\n1\t1\t "}, "101\n110\n", 0);
    expect_refusal((call){.puzzle = "1\t\t1\n1\t1"}, 1, "rows of several lengths");
}

Test(notations, of_two_labelled_boards_the_first_is_no_title)
{
    expect_refusal((call){.puzzle = "board = [1,0,1]\ntarget = [1,1,1]"}, 2, "nothing after");
    static const char *const flat[] = {"board = [1,0,1,0]\ntarget = [1,1,1,1]",
                                       "board = 1010\ntarget = 1111"};
    for (EACH(puzzle, flat))
        expect_refusal((call){.puzzle = *puzzle, OPTIONS("size", "2")}, *puzzle == flat[0] ? 2 : 1,
                       "");
    expect_board((call){.puzzle = "Level 3\n1011", OPTIONS("size", "2")}, "10\n11\n", 1);
    expect_refusal((call){.puzzle = "Level 7\nMoves: 10"}, 1, "found 'L'");
}

Test(notations, a_tables_row_of_dashes_is_not_taken_for_its_rule)
{
    expect_board((call){.puzzle = "|A|B|\n|--|--|\n|x|-|\n|-|-|"}, "10\n00\n", 1);
    expect_refusal((call){.puzzle = "|-|.|\n|-|-|\n|.|.|", OPTIONS("on", "-")}, 2, "rule");
    expect_refusal((call){.puzzle = "|1|0|\n|-|-|\n|0|1|", OPTIONS("hole", "-")}, 2, "rule");
}

Test(notations, many_lines_that_are_no_board_are_blamed_at_the_first)
{
    expect_refusal((call){.puzzle = "{\"puzzle\": \"11/10\"}\n{\"puzzle\": \"01/10\"}\n"}, 1,
                   "JSON Lines");
    expect_refusal((call){.puzzle = "Dear reader,\nthis is\nno board\n"}, 1, "found 'D'");
}

Test(notations, the_size_options_divide_one_line_and_are_never_ignored)
{
    const char *plus = "010111010", *centre = "000\n010\n000\n";
    expect_answer((call){.puzzle = plus, OPTIONS("size", "3")}, centre, 0);
    expect_answer((call){.puzzle = plus, OPTIONS("rows", "3", "columns", "3")}, centre, 0);
    expect_answer((call){.puzzle = "[0,1,0,1,1,1,0,1,0]", OPTIONS("columns", "3")}, centre, 0);
    expect_answer((call){.puzzle = "1\n1\n1\n", OPTIONS("rows", "3")}, "0\n1\n0\n", 0);
    expect(CHECK(plus, .answer = "000010000", OPTIONS("size", "3")), PUZZLED_OK, "");

    call_result result = SOLVE(plus);
    cr_assert(result.size == 10 && strstr(result.first_warning, "-o size=3"));
    cr_assert_eq(SOLVE(plus, OPTIONS("rows", "1")).warning_count, 0);
    static const char *const others[] = {"010111010", EXAMPLE, "11/10", "P1 1 1 1",
                                         "{\"board\": [1]}"};
    for (EACH(other, others))
        expect_refusal((call){.puzzle = *other, OPTIONS("size", "4")}, 1, "ask for 4 x 4");
    expect_refusal((call){.puzzle = "0101 1", OPTIONS("size", "2")}, 1, "found a space");
}

Test(notations, boards_under_their_own_size_lines_are_one_puzzle)
{
    expect_answer((call){.puzzle = "2\n11\n10\n\n1 3\n1 1 1\n2\n[[1,1],[1,0]]\n"},
                  "10\n00\n\n010\n\n10\n00\n", 0);
    expect_refusal((call){.puzzle = "2\n11\n10\n3\n111\n111\n"}, 7, "row 3 of 3");
    cr_assert_str_eq(SOLVE("1\n0\n1\n1\n", OPTIONS("press", "1")).data, "1\n0\n1\n1\n");
}

Test(notations, a_row_of_zeros_and_ones_among_more_states_is_still_a_digit_for_each_cell)
{
    const char *const options[] = {"states", "3", "press", "1", NULL};
    const char *two_boards = "2\n2\n10\n11\n2\n20\n01\n";
    expect_answer((call){.puzzle = two_boards, .output_format = "grid", .options = options},
                  "20\n22\n\n10\n02\n", 0);
}

Test(notations, flip_gives_an_id_or_a_saved_position_but_no_seed)
{
    static const char *const games[] = {
        "Game ID: 3x3:" FLIP_3X3, "3x3c:" FLIP_3X3, SAVED_GAME "NSTATES :1:1\nSTATEPOS:1:1\n",
        SAVED_GAME "NSTATES :1:3\nSTATEPOS:1:3\nMOVE    :4:M0,0\nRESTART :25:" FLIP_3X3};
    for (EACH(puzzle, games))
        expect_answer((call){.puzzle = *puzzle}, "100\n110\n011\n", 0);
    /* The second move has been undone. */
    expect_answer((call){.puzzle = SAVED_GAME "NSTATES :1:3\nSTATEPOS:1:2\nMOVE    :4:M0,1\n"
                                              "MOVE    :4:M2,2\n"},
                  "100\n010\n011\n", 0);
    expect_refusal((call){.puzzle = "5x5c#1"}, 1, "random seed");
    expect_refusal((call){.puzzle = SAVED_GAME "STATEPOS:1:2\n"}, 8, "more moves");
    expect_refusal((call){.puzzle = SAVED_GAME "STATEPOS:1:2\nMOVE    :4:M3,0"}, 8, "on the board");
}

/* Both symbols occur in it, and `rows` receives it as an answer would spell it. */
static printed_grid random_grid(const notation_form *form, rng *random, int least, char *rows)
{
    int lights[PRINT_MAX_SIDE * PRINT_MAX_SIDE] = {0};
    int height = least + (int)rng_below(random, 6), width = least + (int)rng_below(random, 6);
    for (int cell = 0; cell < height * width; cell++) {
        lights[cell] = cell >= height * width - 2 ? cell % 2 : rng_chance(random, 0.5);
        rows += sprintf(rows, "%d%s", lights[cell], (cell + 1) % width ? "" : "\n");
    }
    return notation_spell(form, height, width, lights);
}

static call_result read_back(const notation_form *form, const char *puzzle, int rows)
{
    char number[12];
    sprintf(number, "%d", rows);
    const char *name = form->needs_rows ? "rows" : form->on ? "on" : NULL;
    const char *options[] = {"press", "1", name, form->on ? form->on : number, NULL};
    return SOLVE(puzzle, .output_format = "grid", .options = options);
}

Test(notations, a_random_board_is_read_back_from_every_notation)
{
    rng random = {14};
    for (const notation_form *form = notation_forms; form->open; form++) {
        for (int trial = 0; trial < 100; trial++) {
            char rows[200];
            printed_grid grid = random_grid(form, &random, 2, rows);
            const char *puzzle = notation_print(form, &grid);
            call_result result = read_back(form, puzzle, grid.rows);
            cr_assert(strcmp(result.data, rows) == 0 && !result.warning_count == !form->warns,
                      "%s\ngave %s%s%s", puzzle, result.data, result.message, result.first_warning);
        }
    }
}

Test(notations, damage_gives_a_board_of_the_same_size_or_a_refusal_with_a_place)
{
    rng random = {15};
    for (const notation_form *form = notation_forms; form->open; form++) {
        int refusals = 0;
        for (int trial = 0; trial < 600; trial++) {
            char rows[200];
            printed_grid grid = random_grid(form, &random, 3, rows);
            notation_damage(&grid, trial % 2 ? 0 : (int)rng_below(&random, grid.rows), &random);
            const char *puzzle = notation_print(form, &grid);
            call_result result = read_back(form, puzzle, grid.rows);
            bool is_refused = result.outcome == PUZZLED_INVALID_INPUT && result.line > 0;
            bool has_same_size = result.outcome == PUZZLED_OK && result.size == strlen(rows) &&
                                 result.data[grid.columns] == '\n';
            /* A first row is a title if a square is complete without it, or if it starts with no
             * cell. */
            const char *first = grid.cells[0][0];
            bool is_title =
                strstr(result.first_warning, "skipped the title") &&
                (grid.rows - 1 == grid.columns || (first != form->off && first != form->lit));
            cr_expect(is_refused || has_same_size || is_title, "%s\ngave %s%s", puzzle, result.data,
                      result.message);
            refusals += is_refused;
        }
        cr_assert_gt(refusals, 400);
    }
}
