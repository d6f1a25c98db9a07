/* The textbook solution of Jetpack, which the benchmark times beside the plugin. */
#pragma once

#include <stddef.h>

/* The fewest operations, with a powered arrival allowed, or -1 if there is no flight. It is given
 * the field already parsed: ten rows, top first, in which '.' is free.
 *
 * `table` has room for JETPACK_BASELINE_STATES * columns numbers. The caller keeps it between runs,
 * so that page faults are not timed. `powered` gets 1 or 0 for each of the columns - 1 moves. */
int jetpack_baseline(const char *const rows[10], size_t columns, int *table, char *powered);

enum { JETPACK_BASELINE_STATES = 10 * 2 };
