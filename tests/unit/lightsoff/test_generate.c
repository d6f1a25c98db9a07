#include "jobs.h"
#include "oracle.h"

Test(generate, the_seed_alone_decides_the_puzzle)
{
    char *first = keep(GENERATE(.seed = 7));
    game made = game_of(first);
    cr_assert(made.rows == 5 && made.columns == 5);
    cr_assert_str_neq(GENERATE(.seed = 8).data, first);
    GENERATE(OPTIONS("size", "70", "target", "on"));
    cr_assert_str_eq(GENERATE(.seed = 7).data, first);
    free(first);
}

Test(generate, rows_and_columns_override_the_size)
{
    game made = game_of(GENERATE(OPTIONS("size", "4", "columns", "9")).data);
    cr_assert(made.rows == 4 && made.columns == 9);
    cr_assert(strncmp(GENERATE(OPTIONS("rows", "2", "header", "true")).data, "2 5\n", 4) == 0);
}

Test(generate, each_format_holds_the_same_solvable_and_unfinished_puzzle)
{
    static const char *const formats[] = {"codechef", "pbm", "flip", "proto"};
    static const char *const rules[][7] = {
        {"size", "1"},
        {"size", "4"},
        {"size", "9"},
        {"size", "6", "wrap", "true"},
        {"size", "4", "press", "110/010/001", "wrap", "true"},
    };
    for (EACH(options, rules)) {
        for (uint64_t seed = 0; seed < 5; seed++) {
            char *grid = keep(GENERATE(.options = *options, .seed = seed));
            call_result solved = SOLVE(grid, .options = *options);
            cr_assert(solved.outcome == PUZZLED_OK && solved.steps > 0 && !solved.warning_count);
            char *answer = keep(solved);
            for (EACH(format, formats)) {
                call_result made = GENERATE(.output_format = *format, .options = *options, seed);
                char *puzzle = keep(made);
                bool has_rules = format >= &formats[2];
                expect(CHECK(puzzle, made.size, *format, .answer = answer, .answer_format = "grid",
                             .options = has_rules ? NULL : *options),
                       PUZZLED_OK, "");
                free(puzzle);
            }
            free(answer);
            free(grid);
        }
    }
}

Test(generate, variants_are_solvable_under_their_options)
{
    rng random = {6};
    for (int trial = 0; trial < 100; trial++) {
        game rules = game_variant(&random, 2 + trial % 9, 20);
        const char *const *options = game_options(&rules, "any");
        char *puzzle = keep(GENERATE(.options = options, .seed = trial));
        expect(SOLVE(puzzle, .options = options), PUZZLED_OK, "");
        free(puzzle);
    }
}

Test(generate, a_single_column_is_not_mistaken_for_sizes)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        char *puzzle = keep(GENERATE(OPTIONS("rows", "3", "columns", "1"), seed));
        cr_assert_eq(SOLVE(puzzle).size, strlen("0\n0\n0\n"));
        free(puzzle);
    }
}

Test(generate, what_a_format_cannot_hold_is_refused)
{
    expect(GENERATE(OPTIONS("size", "0")), PUZZLED_INVALID_INPUT, "option size");
    expect(GENERATE(OPTIONS("rows", "0")), PUZZLED_INVALID_INPUT, "a whole number from 1 up");
    expect(GENERATE(OPTIONS("size", "4294967297")), PUZZLED_TOO_LARGE, "65,535");
    expect(GENERATE(OPTIONS("size", "20001")), PUZZLED_TOO_LARGE, "400,000,000");
    expect(GENERATE(OPTIONS("size", "51", "states", "3")), PUZZLED_TOO_LARGE, "2,500");
    expect(GENERATE(OPTIONS("on", "#")), PUZZLED_UNSUPPORTED, "digits");
    expect(GENERATE(.output_format = "codechef", OPTIONS("rows", "2")), PUZZLED_UNSUPPORTED,
           "square");
    expect(GENERATE(.output_format = "flip", OPTIONS("size", "51")), PUZZLED_TOO_LARGE, "2,500");
    expect(GENERATE(.output_format = "flip", OPTIONS("states", "3")), PUZZLED_UNSUPPORTED, "two");
}
