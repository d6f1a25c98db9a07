/* The format json: any wiring, and a target for each light. */
#include <stdio.h>

#include "common/rng.h"
#include "jobs.h"
#include "oracle.h"

#define SWITCHES "{\"board\": [1, 1, 0], \"buttons\": [[1, 2], [3]]}"

enum { MAX_PARTS = 9, MAX_COMBINATIONS = 4000 };

typedef struct {
    int states, lights, buttons;
    int board[MAX_PARTS], target[MAX_PARTS];
    bool wired[MAX_PARTS][MAX_PARTS];
} wiring;

static bool wins(const wiring *self, const int *presses)
{
    for (int light = 0; light < self->lights; light++) {
        int state = self->board[light];
        for (int button = 0; button < self->buttons; button++)
            state += presses[button] * self->wired[button][light];
        if (state % self->states != self->target[light])
            return false;
    }
    return true;
}

/* The fewest presses, or -1. *count is the number of solutions. */
static int try_everything(const wiring *self, int *count)
{
    int presses[MAX_PARTS + 1] = {0}, fewest = -1;
    for (*count = 0; !presses[self->buttons];) {
        int steps = 0, button = 0;
        for (int i = 0; i < self->buttons; i++)
            steps += presses[i];
        if (wins(self, presses) && ((*count)++ == 0 || steps < fewest))
            fewest = steps;
        while (++presses[button] == self->states)
            presses[button++] = 0;
    }
    return fewest;
}

static wiring random_wiring(rng *random, int states)
{
    int most = 0;
    for (int product = states; product <= MAX_COMBINATIONS && most < MAX_PARTS; product *= states)
        most++;
    wiring self = {states, 1 + (int)rng_below(random, 5), 1 + (int)rng_below(random, most)};
    for (int light = 0; light < self.lights; light++) {
        self.board[light] = (int)rng_below(random, states);
        self.target[light] = (int)rng_below(random, states);
        for (int button = 0; button < self.buttons; button++)
            self.wired[button][light] = rng_chance(random, 0.5);
    }
    return self;
}

static char *print_list(char *at, const int *numbers, int count)
{
    *at++ = '[';
    for (int i = 0; i < count; i++)
        at += sprintf(at, "%s%d", i ? "," : "", numbers[i]);
    return stpcpy(at, "]");
}

static const char *print_wiring(const wiring *self)
{
    static char text[1000];
    char *at = text + sprintf(text, "{\"states\": %d, \"board\": ", self->states);
    at = stpcpy(print_list(at, self->board, self->lights), ", \"target\": ");
    at = stpcpy(print_list(at, self->target, self->lights), ", \"buttons\": [");
    for (int button = 0; button < self->buttons; button++) {
        int lights[MAX_PARTS], count = 0;
        for (int light = 0; light < self->lights; light++)
            if (self->wired[button][light])
                lights[count++] = light + 1;
        at = stpcpy(print_list(at, lights, count), button + 1 < self->buttons ? "," : "]}");
    }
    return text;
}

static int power(long base, long exponent)
{
    int product = 1;
    while (exponent--)
        product *= (int)base;
    return product;
}

/* As the last result's details give it. */
static int reported_solutions(int states)
{
    if (call_detail("nullity"))
        return power(states, strtol(call_detail("nullity"), NULL, 10));
    int product = 1;
    for (char *at = (char *)call_detail("solutions"); *at; at += strspn(at, " *")) {
        long base = strtol(at, &at, 10);
        product *= power(base, strtol(at + 1, &at, 10));
    }
    return product;
}

