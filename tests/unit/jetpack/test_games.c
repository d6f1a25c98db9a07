/* What a game asks for: other notations, JSON, a start in mid-flight, and a difficulty. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/notations.h"
#include "../common/sheets.h"
#include "oracle.h"

enum { FAR = 1 << 20 };

/* The fewest operations from a row, counted from 0 at the top, by a forward table. */
static int count_fewest(const grid *field, int start)
{
    int costs[2][ROWS], fewest = FAR; /* by whether the last move was on, and by row */
    for (int i = 0; i < 2 * ROWS; i++)
        costs[i / ROWS][i % ROWS] = i == start ? 0 : FAR;
    for (int column = 1; column < field->columns; column++) {
        int next[2][ROWS];
        for (int i = 0; i < 2 * ROWS; i++)
            next[i / ROWS][i % ROWS] = FAR;
        for (int i = 0; i < 4 * ROWS; i++) {
            int row = i % ROWS, was_on = i / ROWS % 2, on = i / (2 * ROWS);
            int to = on ? row - (row > 0) : row + (row < ROWS - 1);
            int cost = costs[was_on][row] + (on && !was_on);
            if (field->rows[to][column] == '.' && cost < next[on][to])
                next[on][to] = cost;
        }
        memcpy(costs, next, sizeof costs);
    }
    for (int i = 0; i < 2 * ROWS; i++)
        fewest = costs[i / ROWS][i % ROWS] < fewest ? costs[i / ROWS][i % ROWS] : fewest;
    return fewest < FAR ? fewest : NO_FLIGHT;
}

static const char *number(int value)
{
    static char digits[16];
    sprintf(digits, "%d", value);
    return digits;
}

Test(games, a_flight_may_start_in_any_row)
{
    static grid field;
    rng random = {18};
    for (int trial = 0; trial < 600; trial++) {
        int start = trial % ROWS;
        grid_random(&field, &random, 1 + (int)rng_below(&random, 70), 0.15, false);
        field.rows[start][0] = '.';
        const char *options[] = {"start_row", number(start + 1), "goal", "fewest",
                                 "require",   "fewest",          NULL};
        call_result result = RUN(.puzzle = grid_text(&field, false), .options = options,
                                 .format = "coci", .output_format = trial % 3 ? "coci" : "json");
        cr_assert_eq(result.outcome == PUZZLED_OK ? (int)result.steps : NO_FLIGHT,
                     count_fewest(&field, start), "%s", grid_text(&field, false));
        char *answer = strdup(result.data);
        result = RUN(CALL_CHECK, grid_text(&field, false), .format = "coci", .answer = answer,
                     .options = options);
        cr_assert_eq(result.outcome, PUZZLED_OK, "%s", result.message);
        free(answer);
    }
    call_result result = RUN(.puzzle = "X..\n" NINE("...\n"), .options = OPTIONS("start_row", "1"));
    cr_assert(result.line == 1 && strstr(result.message, "starts in row 1"));
    cr_assert_eq(RUN(.puzzle = EXAMPLE, .options = OPTIONS("start_row", "11")).outcome,
                 PUZZLED_INVALID_INPUT);
}

/* Tries every sequence of moves. Rows count from 0 at the top. */
static int try_hint(const grid *field, int row, int column, bool is_on, bool must_finish_off)
{
    int fewest = NO_FLIGHT, moves = field->columns - 1 - column;
    for (unsigned on = 0; on < 1U << moves; on++) {
        bool arrives = !(must_finish_off && moves && on >> (moves - 1));
        for (int move = 0, at = row; move < moves; move++) {
            at += on >> move & 1 ? -(at > 0) : at < ROWS - 1;
            arrives &= field->rows[at][column + move + 1] == '.';
        }
        int count = __builtin_popcount(on & ~(on << 1 | is_on));
        fewest = arrives && (fewest == NO_FLIGHT || count < fewest) ? count : fewest;
    }
    return fewest;
}

/* Flies a coci answer in the whole field's times, and counts the operations that are new. */
static int fly_hint(const grid *field, int row, int column, bool is_on, const char *answer)
{
    static schedule plan;
    schedule_parse(&plan, answer);
    int count = 0;
    for (int move = column, next = 0; move + 1 < field->columns; move++) {
        next += next < plan.count && move >= plan.pairs[next][0] + plan.pairs[next][1];
        bool on = next < plan.count && move >= plan.pairs[next][0];
        count += on && !is_on;
        is_on = on;
        row += on ? -(row > 0) : row < ROWS - 1;
        cr_assert_eq(field->rows[row][move + 1], '.');
    }
    cr_assert(plan.count == 0 || plan.pairs[0][0] >= column);
    return count;
}

