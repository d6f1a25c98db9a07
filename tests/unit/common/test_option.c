#include <criterion/criterion.h>

#include "common/option.h"
#include "common/try.h"
#include "probe.h"

static uint64_t integer = 7;
static double fraction;
static bool boolean;
static goal aim;

static puzzled_outcome read_integer(const puzzled_job *job)
{
    return option_integer(job, "value", 1, UINT64_MAX, &integer);
}

static puzzled_outcome read_fraction(const puzzled_job *job)
{
    return option_number(job, "value", 0, 1, &fraction);
}

static puzzled_outcome read_choices(const puzzled_job *job)
{
    TRY(option_goal(job, &aim));
    return option_boolean(job, "value", &boolean);
}

static bool takes(puzzled_outcome (*reader)(const puzzled_job *), const char *value)
{
    const char *options[] = {"value", value, NULL};
    return probe(reader, (call){.options = options}).outcome == PUZZLED_OK;
}

Test(option, an_integer_is_digits_within_its_range)
{
    cr_assert(probe(read_integer, (call){0}).outcome == PUZZLED_OK && integer == 7);
    cr_assert(takes(read_integer, "18446744073709551615") && integer == UINT64_MAX);
    const char *bad[] = {"", "0", "-1", "+1", " 1", "1e3", "1,000", "18446744073709551616"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_expect_not(takes(read_integer, bad[i]), "%s", bad[i]);
}

Test(option, a_fraction_lies_between_0_and_1)
{
    cr_assert(takes(read_fraction, ".25") && fraction == 0.25);
    cr_assert(takes(read_fraction, "1") && fraction == 1);
    const char *bad[] = {"", "-0.1", "1.01", "0,3", "30%", "nan"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_expect_not(takes(read_fraction, bad[i]), "%s", bad[i]);
}

Test(option, a_wrong_choice_is_answered_with_the_right_ones)
{
    cr_assert(takes(read_choices, "true") && boolean && aim == GOAL_AUTO);
    cr_assert(takes(read_choices, "false") && !boolean);
    cr_assert_not(takes(read_choices, "maybe"));
    probe(read_choices, (call){.options = (const char *[]){"goal", "fewest", NULL}});
    cr_assert_eq(aim, GOAL_FEWEST);
    call_result result =
        probe(read_choices, (call){.options = (const char *[]){"goal", "x", NULL}});
    cr_assert_eq(result.outcome, PUZZLED_INVALID_INPUT);
    cr_assert_str_eq(result.message, "option goal: found \"x\", expected auto, any or fewest");
}
