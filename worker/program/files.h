/* The files that NAME.conf names. `key` is the setting, for the reason of a failure. */
#pragma once

#include "base/error_text.h"

#include <limits.h>

/* Finds a program: a relative one in NAME.d, and then, if its name has no slash, on PATH. */
bool files_find_program(char path[PATH_MAX], const char *key, const char *name,
                        const char *data_dir, error_text *why);

/* Finds the program that a script's #! line names, also through `env`. */
bool files_find_interpreter(char path[PATH_MAX], const char *script);

/* Reads the example, whose name may be relative to NAME.d. It lives as long as the process. */
bool files_read_example(const char **bytes, size_t *size, const char *name, const char *data_dir,
                        error_text *why);
