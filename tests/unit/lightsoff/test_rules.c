/* The rules of docs/grids.md. With press=1 a press changes only its own cell, so the answer is the
 * board as it was read. */
#include <stdio.h>

#include "../common/sheets.h"
#include "jobs.h"

typedef struct {
    const char *text;
    const char *options; /* as "size=3 states=3" */
    const char *board;   /* as "01/11", or NULL for a refusal */
    const char *words[2];
} sample;

/* Gives the rows with a '/' between them, and a second between two boards; NULL for a refusal. */
static const char *read_back(const char *text, const char *given, call_result *result)
{
    static char rows[1000];
    char copy[100], *rest = copy;
    const char *options[9] = {"press", "1"};
    snprintf(copy, sizeof copy, "%s", given);
    for (int i = 2; rest && *rest; i++)
        options[i] = strsep(&rest, "= ");
    *result = SOLVE(text, .output_format = "grid", .options = options);
    if (result->outcome != PUZZLED_OK) {
        cr_assert(result->outcome == PUZZLED_INVALID_INPUT && result->line, "%s", text);
        return NULL;
    }
    bool has_three_states = strstr(given, "states=3");
    for (size_t i = 0; i < result->size; i++) {
        char c = result->data[i];
        rows[i] = (char)(c == '\n' ? '/' : has_three_states ? "021"[c - '0'] : c);
    }
    rows[result->size - 1] = '\0';
    return rows;
}

static void expect_all(const sample *samples)
{
    for (const sample *each = samples; each->text; each++) {
        call_result result;
        const char *rows = read_back(each->text, each->options, &result);
        const char *said = rows ? result.first_warning : result.message;
        bool is_right = rows ? each->board && strcmp(rows, each->board) == 0 : !each->board;
        for (int i = 0; i < 2 && each->words[i]; i++)
            is_right &= strstr(said, each->words[i]) != NULL;
        cr_expect(is_right, "%s\nwith %s gave %s %s", each->text, each->options, rows, said);
    }
}

Test(rules, empty_edges_are_a_margin_only_where_they_cannot_be_off)
{
    const char *ring = ",,,\n,1,1,\n,1,1,\n,,,", *drawn = "     \n *** \n *** \n *** \n     ";
    expect_all(
        (const sample[]){{"\t\t\n\tx\t\n\t\t", "", NULL, {"-o size=1", "-o size=3"}},
                         {"\t\t\n\tx\t\n\t\t", "size=3", "000/010/000"},
                         {"3\n\t\t\n\tx\t\n\t\t", "", "000/010/000"},
                         {"1\t1\t1\n\t\t\n\t\t", "", NULL, {"-o rows=1 -o columns=3", "-o size=3"}},
                         {"1\t1\t1\n\t\t\n\t\t", "size=3", "111/000/000"},
                         {ring, "", NULL, {"-o size=2", "-o size=4"}},
                         {ring, "size=2", "11/11"},
                         {ring, "rows=4", NULL, {"-o rows=4 -o columns=2", "-o size=4"}},
                         {ring, "size=3", NULL},
                         {ring, "size=4", "0000/0110/0110/0000"},
                         {drawn, "", NULL, {"-o size=3", "-o size=5"}},
                         {drawn, "size=3", "111/111/111"},
                         {drawn, "size=5", "00000/01110/01110/01110/00000"},
                         {"1,1\n,1\n,", "", NULL},
                         {"1,1\n,1\n,", "rows=3 columns=2", "11/01/00"},
                         {",,,\n,1,0,\n,1,1,\n,,,", "", "10/11", {"padding"}},
                         {"x,,x\n,x,\nx,,x", "", "101/010/101"},
                         {"1,1,\n1,1,", "", "11/11", {"padding"}},
                         {"111 \n111 \n111 \n\n", "", "111/111/111"},
                         {"1,,\n,1,", "", NULL, {"-o size=2", "-o rows=2 -o columns=3"}},
                         {",,\n,,\n,,", "", NULL, {"-o size=3"}},
                         {",,\n,,\n,,", "size=3", "000/000/000"},
                         {"* *\n *\n* *", "size=3", "101/010/101"},
                         {"\n***\n *\n", "size=3", "000/111/010"},
                         {"* *\n* *\n* *", "", NULL, {"-o rows=3 -o columns=2", "-o size=3"}},
                         {"   1   1   1\n   1   1   1", "", "111/111"},
                         {"[\" * \", \" * \", \" * \"]", "", NULL},
                         {"2,,1\n,2,\n,,", "states=3", NULL, {"-o size=3"}},
                         {"111 111\n111 111", "", NULL},
                         {"x x x\n  x x\nx   x", "", NULL, {"-o rows=3 -o columns=5"}},
                         {"x x\n x \nx x", "", "101/010/101"},
                         {"1 1\n 1 \n1 1\n 1 ", "", NULL, {"-o rows=4 -o columns=3"}},
                         {"  \n11 \n11 ", "", NULL, {"-o size=2", "-o size=3"}},
                         {"\"\"\n1", "", NULL, {"-o rows=2 -o columns=1"}},
                         {"\" xx\"\n\"xx \"", "", "011/110"},
                         {"x,x\n,", "rows=2", "11/00"},
                         {"11//11", "", NULL},
                         {"   \n x \n\nx  ", "size=3", NULL},
                         {"1 1 / 1 1 / 1 1", "", "11/11/11"},
                         {"x,,x\n,x,\nx,,?", "", NULL, {"line 3, column 4: found '?'"}},
                         {"111\n11\n111", "size=3", NULL},
                         {"1,1,1\n1,1\n1,1,1", "size=3", NULL},
                         {"111\n111\n\n", "size=3", NULL},
                         {NULL}});
}

