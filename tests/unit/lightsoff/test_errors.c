#include <stdio.h>

#include "jobs.h"

typedef struct {
    const char *puzzle;
    unsigned line, column;
    const char *words;
    const char *options[5];
} fault;

static void expect_fault(const fault *bad, puzzled_outcome outcome)
{
    call_result result = SOLVE(bad->puzzle, .options = bad->options);
    cr_expect(result.outcome == outcome && strstr(result.message, bad->words) &&
                  result.line == bad->line && result.column == bad->column,
              "%s\ngave %d: %s", bad->puzzle, result.outcome, result.message);
}

Test(errors, damage_is_named_with_its_line_and_column)
{
    static const fault faults[] = {
        {"", 1, 1, "found the end of the puzzle, expected the first row"},
        {"1\n3\n000\n120\n010\n", 4, 2, "found '2', expected 0 or 1"},
        {"1\n3\n00\n110\n010\n", 3, 3, "expected 3 cells in row 1, as the size says"},
        {"1\n3\n000\n1100\n010\n", 4, 4, "expected only 3 cells in row 2"},
        {"1\n3\n000\n110\n", 5, 1, "expected row 3 of 3"},
        {"2\n3\n000\n110\n010\n", 6, 1, "expected board 2 of 2"},
        {"1\n3\n000\n110\n010\n1\n1\n", 6, 1, "nothing after the last board"},
        {"1\n3\n000\n110\n010\nOutput:\n", 6, 1, "found 'O'"},
        {"1\n3\n...\n**.\n.*.\n", 3, 1, "expected 0 or 1"},
        {"1\n3\n", 3, 1, "expected row 1 of 3"},
        {"3\n100\n120\n010\n", 3, 2, "found '2', expected 0 or 1"},
        {"4\n100\n110\n010\n", 2, 4, "expected 4 cells in row 1"},
        {"2 3\n100\n110\n010\n", 4, 1, "expected only 2 rows"},
        {"2 3\n10\n11\n01\n", 2, 3, "expected 3 cells in row 1"},
        {"100\n11\n010\n", 2, 3, "expected 3 cells in row 2, as in the first row"},
        {"120\n110\n010\n", 1, 2, "found '2'"},
        {"01\n1\n", 2, 2, "expected 2 cells"},
        {"000\n110\n\n010\n111\n", 4, 1, "may part two boards"},
        {"0 0 0\n1,1 0\n", 2, 4, "expected a comma"},
        {"0,0,0\n1,,0\n", 2, 3, "expected a cell"},
        {"0,0\n,\n1,0\n1,1\n", 3, 1, "may part two boards"},
        {"2,3,\n0,0,0\n1,0,\n", 3, 5, "expected a cell"},
        {"111\n101\n1.1\n", 3, 2, "found '.', expected 0 or 1"},
        {"#DIV/0!,0,0\n1,1,0\n", 1, 1, "could be a title, or cells"},
        {"Level 7\n0 error 0\n1 1 0\n", 2, 1, "could be a title, or cells"},
        {"0, error\n1, 1\n", 1, 1, "could be a title, or cells"},
        {"about 0,0,0\n1,1,0\n", 1, 1, "could be a title, or cells"},
        {"000\n11 0\n", 2, 3, "found a space"},
        {"000\r110\n010", 1, 4, "carriage return"},
        {"x.\r.x\n", 1, 3, "carriage return"},
        {"000\r110\r\r010\r111", 4, 1, "may part two boards"},
        {"\"#DIV/0!\",\"0\",\"0\"\n\"1\",\"1\",\"0\"\n", 1, 1, "could be a title, or cells"},
        {"\"0\"\n\"\"\n\"1\"\n", 3, 1, "may part two boards"},
        {"\"0\",\"1\"\n\"1\",\"0", 2, 5, "found '\"'"},
        {"\"0\"1\"0\"\n", 1, 1, "found '\"'"},
        {"0\",\"1\n", 1, 2, "found '\"'"},
        {"..*\n.#.\n..*\n", 2, 2, "found '#', expected '.' or '*'"},
        {"000\n0x0\n", 2, 2, "-o on=SYMBOL"},
        {"XO\nOX\n", 1, 2, "-o on=SYMBOL"},
        {"##\n##\n", 1, 1, "every cell is '#'"},
        {"OO/OO", 1, 1, "every cell is 'O'"},
        {"■□\n□▲\n", 2, 2, "found '▲'", {"on", "■"}},
        {"012\n030\n", 2, 2, "expected a digit from 0 to 2", {"states", "3"}},
        {"3 2\n10\n01\n", 4, 1, "expected row 3 of 3", {"states", "4"}},
        {"000\n110\n", 1, 1, "the size", {"header", "true"}},
        {"000/110|010", 1, 6, "expected '|'"},
        {"000/110\n010\n", 2, 1, "nothing after the grid"},
        {"[[0,1],[1]]", 1, 10, "expected 2 cells in row 2"},
        {"[[0,1],[1,0]", 1, 13, "found the end of the puzzle"},
        {"[[10],[01]]", 1, 4, "expected a comma or a blank"},
        {"[[0,1],[10]]", 1, 10, "expected a comma or a blank"},
        {"[[.,.],[.,\n]]", 1, 10, "expected 2 cells in row 2"},
        {"[[]]", 1, 3, "expected a cell"},
        {"[[0,1]] 1", 1, 9, "nothing after the grid"},
        {"0\xE9"
         "0\n",
         1, 2, "UTF-8"},
        {"\xFF\xFE"
         "0",
         1, 1, "UTF-8"},
        {"P2\n1 1\n1\n1\n", 1, 2, "expected P1 or P4"},
        {"P1\n2 0\n", 2, 3, "height"},
        {"P1\n2 2\n0 1\n1\n", 5, 1, "row 2, column 2"},
        {"P1\n2 2\n0 1\n1 0 1\n", 4, 5, "nothing after"},
        {"P4\n9 2\nabc", 3, 1, "found 3 bytes of cells, expected 4"},
        {"P4\r\n8 1\r\na", 2, 5, "found 2 bytes of cells, expected 1"},
        {"2x2:ed7,8", 1, 8, "hex digit 4 of the matrix's 4"},
        {"2x2:edb77,8", 1, 9, "expected ','"},
        {"2x2:edb7,80", 1, 11, "nothing after the game ID"},
        {"2x1:d,9", 1, 7, "pads the board with zeros"},
        {"2x2:edb7,8\n2x2:edb7,1\n", 2, 1, "nothing after the game ID"},
        {"Games\n2x2:edb7,8\n2x2:edb7,1\n", 3, 1, "nothing after the game ID"},
    };
    for (EACH(bad, faults))
        expect_fault(bad, PUZZLED_INVALID_INPUT);
}

