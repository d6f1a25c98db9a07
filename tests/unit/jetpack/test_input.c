#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "oracle.h"

/* As good as the published answer, whose second operation starts a second later. */
#define EXAMPLE_ANSWER "2\n1 4\n6 2\n"

/* The example's rows with a prefix, and with these around and between their cells. */
static const char *dress(const char *prefix, const char *indent, const char *between,
                         const char *ending)
{
    static char text[MAX_TEXT];
    char *at = stpcpy(text, prefix);
    for (const char *cell = EXAMPLE_ROWS; *cell; cell++) {
        at = stpcpy(at, indent);
        for (*at++ = *cell++; *cell != '\n'; *at++ = *cell++)
            at = stpcpy(at, between);
        at = stpcpy(at, ending);
    }
    return text;
}

static const char *with_obstacles(char symbol)
{
    static char text[sizeof EXAMPLE];
    memcpy(text, EXAMPLE, sizeof text);
    for (char *at = text; (at = strchr(at, 'X')); at++)
        *at = symbol;
    return text;
}

static void expect_example(const char *puzzle, size_t warnings)
{
    call_result result = RUN(.puzzle = puzzle);
    cr_expect_str_eq(result.data, EXAMPLE_ANSWER, "%s\n%s%s", puzzle, result.data, result.message);
    cr_expect_str_eq(result.format, "coci");
    cr_expect_eq(result.warning_count, warnings, "%s", puzzle);
}

Test(input, reads_a_field_however_it_is_saved)
{
    expect_example(EXAMPLE, 0);
    expect_example(EXAMPLE_ROWS, 0);
    expect_example("11\n" EXAMPLE_TOP EXAMPLE_MIDDLE "...X...XX..", 0);
    expect_example(with_obstacles('x'), 0);
    expect_example(dress("\xEF\xBB\xBF"
                         "11\r\n",
                         "", "", "\r\n"),
                   0);
    expect_example(dress("\n \n 11\t\n\n", "\t ", "", "  \n\n"), 0);
    expect_example(dress("11\r", "", "", "\r"), 0);
    expect_example(dress("", "\"", "\",\"", "\"\r\n"), 0);
    expect_example(dress("\"11\";\"\"\n\"\"\n", "\"", "\";\"", "\";\"\"\n"), 0);
    const char *separators[] = {" ", "\t", "  ", ",", ", ", ";", " ; "};
    for (size_t i = 0; i < sizeof separators / sizeof *separators; i++) {
        expect_example(dress("11\n", "", separators[i], "\n"), 0);
        expect_example(dress("", " ", separators[i], " \r\n"), 0);
    }
}

Test(input, ignores_the_padding_of_a_spreadsheet_and_warns_if_it_could_be_a_lost_column)
{
    expect_example(dress("Input:,,,\n,,,\n11,,,\n", "", ",", ",,\n,,,\n"), 1);
    expect_example(dress("", "", ";", "\n;;;\n"), 1);
    expect_example(dress("", "", ",", ",\n"), 1);
    cr_assert_eq(RUN(.puzzle = dress("12\n", "", ",", ",\n")).outcome, PUZZLED_INVALID_INPUT);
}

Test(input, skips_a_title_with_a_warning)
{
    expect_example(dress("Input:\n11 \n", "", "", " \n"), 1);
    expect_example("# Jetpack, sample 1\n\nВвод\n" EXAMPLE_ROWS, 1);
}

Test(input, tells_the_dialect_by_the_obstacle)
{
    call_result result = RUN(.puzzle = with_obstacles('#'));
    cr_assert_str_eq(result.format, "toggle");
    cr_assert_str_eq(result.data, "2\n2 6\n7 9\n");
    cr_assert_str_eq(RUN(.puzzle = with_obstacles('#'), .format = "coci").data, EXAMPLE_ANSWER);
    cr_assert_str_eq(RUN(.puzzle = with_obstacles('.')).data, "0\n");
    const char *mixed = EXAMPLE_TOP EXAMPLE_MIDDLE "...#...##..\n";
    cr_assert_str_eq(RUN(.puzzle = mixed, .format = "coci").data, EXAMPLE_ANSWER);
}

