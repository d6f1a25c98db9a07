#pragma once

#include <puzzled/plugin.h>

#include "workspace.h"

puzzled_outcome solve_job(const puzzled_job *job, workspace *memory);

/* Reads the options that steer the search. */
puzzled_outcome solve_read_options(const puzzled_job *job, solver_options *options);