Test(errors, a_bad_option_says_what_is_allowed)
{
    static const fault faults[] = {
        {"1", 0, 0, "auto, any or fewest", {"goal", "best"}},
        {"1", 0, 0, "auto, true or false", {"header", "1"}},
        {"1", 0, 0, "false or true", {"wrap", "yes"}},
        {"1", 0, 0, "from 2 to 10", {"states", "11"}},
        {"1", 0, 0, "from 0 to 2", {"states", "3", "target", "3"}},
        {"1", 0, 0, "one character", {"on", "ab"}},
        {"1", 0, 0, "one character", {"on", ""}},
        {"1", 0, 0, "one character", {"hole", ","}},
        {"1", 0, 0, "not a state", {"hole", "1"}},
        {"1", 0, 0, "not a state", {"hole", "x", "on", "X"}},
        {"1", 0, 0, "cross, diagonal, square, lines or a mask", {"press", "star"}},
        {"1", 0, 0, "cross, diagonal, square, lines or a mask", {"press", "111/"}},
        {"1", 0, 0, "one length", {"press", "010/11/010"}},
        {"1", 0, 0, "odd number", {"press", "11/11"}},
        {"1", 0, 0, "at least one cell", {"press", "000"}},
    };
    for (EACH(bad, faults))
        expect_fault(bad, PUZZLED_INVALID_INPUT);
}

Test(errors, an_option_that_a_format_cannot_honour_is_not_ignored)
{
    static const fault faults[] = {
        {"P1 1 1 1", 0, 0, "option on", {"on", "0"}},
        {"P1 1 1 1", 0, 0, "two states", {"states", "3"}},
        {"2x1:d,8", 0, 0, "option hole", {"hole", "#"}},
        {"2x1:d,8", 0, 0, "wrap", {"wrap", "true"}},
        {"012", 0, 0, "digits", {"states", "3", "on", "2"}},
    };
    for (EACH(bad, faults))
        expect_fault(bad, PUZZLED_UNSUPPORTED);
    expect(SOLVE(EXAMPLE, .format = "codechef", OPTIONS("header", "false")), PUZZLED_UNSUPPORTED,
           "header=false");
}

