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

/* A whole number, or a range of them such as 5-8. */
puzzled_outcome option_range(const puzzled_job *job, const char *name, uint64_t *least,
                             uint64_t *most);

/* As option_integer, for a range that may reach below 0. */
puzzled_outcome option_signed(const puzzled_job *job, const char *name, int64_t least, int64_t most,
                              int64_t *value);

/* A number that need not be whole. */
puzzled_outcome option_number(const puzzled_job *job, const char *name, double least, double most,
                              double *value);

/* "true" or "false". */
puzzled_outcome option_boolean(const puzzled_job *job, const char *name, bool *value);

/* One symbol that a cell can be, as in symbol.h. */
puzzled_outcome option_symbol(const puzzled_job *job, const char *name, uint32_t *value);

/* The option "require", for check: whether an answer must have the fewest steps. */
puzzled_outcome option_require(const puzzled_job *job, bool *fewest);

/* The option "goal". Without one it is GOAL_AUTO. */
puzzled_outcome option_goal(const puzzled_job *job, goal *value);
