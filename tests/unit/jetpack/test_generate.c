#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "oracle.h"

/* The caller frees it. */
static char *generate(uint64_t seed, int columns, const char *density)
{
    char width[16];
    snprintf(width, sizeof width, "%d", columns);
    call_result result = RUN(.kind = CALL_GENERATE, .seed = seed,
                             .options = OPTIONS("columns", width, "density", density));
    cr_assert_eq(result.outcome, PUZZLED_OK);
    cr_assert_eq(strtol(result.data, NULL, 10), columns);
    return strdup(result.data);
}

Test(generate, makes_fields_that_are_solvable_under_the_strictest_rules)
{
    for (int seed = 0; seed < 300; seed++) {
        char *field = generate((uint64_t)seed, 1 + seed % 40, seed % 3 ? "1" : "0.4");
        call_result result = RUN(.puzzle = field, .options = OPTIONS("finish", "off"));
        cr_assert_eq(result.outcome, PUZZLED_OK, "%s", field);
        cr_assert_eq(result.warning_count, 0, "%s", field);
        free(field);
    }
}

Test(generate, depends_on_the_seed_alone)
{
    char *first = generate(7, 50, "0.3"), *other = generate(8, 50, "0.3");
    char *again = generate(7, 50, "0.3");
    cr_assert_str_eq(first, again);
    cr_assert_str_neq(first, other);
    free(first);
    free(other);
    free(again);
}

Test(generate, fills_the_share_of_cells_that_was_asked_for)
{
    const struct {
        const char *density;
        int least, most;
    } cases[] = {{"0", 0, 0}, {"0.3", 29500, 30500}, {"1", 90000, 90000}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *field = generate(1, 10000, cases[i].density);
        int obstacles = 0;
        for (const char *at = field; *at; at++)
            obstacles += *at == 'X';
        cr_assert(obstacles >= cases[i].least && obstacles <= cases[i].most, "%d", obstacles);
        free(field);
    }
}

Test(generate, refuses_a_width_past_the_limit_as_too_large)
{
    static const char *const options[] = {"columns", "5000001", NULL};
    call_result result = RUN(.kind = CALL_GENERATE, .options = options);
    cr_assert_eq(result.outcome, PUZZLED_TOO_LARGE);
    cr_assert(strstr(result.message, "5,000,000"), "%s", result.message);
}