Test(errors, a_header_that_claims_too_much_is_refused_on_sight)
{
    static const fault faults[] = {
        {"1\n65536\n0\n", 2, 1, "65,535"},
        {"1\n100000\n", 2, 1, "65,535"},
        {"20001 20000\n01\n", 1, 1, "400,000,000"},
        {"99999999999999999999999 4294967297\n", 1, 1, "65,535"},
        {"P4\n65535 65535\n", 2, 1, "400,000,000"},
        {"P1\n4294967297 1\n1", 2, 1, "65,535"},
        {"51x50:0,0", 1, 1, "2,500"},
        {"51 50\n0\n", 1, 1, "2,500", {"wrap", "true"}},
        {"P4 51 50\n", 1, 4, "2,500", {"press", "square"}},
    };
    for (EACH(bad, faults))
        expect_fault(bad, PUZZLED_TOO_LARGE);
}

static call_result solve_filled(char cell, size_t rows, size_t columns, const char *const *options)
{
    size_t size = rows * (columns + 1);
    char *text = malloc(size);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(i % (columns + 1) == columns ? '\n' : cell);
    call_result result = SOLVE(text, size, .options = options);
    free(text);
    return result;
}

Test(errors, bare_rows_are_refused_where_they_pass_a_limit)
{
    static const char *const holes[] = {"hole", "#", NULL};
    expect(solve_filled('0', 1, 65535, NULL), PUZZLED_OK, "");
    expect(solve_filled('0', 65535, 1, NULL), PUZZLED_OK, "");
    expect(solve_filled('0', 1, 65536, NULL), PUZZLED_TOO_LARGE, "line 1, column 1");
    expect(solve_filled('0', 65536, 1, NULL), PUZZLED_TOO_LARGE, "line 65536, column 1");
    expect(solve_filled('1', 65538, 1, NULL), PUZZLED_TOO_LARGE, "line 65536, column 1");
    expect(solve_filled('0', 51, 50, holes), PUZZLED_TOO_LARGE, "line 51, column 1");
}

/* The damage is at the very end, which only a reader that ignores the deadline reaches. */
Test(errors, a_deadline_ends_the_reading_of_a_huge_file)
{
    enum { BOARDS = 10000000 };
    static const char board[] = "1\n1\n";
    char *puzzle = malloc(BOARDS * sizeof board);
    char *at = puzzle + sprintf(puzzle, "%d\n", BOARDS + 1);
    for (int i = 0; i < BOARDS; i++)
        at = mempcpy(at, board, sizeof board - 1);
    cr_assert_eq(SOLVE(puzzle, (size_t)(at - puzzle), .timeout_ms = 1).outcome, PUZZLED_STOPPED);
    free(puzzle);
}

/* With a size, nothing can be lost or added unnoticed. */
Test(errors, no_character_can_be_dropped_or_doubled_to_give_another_puzzle)
{
    static const char *const puzzles[] = {
        "2\n3\n100\n110\n010\n2\n10\n11\n",
        "2 4\n1 0 0 1\n1 1 1 0\n",
        "P1\n4 2\n1001\n1110\n",
        "3x3:d074191345d1644c17058,190",
        "[[1,0,0],[1,1,0],[0,1,0]]",
        "1001/1110",
        "[[1, 0, 0], [1, 1, 0], [0, 1, 0]]",
        "1, 0, 0\n1, 1, 0\n0, 1, 0",
        "2 3\r100\r110\r",
        "\"1\",\"0\",\"0\"\n\"1\",\"1\",\"0\"\n\"0\",\"1\",\"0\""};
    for (EACH(puzzle, puzzles)) {
        char *answer = keep(SOLVE(*puzzle, .output_format = "grid")), damaged[64];
        for (int at = 0; (*puzzle)[at]; at++) {
            for (int doubled = 0; doubled < 2; doubled++) {
                if (!doubled && (*puzzle)[at] == '/')
                    continue; /* what is left is one good row */
                sprintf(damaged, "%.*s%s", at + doubled, *puzzle, *puzzle + at + !doubled);
                call_result result = SOLVE(damaged, .output_format = "grid");
                cr_expect(result.outcome > PUZZLED_UNSOLVABLE || strcmp(result.data, answer) == 0,
                          "misread %s", damaged);
            }
        }
        free(answer);
    }
}
