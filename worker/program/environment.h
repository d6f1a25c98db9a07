/* The environment of a job's process: the worker's own, and variables that describe the job. */
#pragma once

#include "base/error_text.h"

#define OPTION_PREFIX "PUZZLED_OPTION_"

/* All zero, it is empty. */
typedef struct environment {
    char **entries; /* ends with NULL, as for execve */
    size_t count;
    size_t inherited; /* the first entries, which it does not own */
    bool lacks_memory;
} environment;

/* Starts with this process's variables, but for any that would pass for a job's. `room` more may
 * be added. */
void environment_begin(environment *self, size_t room);
void environment_release(environment *self);

/* Adds an entry that reads "NAME=VALUE". */
void environment_add(environment *self, const char *format, ...) PRINTF_LIKE(2);

/* The option max-depth becomes PUZZLED_OPTION_MAX_DEPTH. */
void environment_add_option(environment *self, const char *name, const char *value);

/* Whether two options would become the same variable. */
bool environment_confuses(const char *one, const char *other);
