#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "jetpack_baseline.h"
#include "oracle.h"

static call_result solve(const grid *field, rules kind, const char *goal)
{
    return RUN(.puzzle = grid_text(field, kind.is_toggle),
               .format = kind.is_toggle ? "toggle" : "coci",
               .options = OPTIONS("goal", goal, "finish", kind.must_finish_off ? "off" : "any"));
}

/* Returns whether the flight fires on its first move. */
static bool assert_flies(const grid *field, rules kind, call_result result)
{
    const char *text = grid_text(field, kind.is_toggle);
    cr_assert_eq(result.outcome, PUZZLED_OK, "%s\n%s", result.message, text);
    schedule answer;
    schedule_parse(&answer, result.data);
    cr_assert_str_eq(result.data, schedule_text(&answer));
    cr_assert_eq(result.steps, (uint64_t)answer.count);
    cr_assert(is_right(field, &answer, kind), "%s\n%s", text, result.data);
    return answer.count && answer.pairs[0][0] == kind.is_toggle;
}

static void assert_impossible(const grid *field, best_flights best, call_result result)
{
    cr_assert_eq(result.outcome, PUZZLED_UNSOLVABLE, "%s", grid_text(field, false));
    cr_assert_str_eq(result.data, "IMPOSSIBLE\n");
    if (best.columns_reached == field->columns) {
        cr_assert(strstr(result.message, "finish=any"));
        return;
    }
    cr_assert_eq(strtol(strrchr(result.message, ' '), NULL, 10), best.columns_reached + 1);
    cr_assert_eq(strtol(call_detail("unreachable_column"), NULL, 10), best.columns_reached + 1);
}

static void assert_best(const grid *field, rules kind, best_flights best, const char *goal)
{
    call_result result = solve(field, kind, goal);
    if (best.fewest == NO_FLIGHT) {
        assert_impossible(field, best, result);
        return;
    }
    bool avoids_zero = !kind.is_toggle && strcmp(goal, "fewest") != 0;
    bool waits =
        avoids_zero ? best.fewest_waiting != NO_FLIGHT : best.fewest_waiting == best.fewest;
    cr_assert_eq(assert_flies(field, kind, result), !waits);
    cr_assert_eq((int)result.steps, waits ? best.fewest_waiting : best.fewest);
    cr_assert_eq(result.optimal, (int)result.steps == best.fewest);
    cr_assert_eq(result.warning_count, (size_t)(avoids_zero && !waits));
}

Test(solve, agrees_with_brute_force_on_verdict_and_minimum)
{
    rng random = {1};
    int impossible = 0, only_powered = 0, costs_to_wait = 0;
    for (int round = 0; round < 1300; round++) {
        grid field;
        grid_random(&field, &random, 1 + round % 13, 0.1 * (round % 7), round % 3 == 0);
        for (int finish_off = 0; finish_off < 2; finish_off++) {
            best_flights best = try_everything(&field, finish_off);
            impossible += best.fewest == NO_FLIGHT;
            only_powered += best.fewest == NO_FLIGHT && best.columns_reached == field.columns;
            costs_to_wait += best.fewest_waiting > best.fewest && best.fewest != NO_FLIGHT;
            for (int is_toggle = 0; is_toggle < 2; is_toggle++) {
                assert_best(&field, (rules){is_toggle, finish_off}, best, "fewest");
                assert_best(&field, (rules){is_toggle, finish_off}, best,
                            round % 2 ? "auto" : "any");
            }
        }
    }
    cr_assert(impossible > 100 && only_powered > 10 && costs_to_wait > 10,
              "the sample misses a kind of field: %d, %d, %d", impossible, only_powered,
              costs_to_wait);
}

static int textbook_minimum(const grid *field)
{
    static int table[JETPACK_BASELINE_STATES * MAX_COLUMNS];
    char powered[MAX_COLUMNS];
    const char *rows[ROWS];
    for (int row = 0; row < ROWS; row++)
        rows[row] = field->rows[row];
    return jetpack_baseline(rows, (size_t)field->columns, table, powered);
}

Test(solve, flies_fields_around_every_block_size_as_well_as_the_textbook_table)
{
    rng random = {2};
    for (int edge = 32; edge <= 1024; edge *= 2) {
        for (int round = 0; round < 7 * 6; round++) {
            grid field;
            grid_random(&field, &random, edge - 3 + round % 7, 0.15 * (1 + round % 6), true);
            rules kind = {.is_toggle = round % 2};
            call_result result = solve(&field, kind, "fewest");
            assert_flies(&field, kind, result);
            cr_assert_eq((int)result.steps, textbook_minimum(&field));
        }
    }
}

/* The upper corridor needs an operation in every other column of one half, and the lower one in
 * every other column of a little more than the other half. */
Test(solve, picks_the_better_of_two_corridors_that_are_hundreds_of_operations_apart)
{
    for (int split = 700; split <= 900; split += 200) {
        grid field;
        grid_random(&field, &(rng){0}, MAX_COLUMNS, 1, false);
        for (int column = 0; column < MAX_COLUMNS; column++) {
            int upper = column < ROWS ? ROWS - 1 - column : column < split ? column % 2 : 0;
            field.rows[upper][column] = '.';
            field.rows[ROWS - 1 - (column >= split && column % 2)][column] = '.';
        }
        call_result result = solve(&field, (rules){0}, "fewest");
        cr_assert_eq(assert_flies(&field, (rules){0}, result), split == 700);
        cr_assert_eq((int)result.steps, textbook_minimum(&field));
        cr_assert_gt(result.steps, 300);
    }
}

Test(solve, finishes_off_by_default_when_either_format_is_toggle)
{
    const char *coci = NINE("..\n") ".X\n", *toggle = NINE("..\n") ".#\n";
    cr_assert_str_eq(RUN(.puzzle = coci).data, "1\n0 1\n");
    cr_assert_eq(RUN(.puzzle = coci, .output_format = "toggle").outcome, PUZZLED_UNSOLVABLE);
    cr_assert_eq(RUN(.puzzle = toggle, .output_format = "coci").outcome, PUZZLED_UNSOLVABLE);
    cr_assert_eq(RUN(.puzzle = toggle).outcome, PUZZLED_UNSOLVABLE);
    cr_assert_str_eq(RUN(.puzzle = toggle, .options = OPTIONS("finish", "any")).data, "1\n1 2\n");
}

Test(solve, answers_the_same_whatever_job_came_before)
{
    char *first = strdup(RUN(.puzzle = EXAMPLE).data);
    grid field;
    grid_random(&field, &(rng){3}, 999, 0.5, true);
    cr_assert_eq(RUN(.puzzle = grid_text(&field, false)).outcome, PUZZLED_OK);
    cr_assert_str_eq(RUN(.puzzle = EXAMPLE).data, first);
    free(first);
}