Test(rules, numbers_that_count_up_are_a_heading)
{
    const char *doubtful = "0,1,2\n1,0,2\n2,2,0\n0,1,1";
    expect_all((const sample[]){
        {",0,1,2\n0,0,1,1\n1,1,0,0\n2,0,0,1", "", "011/100/001", {"headings"}},
        {",0,1,2\n0,0,1,1\n1,1,0,0\n2,0,0,1", "states=3", "011/100/001"},
        {"0,1,2\n0,1,1\n1,0,0\n0,0,1", "", "011/100/001"},
        {"   0  1  2\n0  0  1  1\n1  1  0  0\n2  0  0  1", "", "011/100/001"},
        {"|    |   0 |   1 |   2 |\n|---:|----:|----:|----:|\n|  0 |   0 |   1 |   1 |\n"
         "|  1 |   1 |   0 |   0 |\n|  2 |   0 |   0 |   1 |",
         "", "011/100/001"},
        {",0,1\n0,0,1\n1,1,1", "", "01/11"},
        {",a,b\n0,0,1\n1,1,1", "", "01/11"},
        {"   a  b\n0  0  1\n1  1  1", "", "01/11"},
        {"\"\",\"V1\",\"V2\"\n\"1\",0,1\n\"2\",1,1", "", "01/11"},
        {",0,1,2\n0,,,\n1,,1.0,\n2,,,", "", "000/010/000"},
        {",1\n1,1", "size=2", "01/11"},
        {"| 0 | 1 |\n|---|---|\n| 1 | 1 |\n| 1 | 0 |", "", NULL, {"-o size=2"}},
        {"| 0 | 1 |\n|---|---|\n| 1 | 1 |\n| 1 | 0 |", "size=2", "11/10"},
        {doubtful, "states=3", NULL, {"-o rows=4 -o columns=3", "-o size=3"}},
        {doubtful, "states=3 size=3", "102/220/011"},
        {doubtful, "states=3 rows=4", "012/102/220/011"},
        {"0,1,2\n1,0,2\n2,2,0", "states=3", "012/102/220"},
        {NULL}});
}

Test(rules, with_a_size_the_layout_is_free)
{
    const char *nine = "0\n1\n0\n1\n1\n1\n0\n1\n0\n";
    expect_all((const sample[]){
        {nine, "size=3", "010/111/010"},
        {nine, "", "0/1/0/1/1/1/0/1/0", {"-o size=3", "-o columns=1"}},
        {"[0. 1. 0. 1. 1.\n 1. 0. 1. 0.]", "size=3", "010/111/010"},
        {"array([0, 1, 0, 1,\n       1, 1, 0, 1,\n       0])", "size=3", "010/111/010"},
        {"[0 1 0 1 1 1 0 1\n 0 0 0 0 0 0 0 1]", "size=4", "0101/1101/0000/0001"},
        {"01011101\n00000001", "size=4", NULL},
        {"[1 0 1\n 0 1 1]", "rows=3 columns=2", NULL},
        {"[1,0]\n[0,1]\n\n[1,1]\n[0,0]", "", NULL, {"two boards"}},
        {"[1,0]\n[0,1]\n\n[1,1]\n[0,0]", "rows=4", "10/01/11/00"},
        {"0101\n11\n010", "size=3", NULL},
        {"0101\n1101\n0", "size=3", "010/111/010"},
        {"2\n010\n111\n\n000\n110", "rows=2 columns=3", "010/111//000/110"},
        {"2\n010111\n000/110", "rows=2 columns=3", "010/111//000/110"},
        {"3\n010\n111\n\n000\n110", "rows=2 columns=3", NULL, {"board 3 of 3"}},
        {NULL}});
}

