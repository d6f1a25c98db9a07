/* Short ways to run the plugin. */
#pragma once

#include <criterion/criterion.h>
#include <string.h>

#include "call.h"

#define OPTIONS(...)                                                                               \
    .options = (const char *const[])                                                               \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define SOLVE(...) run_job((call){CALL_SOLVE, __VA_ARGS__})
#define CHECK(...) run_job((call){CALL_CHECK, __VA_ARGS__})
#define GENERATE(...) run_job((call){CALL_GENERATE, __VA_ARGS__})

/* As in `for (EACH(item, array))`, where item is a pointer. */
#define EACH(item, array)                                                                          \
    __typeof__ (&(array)[0])(item) = &(array)[0];                                                  \
    (item) < (array) + sizeof(array) / sizeof *(array);                                            \
    (item)++

#define EXAMPLE "1\n3\n000\n110\n010\n"
#define EXAMPLE_ANSWER "5\n1 1\n2 1\n2 2\n3 2\n3 3\n"
#define UNSOLVABLE_ROWS "10000\n00000\n00000\n00000\n00000\n"

call_result run_job(call request);

/* Asserts an outcome, and that its message holds some words. */
void expect(call_result result, puzzled_outcome outcome, const char *words);

/* A copy of a result's data, with the NUL after it, for the caller to free. */
char *keep(call_result result);