static void expect_hint(const grid *field, int row, int column, bool is_on, bool is_toggle)
{
    char at[2][12], answer[100];
    sprintf(at[0], "%d", row + 1);
    sprintf(at[1], "%d", column + 1);
    const char *const *options =
        OPTIONS("start_row", at[0], "start_column", at[1], "start_on", is_on ? "true" : "false",
                "goal", "fewest", "require", "fewest");
    const char *puzzle = grid_text(field, is_toggle), *format = is_toggle ? "toggle" : "coci";
    call_result result = RUN(.puzzle = puzzle, .format = format, .options = options);
    if (field->rows[row][column] != '.') {
        cr_assert(result.line == (uint64_t)row + 2 && result.column == (uint64_t)column + 1);
        return;
    }
    int fewest = try_hint(field, row, column, is_on, is_toggle);
    cr_assert_eq(result.outcome == PUZZLED_OK ? (int)result.steps : NO_FLIGHT, fewest,
                 "%sfrom %s, %s", puzzle, at[0], at[1]);
    if (fewest != NO_FLIGHT && !is_toggle)
        cr_assert(result.optimal && fly_hint(field, row, column, is_on, result.data) == fewest);
    snprintf(answer, sizeof answer, "%s", result.data);
    result = RUN(CALL_CHECK, puzzle, .format = format, .answer = answer, .options = options);
    cr_assert(result.outcome == PUZZLED_OK && (fewest == NO_FLIGHT || (int)result.steps == fewest));
}

Test(games, a_hint_from_any_cell_with_the_jetpack_on_or_off_equals_brute_force)
{
    static grid field;
    rng random = {25};
    for (int trial = 0; trial < 60; trial++) {
        grid_random(&field, &random, 1 + trial % 10, 0.15 + 0.1 * (trial % 3), true);
        for (int i = 0; i < 2 * ROWS * field.columns; i++)
            expect_hint(&field, i / 2 % ROWS, i / 2 / ROWS, i % 2, trial / 10 % 2);
    }
}

Test(games, holding_on_is_no_new_operation_and_the_past_is_no_part_of_a_hint)
{
    const char *puzzle = "{\"columns\": [0, 0, 0, 3, 0], \"start_column\": 2, \"start_on\": true}";
    cr_assert_str_eq(
        RUN(.puzzle = puzzle).data,
        "{\"operations\": [{\"start\": 1, \"duration\": 2}], \"steps\": 0, \"optimal\": true}\n");
    call_result result = RUN(CALL_CHECK, puzzle, .answer = "1\n0 3\n");
    cr_assert(result.outcome == PUZZLED_WRONG_ANSWER && strstr(result.message, "starts before"));
    cr_assert_eq(RUN(.puzzle = puzzle, .options = OPTIONS("start_column", "3")).outcome,
                 PUZZLED_UNSUPPORTED);
    cr_assert(strstr(RUN(.puzzle = EXAMPLE, .options = OPTIONS("start_column", "12")).message,
                     "one of the field's 11 columns"));
    /* The same as a typed puzzle. */
    result = RUN(CALL_SOLVE, "\x0A\x05\0\0\0\x03\0\x18\x02\x20\x01", 11, "proto", "coci");
    cr_assert(strcmp(result.data, "1\n1 2\n") == 0 && result.steps == 0);
}

Test(games, a_range_of_steps_gives_each_minimum_in_it_and_no_other)
{
    unsigned seen = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        call_result made = RUN(CALL_GENERATE, .seed = seed, .options = OPTIONS("steps", "5-8"));
        char *puzzle = strdup(made.data);
        cr_assert_eq(RUN(.puzzle = puzzle).steps, made.steps);
        seen |= 1U << made.steps;
        free(puzzle);
    }
    cr_assert_eq(seen, 0xF << 5);
    cr_assert_eq(RUN(CALL_GENERATE, .options = OPTIONS("steps", "14-99")).steps, 14);
}

