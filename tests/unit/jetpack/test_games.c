/* What a game asks for: other notations, JSON, a start in mid-flight, and a difficulty. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/notations.h"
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