Test(wiring, random_wirings_match_brute_force)
{
    rng random = {16};
    int verdicts[2] = {0};
    for (int trial = 0; trial < 1800; trial++) {
        wiring made = random_wiring(&random, 2 + trial % 9);
        const char *puzzle = print_wiring(&made);
        int count, fewest = try_everything(&made, &count), presses[MAX_PARTS] = {0};
        call_result result = SOLVE(puzzle, OPTIONS("goal", "fewest"));
        cr_assert_eq(result.outcome, count ? PUZZLED_OK : PUZZLED_UNSOLVABLE, "%s", puzzle);
        verdicts[count > 0]++;
        if (count) {
            cr_assert(result.optimal && result.steps == (uint64_t)fewest, "%s", puzzle);
            cr_assert_eq(reported_solutions(made.states), count, "%s", puzzle);
            for (int i = 0; i < made.buttons; i++)
                presses[i] = result.data[strlen("{\"presses\": [") + 3 * i] - '0';
            cr_assert(wins(&made, presses), "%s", puzzle);
        }
        char *answer = keep(result);
        cr_assert(count || strstr(answer, "proof"));
        expect(CHECK(puzzle, .answer = answer, OPTIONS("require", "fewest")), PUZZLED_OK, "");

        char guess[100] = "{\"presses\": ";
        presses[rng_below(&random, made.buttons)] = (int)rng_below(&random, made.states);
        stpcpy(print_list(guess + strlen(guess), presses, made.buttons), "}");
        cr_assert_eq(CHECK(puzzle, .answer = guess).outcome,
                     wins(&made, presses) ? PUZZLED_OK : PUZZLED_WRONG_ANSWER, "%s", puzzle);
        free(answer);
    }
    cr_assert(verdicts[false] > 300 && verdicts[true] > 300);
}

Test(wiring, the_answer_has_the_shape_of_the_board_or_of_the_buttons)
{
    static const char *const samples[][2] = {
        {SWITCHES, "{\"presses\": [1, 0], \"steps\": 1, \"optimal\": true}\n"},
        {"{\"board\": [[true, 1.0], [1, 0]]}",
         "{\"presses\": [[1, 0], [0, 0]], \"steps\": 1, \"optimal\": true}\n"},
        {"{\"board\": [[1, null], [0, 1]], \"buttons\": [[1], [4], []]}",
         "{\"presses\": [1, 1, 0], \"steps\": 2, \"optimal\": true}\n"},
        {"{\"board\": [0, 0, 0], \"wrap\": true, \"target\": \"on\", \"press\": \"1\"}",
         "{\"presses\": [1, 1, 1], \"steps\": 3, \"optimal\": true}\n"},
        {"{\"board\": [1, 0], \"buttons\": [[1, 2]]}",
         "{\"impossible\": true, \"proof\": [1, 1]}\n"},
        {"2\n1\n1\n1\n0\n",
         "{\"solutions\": [\n{\"presses\": [[1]], \"steps\": 1, \"optimal\": true},\n"
         "{\"presses\": [[0]], \"steps\": 0, \"optimal\": true}\n]}\n"},
    };
    for (EACH(sample, samples)) {
        cr_expect_str_eq(SOLVE((*sample)[0], .output_format = "json").data, (*sample)[1]);
        expect(CHECK((*sample)[0], .answer = (*sample)[1]), PUZZLED_OK, "");
    }
    cr_assert_str_eq(SOLVE(SWITCHES, .output_format = "grid").data, "10\n");
    expect(CHECK(SWITCHES, .answer = "1 0"), PUZZLED_OK, "");
    expect(CHECK(SWITCHES, .answer = "{\"presses\": [1]}"), PUZZLED_WRONG_ANSWER, "expected 1 x 2");
    expect(SOLVE(SWITCHES, .output_format = "svg"), PUZZLED_UNSUPPORTED, "ask for json");
}

Test(wiring, a_mistake_is_named_with_its_path_and_its_place)
{
    static const char *const samples[][2] = {
        {"{\"board\": [[1, 0],\n [1, 2]]}", "line 2, column 6: board[1][1]: found 2, expected"},
        {"{\"board\": [[1, 0], [1]]}",
         "column 20: board[1]: found a list of 1, expected a row of 2"},
        {"{\"states\": 3}", "column 1: board: found no such field"},
        {"{\"a,\\\"\": [], \"board\": [1]}", "column 10: a,\": found an unknown field"},
        {"{\"board\": [1], \"buttons\": [[0]]}",
         "column 29: buttons[0][0]: found 0, expected a light from 1"},
        {"{\"board\": [1], \"buttons\": [[2]]}", "from 1 to 1"},
        {"{\"board\": [1], \"buttons\": [[1, 1]]}", "only once"},
        {"{\"board\": [1, 0], \"target\": [1]}", "one for each of the board's 1 x 2"},
        {"{\"board\": [1], \"board\": [0]}", "duplicate"},
        {"{\"board\": [1,]}", "column 14: found a mistake in the JSON"},
        {"{\"board\": [1]} 1", "nothing after the JSON object"},
        {"{\"board\": [[[[[[[[1]]]]]]]]}", "nested more than 6 deep"},
    };
    for (EACH(sample, samples))
        expect(SOLVE((*sample)[0]), PUZZLED_INVALID_INPUT, (*sample)[1]);
    expect(SOLVE(SWITCHES, OPTIONS("wrap", "true")), PUZZLED_UNSUPPORTED, "press and wrap");
    expect(SOLVE("{\"board\": [1], \"states\": 3}", OPTIONS("states", "4")), PUZZLED_UNSUPPORTED,
           "one place only");
    expect(SOLVE("{\"board\": [1], \"target\": 0}", OPTIONS("target", "on")), PUZZLED_UNSUPPORTED,
           "option target");
}

