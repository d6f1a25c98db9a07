/* A job's options as typed values. An option with no value and no default leaves *value as it was.
 * A bad value is PUZZLED_INVALID_INPUT, with a message that says what is allowed. */
#pragma once

#include <puzzled/plugin.h>

typedef enum { GOAL_AUTO, GOAL_ANY, GOAL_FEWEST } goal;

/* The value's index among `choices`, which end with NULL. */
puzzled_outcome option_choice(const puzzled_job *job, const char *name, const char *const *choices,
                              int *value);

/* Give UINT64_MAX as `most` where a large value is PUZZLED_TOO_LARGE rather than a bad one. */
puzzled_outcome option_integer(const puzzled_job *job, const char *name, uint64_t least,
                               uint64_t most, uint64_t *value);

/* "true" or "false". */
puzzled_outcome option_boolean(const puzzled_job *job, const char *name, bool *value);

/* A number from 0 to 1. */
puzzled_outcome option_fraction(const puzzled_job *job, const char *name, double *value);

/* The option "goal". Without one it is GOAL_AUTO. */
puzzled_outcome option_goal(const puzzled_job *job, goal *value);
