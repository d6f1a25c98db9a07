#include "common/option.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/symbol.h"
#include "common/text.h"
#include "common/try.h"

enum { MAX_EXPECTED_SIZE = 256 };

/* Options are read for every job, so the refusals and their buffers are kept out of line. */
#define RARE __attribute__((cold, noinline))

RARE PUZZLED_PRINTF(3) static puzzled_outcome
    refuse(const puzzled_job *job, const char *name, const char *format, ...)
{
    char expected[MAX_EXPECTED_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    return job->host->fail(job, PUZZLED_INVALID_INPUT, "option %s: found \"%.100s\", expected %s",
                           name, job->host->option(job, name), expected);
}

RARE static puzzled_outcome refuse_choice(const puzzled_job *job, const char *name,
                                          const char *const *choices)
{
    char list[MAX_EXPECTED_SIZE] = "";
    for (int i = 0; choices[i]; i++) {
        size_t size = strlen(list);
        const char *joint = i == 0 ? "" : choices[i + 1] ? ", " : " or ";
        snprintf(list + size, sizeof list - size, "%s%s", joint, choices[i]);
    }
    return refuse(job, name, "%s", list);
}

static bool is_digits(const char *value)
{
    return *value && !value[strspn(value, "0123456789")];
}

puzzled_outcome option_choice(const puzzled_job *job, const char *name, const char *const *choices,
                              int *value)
{
    const char *given = job->host->option(job, name);
    if (!given)
        return PUZZLED_OK;
    for (int i = 0; choices[i]; i++) {
        if (given == choices[i] || strcmp(given, choices[i]) == 0) {
            *value = i;
            return PUZZLED_OK;
        }
    }
    return refuse_choice(job, name, choices);
}

puzzled_outcome option_integer(const puzzled_job *job, const char *name, uint64_t least,
                               uint64_t most, uint64_t *value)
{
    const char *given = job->host->option(job, name);
    if (!given)
        return PUZZLED_OK;
    const char *end = given;
    uint64_t number = text_take_number(&end);
    bool is_exact = number < UINT64_MAX || strcmp(given, "18446744073709551615") == 0;
    if (end > given && !*end && is_exact && number >= least && number <= most) {
        *value = number;
        return PUZZLED_OK;
    }
    if (most == UINT64_MAX)
        return refuse(job, name, "a whole number from %" PRIu64 " up", least);
    return refuse(job, name, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
}

puzzled_outcome option_range(const puzzled_job *job, const char *name, uint64_t *least,
                             uint64_t *most)
{
    const char *given = job->host->option(job, name), *at = given;
    if (!given)
        return PUZZLED_OK;
    *least = *most = text_take_number(&at);
    if (*at == '-' && text_is_digit(at[1])) {
        at++;
        *most = text_take_number(&at);
    }
    if (text_is_digit(*given) && !*at && *least <= *most)
        return PUZZLED_OK;
    return refuse(job, name, "a whole number from 0 up, or a range from low to high such as 5-8");
}

puzzled_outcome option_boolean(const puzzled_job *job, const char *name, bool *value)
{
    static const char *const names[] = {"false", "true", NULL};
    int choice = *value;
    TRY(option_choice(job, name, names, &choice));
    *value = choice;
    return PUZZLED_OK;
}

puzzled_outcome option_signed(const puzzled_job *job, const char *name, int64_t least, int64_t most,
                              int64_t *value)
{
    const char *given = job->host->option(job, name);
    if (!given)
        return PUZZLED_OK;
    errno = 0;
    int64_t number = strtoll(given, NULL, 10);
    if (is_digits(given + (*given == '-')) && errno == 0 && number >= least && number <= most) {
        *value = number;
        return PUZZLED_OK;
    }
    return refuse(job, name, "a whole number from %" PRId64 " to %" PRId64, least, most);
}

puzzled_outcome option_number(const puzzled_job *job, const char *name, double least, double most,
                              double *value)
{
    const char *given = job->host->option(job, name);
    if (!given)
        return PUZZLED_OK;
    char *end;
    double number = text_decimal(given, &end);
    if (end > given && !*end && number >= least && number <= most) {
        *value = number;
        return PUZZLED_OK;
    }
    return refuse(job, name, "a number from %g to %g, such as %g", least, most,
                  0.7 * least + 0.3 * most);
}

puzzled_outcome option_symbol(const puzzled_job *job, const char *name, uint32_t *value)
{
    const char *at = job->host->option(job, name);
    if (!at)
        return PUZZLED_OK;
    *value = symbol_take(&at);
    if (symbol_is_possible(*value) && !*at)
        return PUZZLED_OK;
    return refuse(job, name, "one character other than a blank and , ; / | [ ] \"");
}

puzzled_outcome option_require(const puzzled_job *job, bool *fewest)
{
    static const char *const names[] = {"any", "fewest", NULL};
    int choice = 0;
    TRY(option_choice(job, "require", names, &choice));
    *fewest = choice;
    return PUZZLED_OK;
}

puzzled_outcome option_goal(const puzzled_job *job, goal *value)
{
    static const char *const names[] = {"auto", "any", "fewest", NULL};
    int choice = GOAL_AUTO;
    TRY(option_choice(job, "goal", names, &choice));
    *value = (goal)choice;
    return PUZZLED_OK;
}
