/* Grids as text: nine lines of nine cells ("grid"), or one line of 81 ("line"). An empty cell is
 * '.', '0' or '_'. Spaces, commas and the rules that people draw with | - + are skipped. */
#pragma once

#include "solver.h"

#include <puzzled/plugin.h>

/* Reads the job's puzzle or answer, in either format, and says which it was. */
puzzled_outcome grid_read(grid *self, const puzzled_job *job, puzzled_input input,
                          const char **format);

/* Writes the job's output: in the format that the client asked for, or else in this one. */
void grid_write(const grid *self, const puzzled_job *job, const char *format);
