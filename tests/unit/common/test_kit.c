/* The kit, through its public header and the library that is installed. */
#include <criterion/criterion.h>
#include <puzzled/kit.h>
#include <string.h>

#include "notations.h"
#include "probe.h"

enum { CAPACITY = 16 };

static puzzled_grid_style style;

/* Writes the values as rows, or fails about the cell that the option "value" names. */
static puzzled_outcome echo(const puzzled_job *job)
{
    puzzled_grid grid;
    int cells[CAPACITY];
    int64_t blamed = -1;
    PUZZLED_TRY(puzzled_option_integer(job, "value", -1, CAPACITY, &blamed));
    PUZZLED_TRY(puzzled_grid_read(&grid, job, PUZZLED_IN_PUZZLE, &style, cells, CAPACITY));
    if (blamed >= 0)
        return puzzled_grid_fail(&grid, (size_t)blamed, PUZZLED_UNSOLVABLE, "cell %d", (int)blamed);
    for (size_t i = 0; i < grid.rows * grid.columns; i++)
        job->host->print(job, "%d%c", cells[i], (i + 1) % grid.columns ? ' ' : '/');
    job->host->print(job, "%s", grid.one_line ? " in one line" : "");
    return PUZZLED_OK;
}

static void expect(puzzled_grid_style given, const char *text, const char *wanted)
{
    style = given;
    call_result result = probe(echo, (call){.puzzle = text});
    const char *found = result.outcome == PUZZLED_OK ? result.data : result.message;
    cr_expect(strncmp(found, wanted, strlen(wanted)) == 0 &&
                  (*result.message || !found[strlen(wanted)]),
              "%s gave %s", text, found);
}

Test(kit, a_grid_is_read_in_every_notation_but_json)
{
    static const int lights[] = {1, 1, 0, 0, 1, 0};
    for (const notation_form *form = notation_forms; form->open; form++) {
        char symbols[64];
        bool has_dots = strchr(form->lit, 'x') || strchr(form->lit, 'X');
        stpcpy(stpcpy(symbols, form->on   ? form->off
                               : has_dots ? "."
                                          : "0"),
               form->on   ? form->lit
               : has_dots ? strchr(form->lit, 'x') ? "x" : "X"
                          : "1");
        printed_grid grid = notation_spell(form, 2, 3, lights);
        if (!strstr(form->open, "\"board\"") && !form->needs_rows)
            expect((puzzled_grid_style){symbols}, notation_print(form, &grid), "1 1 0/0 1 0/");
    }
}

Test(kit, cells_may_be_whole_numbers)
{
    puzzled_grid_style numbers = {0};
    expect(numbers, "Tiles:\n15  -2\n 0 1.2e+01\n", "15 -2/0 12/");
    expect(numbers, "[[10], [200]]", "10/200/");
    expect(numbers, "1,2.5", "line 1, column 3: found '2', expected a whole number");
    expect(numbers, "2147483648", "line 1, column 1");
    expect(numbers, "12,error,14\n1,2,3", "line 1, column 1: found a line that could be a title");
    expect(numbers, "12 oops 14\n1 2 3", "line 1, column 1: found a line that could be a title");
}

Test(kit, a_given_size_is_enforced_and_divides_one_line)
{
    puzzled_grid_style square = {"abc", .decoration = "|-+│", .rows = 2, .columns = 2};
    expect(square, "abca", "0 1/2 0/ in one line");
    expect(square, "+-+-+\n│a│b│\n+-+-+\n\n|c|a|\n+-+-+", "0 1/2 0/");
    expect(square, "puzzle: abca\nsolution: abcb", "line 1, column 1: found 'p'");
    expect(square, "ab\nc",
           "line 2, column 2: found the end of the puzzle, expected 2 cells in row 2");
    expect(square, "ab\n", "line 2, column 1: found the end of the puzzle, expected row 2 of 2");
    expect(square, "abca\nab", "line 1, column 3: found 'c', expected only 2 cells");
    expect(square, "ab\ncd", "line 2, column 2: found 'd', expected one of abc");
    expect((puzzled_grid_style){"a"}, "aaaaaaaaa/aaaaaaaaa",
           "line 1, column 18: the grid has more than the limit of 16");
    expect((puzzled_grid_style){"a,"}, "a", "a grid may have up to 64 symbols");
}

Test(kit, headings_and_margins_follow_the_rules_but_an_empty_cell_is_no_value)
{
    expect((puzzled_grid_style){0}, ",0,1,2\n0,15,-2,7\n1,0,12,7\n", "15 -2 7/0 12 7/");
    expect((puzzled_grid_style){0}, "1 2 3\n4 5 6\n7 8 0", "1 2 3/4 5 6/7 8 0/");
    expect((puzzled_grid_style){0}, "1 2 3\n4 5 0", "line 1, column 1: the grid could be 2 x 3");
    expect((puzzled_grid_style){0, .rows = 2, .columns = 2}, "10\n20\n30\n40", "10 20/30 40/");
    expect((puzzled_grid_style){"abc"}, ",,,\n,b,c,\n", "1 2/");
    expect((puzzled_grid_style){"abc"}, ",,\n,b,\n,,", "line 1, column 1: the grid could be 1 x 1");
    expect((puzzled_grid_style){"abc"}, "b,b\n,b", "line 2, column 1: found ',', expected a cell");
}

Test(kit, a_failure_about_a_cell_gets_its_place_and_no_second_warning)
{
    style = (puzzled_grid_style){"□■"};
    call result = {.puzzle = "Level\n■, □\n□, ■\n",
                   .options = (const char *[]){"value", "3", NULL}};
    call_result failed = probe(echo, result);
    cr_assert_str_eq(failed.message, "line 3, column 4: cell 3");
    cr_assert(failed.outcome == PUZZLED_UNSOLVABLE && failed.warning_count == 1);
    result.options = (const char *[]){"value", "-2", NULL};
    cr_assert(strstr(probe(echo, result).message, "expected a whole number from -1 to 16"));
}

/* SplitMix64 starts with 0xE220A8397B1DCDAF for the seed 0. */
Test(kit, random_numbers_never_change_and_a_shuffle_reaches_every_order)
{
    puzzled_random random = {0};
    cr_assert_eq(puzzled_random_below(&random, 1 << 16), 0xE220);
    cr_assert(puzzled_random_chance(&random, 1) && !puzzled_random_chance(&random, 0));
    int counts[3][3] = {0};
    for (int trial = 0; trial < 6000; trial++) {
        int numbers[] = {0, 1, 2};
        puzzled_random_shuffle(&random, numbers, 3);
        counts[numbers[0]][numbers[1]]++;
    }
    for (int i = 0; i < 9; i++)
        cr_assert(i / 3 == i % 3 ? counts[i / 3][i % 3] == 0 : counts[i / 3][i % 3] > 850);
}