/* Button i changes light i and the next, so the one solution presses every other button. */
static call_result solve_chain(int lights, int buttons)
{
    static char text[MAX_TEXT];
    char *at = stpcpy(text, "{\"board\": [1");
    for (int i = 1; i < lights; i++)
        at = stpcpy(at, ",1");
    at = stpcpy(at, "], \"buttons\": [");
    for (int i = 1; i < buttons; i++)
        at += sprintf(at, "[%d,%d],", i, i + 1);
    sprintf(at, "[%d]]}", buttons);
    return SOLVE(text);
}

Test(wiring, the_limit_is_2500_lights_and_2500_buttons)
{
    call_result result = solve_chain(2500, 2500);
    cr_assert(result.outcome == PUZZLED_OK && result.steps == 1250 && result.optimal);
    cr_assert_eq(solve_chain(2500, 100).outcome, PUZZLED_UNSOLVABLE);
    expect(solve_chain(2501, 2500), PUZZLED_TOO_LARGE, "2501 lights");
    expect(solve_chain(2500, 2501), PUZZLED_TOO_LARGE, "buttons: found 2501");
}

Test(wiring, the_option_target_takes_a_board)
{
    cr_assert_str_eq(SOLVE("000/000/000", OPTIONS("target", "010/111/010")).data,
                     "000\n010\n000\n");
    cr_assert_str_eq(SOLVE("..\n..", OPTIONS("target", "1110")).data, "10\n00\n");
    cr_assert_str_eq(SOLVE("□□\n□□", OPTIONS("target", "■■/■□", "on", "■")).data, "10\n00\n");
    cr_assert_str_eq(SOLVE("1#2", OPTIONS("target", "0#0", "hole", "#", "states", "3")).data,
                     "201\n");
    expect(CHECK("00/00", .answer = "00/00", OPTIONS("target", "01/00")), PUZZLED_WRONG_ANSWER,
           "row 1, column 2 off");
    expect(SOLVE("00/00", OPTIONS("target", "111/101")), PUZZLED_INVALID_INPUT, "found 2 x 3");
    expect(SOLVE("00/00", OPTIONS("target", "11/12")), PUZZLED_INVALID_INPUT, "target: found '2'");
    expect(SOLVE("00", OPTIONS("target", "1#", "hole", "#")), PUZZLED_INVALID_INPUT, "a hole");
}

Test(wiring, lines_change_a_whole_row_and_column)
{
    rng random = {17};
    for (int trial = 0; trial < 100; trial++) {
        game made = game_variant(&random, 2 + trial % 3, 6);
        made.wrap = false;
        made.press = "lines";
        made.mask = "00000100000/00000100000/00000100000/00000100000/00000100000/11111111111/"
                    "00000100000/00000100000/00000100000/00000100000/00000100000";
        int count, fewest = game_fewest(&made, &count);
        call_result result = SOLVE(game_text(&made), .options = game_options(&made, "fewest"));
        cr_assert_eq(result.outcome == PUZZLED_OK ? (int)result.steps : -1, fewest);
        char *answer = keep(result);
        expect(CHECK(game_text(&made), .answer = answer, .options = game_options(&made, "any")),
               PUZZLED_OK, "");
        free(answer);
    }
}