Test(rules, a_title_is_told_by_its_shape_in_any_language)
{
    expect_all((const sample[]){
        {"第1关\n010\n111\n010", "", "010/111/010", {"第1关"}},
        {"L1\n010\n111\n010", "", "010/111/010"},
        {"#1\n010\n111\n010", "", "010/111/010"},
        {"2026-03-01\n010\n111\n010", "", "010/111/010"},
        {"Уровень 1\n===\n010\n111", "", NULL, {"could be a title"}},
        {"Уровень 1\n=========\n010\n111", "", "010/111"},
        {"Level 101\n010\n111", "", NULL, {"could be a title", "-o rows=2 -o columns=3"}},
        {"Level 101\n010\n111", "rows=2", "010/111"},
        {"...\n.x.\n.x.\n.x.", "", "000/010/010/010"},
        {"3\n010\n111", "", NULL, {"row 3 of 3"}},
        {"Eingabe: 11\n10", "", NULL, {"-o rows=1 -o columns=2", "-o size=2"}},
        {"Eingabe: 11\n10", "size=2", "11/10"},
        {"Input: 110\n100", "rows=2", "110/100"},
        {"Input:  x \n x \nxxx", "size=3", NULL},
        {NULL}});
}

Test(rules, what_programs_and_pages_give_is_read_or_names_the_way_out)
{
    expect_all(
        (const sample[]){{"[[np.int64(0), np.int64(1)], [np.int64(1), np.int64(1)]]", "", "01/11"},
                         {"[np.False_, np.True_, np.float64(1.0), np.uint8(1)]", "size=2", "01/11"},
                         {"012/120/201", "", NULL, {"-o states=3"}},
                         {"0,4\n2,0", "", NULL, {"-o states=5"}},
                         {NULL}});
#define PAGE "https://www.chiark.greenend.org.uk/~sgtatham/puzzles/js/flip.html#"
    cr_assert_str_eq(SOLVE(PAGE "3x3:d074191345d1644c17058,190\n").data, "100\n110\n011\n");
    cr_assert_str_eq(SOLVE(PAGE "3x3%3Ad074191345d1644c17058%2C190").data, "100\n110\n011\n");
    expect(SOLVE(PAGE "3x3c%23123"), PUZZLED_INVALID_INPUT, "random seed");
}

Test(rules, a_board_is_read_as_itself_or_refused_and_its_size_settles_it)
{
    enum { TRIALS = 20000 };
    rng random = {25};
    int read[2] = {0}, faults = 0;
    for (int trial = 0; trial < TRIALS && faults < 10; trial++) {
        int rows = 1 + (int)rng_below(&random, trial % 8 ? 5 : SHEET_MAX_SIDE);
        int columns = rng_chance(&random, 0.4) ? rows : 1 + (int)rng_below(&random, 6);
        sheet_grid grid = sheet_random_grid(&random, rows, columns);
        sheet saved = sheet_save(&random, &grid);
        char wanted[200], *at = wanted, size[40];
        for (int i = 0; i < rows * columns; i++)
            at += sprintf(at, "%s%d", i && i % columns == 0 ? "/" : "",
                          grid.lit[i / columns][i % columns]);
        sprintf(size, "rows=%d columns=%d", rows, columns);
        for (int sized = 0; sized < 2; sized++) {
            call_result result;
            const char *found = read_back(saved.text, sized ? size : "", &result);
            bool is_right = found
                                ? strcmp(found, wanted) == 0 || (!sized && saved.is_like_lit_square)
                                : !sized || saved.may_slide;
            cr_expect(is_right, "%s\nis %s, but with sized=%d gave %s %s", saved.text, wanted,
                      sized, found, result.message);
            faults += !is_right;
            read[sized] += found != NULL;
        }
    }
    cr_assert(read[0] > TRIALS * 0.6 && read[1] > TRIALS * 0.85, "%d, %d", read[0], read[1]);
}