Test(input, refuses_a_damaged_field_at_the_damage)
{
#define ABOVE_BOTTOM "11\n" EXAMPLE_TOP EXAMPLE_MIDDLE
    const struct {
        const char *puzzle;
        uint64_t line, column;
        const char *message;
    } cases[] = {
        {"", 1, 1, "found the end of the puzzle, expected row 1 of 10"},
        {"hello world", 1, 1, "found 'h', expected '.', 'X' or '#'"},
        {"0\n" EXAMPLE_ROWS, 1, 1, "at least 1"},
        {"10 11\n" EXAMPLE_ROWS, 1, 3, "found a space"},
        {"12\n" EXAMPLE_ROWS, 2, 12, "expected 12 cells in row 1"},
        {"10\n" EXAMPLE_ROWS, 2, 11, "expected only 10 cells in row 1"},
        {ABOVE_BOTTOM, 11, 1, "found the end of the puzzle, expected row 10 of 10"},
        {ABOVE_BOTTOM "...X...XX.", 11, 11, "expected 11 cells in row 10"},
        {ABOVE_BOTTOM "...X..oXX..\n", 11, 7, "found 'o'"},
        {ABOVE_BOTTOM "...X…XX..\n", 11, 5, "found '…' (U+2026)"},
        {ABOVE_BOTTOM "...X.. XX..\n", 11, 7, "found a space"},
        {ABOVE_BOTTOM " ..X...XX..\n", 11, 12, "expected 11 cells"},
        {ABOVE_BOTTOM ".,.,.,X,.,?,.,X,X,.,.\n", 11, 11, "found '?'"},
        {ABOVE_BOTTOM ".,.,.,X,.,,.,.,X,X,.,.\n", 11, 11, "found ',', expected a cell"},
        {ABOVE_BOTTOM ".,.,.,X,.;.,.,X,X,.,.\n", 11, 10, "found ';', expected a comma"},
        {ABOVE_BOTTOM "X..X...XX..\n", 11, 1, "the player starts"},
        {ABOVE_BOTTOM "...X...#X..\n", 11, 8, "--format"},
        {EXAMPLE EXAMPLE_BOTTOM, 12, 1, "expected only 10 rows"},
        {EXAMPLE "Output:\n2\n", 12, 1, "found 'O'"},
        {"11\r.....XX...X\n", 1, 3, "carriage return"},
        {"11\r.....XX...X\r....XX...X\r", 3, 11, "expected 11 cells"},
        {"\"3\"\n\".\",\"\",\"X\"\n", 2, 6, "expected a cell"},
        {"11,,\r.,.,.\n", 1, 5, "carriage return"},
        {"Entr\xE9\x65\n" EXAMPLE, 1, 5, "UTF-8"},
        {"\xFF\xFE\x31", 1, 1, "UTF-16"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        call_result result = RUN(.puzzle = cases[i].puzzle);
        cr_expect(result.outcome == PUZZLED_INVALID_INPUT && result.line == cases[i].line &&
                      result.column == cases[i].column && strstr(result.message, cases[i].message),
                  "case %zu: %s", i, result.message);
    }
}

Test(input, never_reads_a_field_that_lost_a_cell_as_another)
{
    for (size_t lost = 0; lost < strlen(EXAMPLE) - 1; lost++) {
        char text[] = EXAMPLE;
        memmove(text + lost, text + lost + 1, sizeof text - lost - 1);
        /* Under its width, a field's rows may be wrapped anywhere. */
        if (lost > 2 && EXAMPLE[lost] == '\n')
            expect_example(text, 0);
        else
            cr_assert_eq(RUN(.puzzle = text).outcome, PUZZLED_INVALID_INPUT, "%s", text);
    }
}

Test(input, refuses_a_field_past_the_limit_from_its_first_line)
{
    cr_assert_eq(RUN(.puzzle = "5000000\n").outcome, PUZZLED_INVALID_INPUT);
    cr_assert_eq(RUN(.puzzle = "5000001\n").outcome, PUZZLED_TOO_LARGE);
    cr_assert_eq(RUN(.puzzle = "18446744073709551627\n" EXAMPLE_ROWS).outcome, PUZZLED_TOO_LARGE);
    enum { WIDTH = 5000001 };
    char *row = memset(malloc(WIDTH), '.', WIDTH);
    cr_assert_eq(RUN(.puzzle = row, .puzzle_size = WIDTH).outcome, PUZZLED_TOO_LARGE);
    free(row);
}