Test(games, steps_gives_a_field_whose_minimum_is_exactly_that_under_all_options)
{
    static grid field = {100};
    for (int trial = 0; trial < 220; trial++) {
        int steps = trial < 219 ? trial % 11 : 49;
        call_result result = RUN(CALL_GENERATE, .seed = (uint64_t)trial,
                                 .options = OPTIONS("columns", "100", "steps", number(steps),
                                                    "density", trial % 2 ? "0.3" : "0"));
        cr_assert(result.outcome == PUZZLED_OK && result.steps == (uint64_t)steps &&
                  result.optimal);
        for (int row = 0; row < ROWS; row++)
            memcpy(field.rows[row], result.data + strlen("100\n") + row * 101, 100);
        cr_assert_eq(count_fewest(&field, ROWS - 1), steps);
        result = RUN(.puzzle = grid_text(&field, false), .options = OPTIONS("finish", "off"));
        cr_assert(result.steps == (uint64_t)steps && result.warning_count == 0);
    }
    cr_assert_eq(RUN(CALL_GENERATE, .options = OPTIONS("columns", "100", "steps", "50")).outcome,
                 PUZZLED_GAVE_UP);
}

Test(games, check_can_require_the_fewest_and_gives_places_as_details)
{
    const char *empty = NINE("....\n") "....\n";
    cr_assert_eq(RUN(CALL_CHECK, empty, .format = "coci", .answer = "1\n1 1\n").outcome,
                 PUZZLED_OK);
    cr_assert_eq(RUN(CALL_CHECK, empty, .format = "coci", .answer = "1\n1 1\n",
                     .options = OPTIONS("require", "fewest"))
                     .outcome,
                 PUZZLED_WRONG_ANSWER);
    cr_assert_str_eq(call_detail("fewest"), "0");

    cr_assert_eq(RUN(CALL_CHECK, EXAMPLE, .answer = "1\n1 1\n").outcome, PUZZLED_WRONG_ANSWER);
    cr_assert_str_eq(call_detail("operation"), "1");
    cr_assert_str_eq(call_detail("row"), "10");
    cr_assert_str_eq(call_detail("column"), "4");
    cr_assert_eq(
        RUN(CALL_CHECK, EXAMPLE, .answer = "2\n1 4\n6 2\n", .options = OPTIONS("goal", "best"))
            .outcome,
        PUZZLED_INVALID_INPUT);
}

Test(games, json_holds_a_field_with_its_start_and_a_flight)
{
    cr_assert_str_eq(
        RUN(.puzzle = "{\"columns\": [0, 1, 0]}").data,
        "{\"operations\": [{\"start\": 0, \"duration\": 1}], \"steps\": 1, \"optimal\": true}\n");
    cr_assert_str_eq(RUN(.puzzle = "{\"columns\": [0, 1, 0], \"start_row\": 1}").data,
                     "{\"operations\": [], \"steps\": 0, \"optimal\": true}\n");
    cr_assert_str_eq(RUN(.puzzle = "{\"columns\": [0, 3]}").data,
                     "{\"impossible\": true, \"unreachable_column\": 2}\n");
    cr_assert(strstr(RUN(.puzzle = "{\"columns\": [0, 1024]}").message, "column 17: columns[1]"));

    static const char *const formats[] = {"json", "proto"};
    for (int i = 0; i < 2; i++) {
        call_result made = RUN(CALL_GENERATE, .output_format = formats[i],
                               .options = OPTIONS("start_row", "2", "steps", "3", "density", "1"));
        char *puzzle = memcpy(malloc(made.size), made.data, made.size);
        cr_assert_eq(RUN(CALL_SOLVE, puzzle, made.size, formats[i]).steps, 3);
        free(puzzle);
    }
}

/* A picture shows every cell, and so what was read. */
static call_result draw(const char *puzzle, const char *on)
{
    return RUN(.puzzle = puzzle, .output_format = "art", .options = on ? OPTIONS("on", on) : NULL);
}

