/* Turns the addresses of a crash into functions and lines, with libdw. */
#pragma once

#include "base/error_text.h"
#include "channel/monitor_link.h"

#include <stdio.h>
#include <sys/types.h>

/* Prints a line for each frame, such as "#0 solve at grid.c:12 (sudoku.so)". The worker must still
 * be there. `place` becomes the innermost frame in the plugin's own code, as in "solve at
 * grid.c:12", or stays as it is if no such frame has a name. */
void backtrace_print(const crash_note *note, pid_t worker, const char *plugin_file, FILE *out,
                     error_text *place);
