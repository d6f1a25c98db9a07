/* Shows a solver's log on the standard error, with its control characters as text. It goes by whole
 * lines, so that neither a character nor a line is cut by what else is printed. */
#pragma once

#include <puzzled/client.h>

/* Zero it. */
typedef struct solver_log {
    char line[4096]; /* a longer one is broken */
    size_t size;
} solver_log;

void solver_log_show(solver_log *self, const puzzled_client_log *piece);

/* Shows a last line that has no end. */
void solver_log_finish(solver_log *self);