Test(games, a_field_is_read_back_from_every_notation_and_damage_never_shrinks_it)
{
    static grid field;
    rng random = {19};
    for (const notation_form *form = notation_forms; form->open; form++) {
        for (int trial = 0; trial < 60; trial++) {
            int lights[ROWS * PRINT_MAX_SIDE], width = 3 + (int)rng_below(&random, 9);
            grid_random(&field, &random, width, 0.4, true);
            for (int cell = 0; cell < ROWS * width; cell++)
                lights[cell] = field.rows[cell / width][cell % width] != '.';
            char *wanted = strdup(draw(grid_text(&field, false), NULL).data);
            printed_grid printed = notation_spell(form, ROWS, width, lights);
            const char *puzzle = notation_print(form, &printed);
            call_result result = draw(puzzle, form->on);
            cr_assert_str_eq(result.data, wanted, "%s\n%s", puzzle, result.message);

            notation_damage(&printed, trial % 2 ? 0 : (int)rng_below(&random, ROWS), &random);
            result = draw(notation_print(form, &printed), form->on);
            cr_assert(result.line > 0 || strcmp(result.data, wanted) == 0, "%s", puzzle);
            free(wanted);
        }
    }
    cr_assert_eq(RUN(.puzzle = "#REF!,X,.\n" NINE(".,.,.\n")).line, 1);
}

static char *draw_sheet(const sheet_grid *cells)
{
    static grid field;
    field = (grid){cells->columns};
    for (int i = 0; i < ROWS * field.columns; i++)
        field.rows[i % ROWS][i / ROWS] = cells->lit[i % ROWS][i / ROWS] ? 'X' : '.';
    return strdup(draw(grid_text(&field, false), NULL).data);
}

Test(games, a_saved_field_is_read_as_itself_or_refused_and_its_width_settles_it)
{
    enum { TRIALS = 3000 };
    rng random = {26};
    int read = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        sheet_grid cells = sheet_random_grid(&random, ROWS, 1 + (int)rng_below(&random, 12));
        cells.lit[ROWS - 1][0] = false;
        char *wanted = draw_sheet(&cells);
        sheet saved = sheet_save(&random, &cells);
        call_result result = draw(saved.text, NULL);
        bool is_refused = result.outcome == PUZZLED_INVALID_INPUT && result.line;
        cr_assert(is_refused || strcmp(result.data, wanted) == 0, "%s", saved.text);
        read += !is_refused;
        result = RUN(.puzzle = saved.text, .output_format = "art",
                     .options = OPTIONS("columns", number(cells.columns)));
        cr_assert(strcmp(result.data, wanted) == 0 || (saved.may_slide && !result.size), "%s\n%s",
                  saved.text, result.message);
        free(wanted);
    }
    cr_assert_gt(read, TRIALS / 2);
}

Test(games, a_field_follows_the_rules_of_every_grid)
{
#define FOUR(row) row row row row
    const struct {
        const char *text, *columns, *refusal;
    } cases[] = {
        {FOUR("\t\t\n\t\t\n") "\t\t\n\tx\t\n", NULL, "-o columns=3"},
        {FOUR("\t\t\n\t\t\n") "\t\t\n\tx\t\n", "3"},
        {"3,,\n" NINE(",,\n") ",1,\n"},
        {NINE("   \n") " X \n", "3"},
        {"0,1,2\n" NINE("0,0,0\n") "0,1,0\n"},
        {",0,1,2\n0,.,.,.\n1,.,.,.\n2,.,.,.\n3,.,.,.\n4,.,.,.\n5,.,.,.\n6,.,.,.\n7,.,.,.\n"
         "8,.,.,.\n9,.,X,.\n"},
        {NINE("0\n0\n0\n") "0\n1\n0\n", "3"},
        {NINE("...") ".X.", NULL, "row 2 of 10"},
        {"第1关\n" NINE("000\n") "010\n"},
        {"#1\n" NINE("...\n") ".X.\n"},
        {"2026-03-01\n" NINE("000\n") "010\n"},
        {"[" NINE("[np.int64(0), np.int64(0), np.int64(0)], ") "[np.int64(0), np.int64(1), "
                                                               "np.int64(0)]]"},
    };
    char *wanted = strdup(draw(NINE("...\n") ".X.\n", NULL).data);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        call_result result =
            RUN(.puzzle = cases[i].text, .output_format = "art",
                .options = cases[i].columns ? OPTIONS("columns", cases[i].columns) : NULL);
        cr_expect(cases[i].refusal ? !result.size && strstr(result.message, cases[i].refusal)
                                   : strcmp(result.data, wanted) == 0,
                  "case %zu: %s", i, result.message);
    }
    free(wanted);
}
