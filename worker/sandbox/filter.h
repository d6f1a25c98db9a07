/* The system calls that a confined worker may make. This is an allow-list: any other call fails
 * with EPERM. docs/sandbox.md describes it for authors. */
#pragma once

#include "base/error_text.h"

typedef struct filter_scope {
    bool has_landlock; /* which judges its files; without that it may write none */
    bool starts_programs;
    bool has_signal_scope; /* Landlock keeps their signals among themselves */
} filter_scope;

/* Calls that are not on the list wait until the monitor has answered them through `*listener`.
 * Where the kernel has no listener to give, as in some containers, that is -1 and they just fail.
 */
bool filter_load(filter_scope scope, int *listener, error_text *why);

/* For an unconfined program: only keeps its processes in the worker's group, if the kernel can. */
void filter_keep_group(void);
